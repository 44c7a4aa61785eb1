"""Keeping the sender's keys and paths out of a bundle."""

import os
import re
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from lakatos.models.keys import Environment
from lakatos.runs.imported import CUT_PATH

_REST = r"""(?![\w-])(?:/[^\s"'`<>(){}\[\]$,;:\\]*)?"""
_ANYONES_HOME = r"/(?:home|Users)/[\w.-]+"


class Scrubber:
    """A path under one of this machine's own folders is cut down to its last part, and a key to its variable's name."""

    def __init__(self, environment: Environment, workspace: Path, settings: Any) -> None:
        self._environment = environment
        named = [Path(each) for each in _strings(settings) if re.fullmatch(r"/[^\n\0]{1,4000}", each)]
        folders = [Path.cwd(), Path(sys.prefix), Path(sys.base_prefix), Path(__file__).parents[3]]
        folders += [Path(tempfile.gettempdir()), *named, *(each.parent for each in named)]
        # /tmp and /usr are on every machine, and a script may well name them.
        own = [workspace, Path.home(), *(each for each in folders if len(each.parts) > 2)]
        roots = {str(form) for each in own for form in (each, os.path.realpath(each))} - {"/"}
        known = [*map(re.escape, sorted(roots, key=len, reverse=True)), _ANYONES_HOME]
        scratch = re.escape(tempfile.gettempdir()) + r"/lakatos-[\w-]+"
        self._paths = re.compile(rf"(?<![\w.])({'|'.join([scratch, *known])})({_REST})")

    def text(self, text: str) -> str:
        def short(found: re.Match[str]) -> str:
            last = found[2].rpartition("/")[2]
            return f"{CUT_PATH}/{last}" if last else CUT_PATH

        return self._paths.sub(short, self._environment.redact(text))

    def __call__(self, value: Any) -> Any:
        """For anything that can be written as JSON."""
        if isinstance(value, dict):
            return {self(name): self(each) for name, each in value.items()}
        if isinstance(value, list | tuple):
            return [self(each) for each in value]
        return self.text(value) if isinstance(value, str) else value

    def finds(self, texts: Iterable[str]) -> str | None:
        """What it would take out, in words that do not repeat a key."""
        for text in texts:
            if variable := self._environment.secret_in(text):
                return f"the value of {variable}"
            if found := self._paths.search(text):
                return f"the path {found[0]}"
        return None


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings(each)
