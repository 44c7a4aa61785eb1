"""A task file: a problem in Markdown, under a YAML head that says where it is from. No model sees the head."""

import io
import re
import unicodedata
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

from ruamel.yaml import YAML

_HEAD = re.compile(r"\A\s*---[ \t]*\n(.*?\n)(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.S)
_FIELD = re.compile(r"^(\w+):[ \t]*(.*(?:\n[ \t]+.*)*)", re.M)


def slug(text: str, longest: int) -> str:
    letters = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    return re.sub(r"[^a-z0-9]+", "-", letters)[:longest].strip("-")


def render(head: Mapping[str, Any], body: str) -> str:
    """Each value stands on one line, so that none can close the head."""

    def flat(value: Any) -> Any:
        return [flat(each) for each in value] if isinstance(value, list) else " ".join(str(value).split())

    yaml, text = YAML(), io.StringIO()
    yaml.width = 1_000_000
    yaml.dump({name: flat(value) for name, value in head.items() if value}, text)
    return f"---\n{text.getvalue()}---\n\n{body.strip()}\n"


def split(text: str) -> tuple[dict[str, str], str]:
    """The head's fields and the statement. An edit that spoils the YAML spoils neither."""
    found = _HEAD.match(text)
    fields = {name: _unquoted(value) for name, value in _FIELD.findall(found[1])} if found else {}
    return (fields, text[found.end() :]) if found and "source" in fields else ({}, text)


def _unquoted(value: str) -> str:
    value = " ".join(value.split())
    if len(value) > 1 and value[0] == value[-1] == "'":
        return value[1:-1].replace("''", "'")
    return re.sub(r'\\(["\\])', r"\1", value[1:-1]) if len(value) > 1 and value[0] == value[-1] == '"' else value


def source_in_words(fields: Mapping[str, str]) -> str:
    source = fields.get("source", "")
    shown = {**fields, "source": source if source.startswith("arXiv:") else PurePath(source).name}
    where = ", ".join(filter(None, map(shown.get, ("authors", "paper", "source", "id", "reference", "location"))))
    return where + (f": “{fields['quote']}”" if fields.get("quote") else "")
