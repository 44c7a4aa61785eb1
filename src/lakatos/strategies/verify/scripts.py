"""The scripts that a claim relies on: those that it cites by handle, and those that it carries in a fence."""

import re
import textwrap
from typing import get_args

from lakatos.tools.computations import HANDLE, Script
from lakatos.tools.scripts import Language

_FENCED = re.compile(
    rf"^[ \t]*```[ \t]*({'|'.join(get_args(Language))})[ \t]+check[ \t]*\n(.*?)^[ \t]*```", re.M | re.S | re.I
)


def cited(text: str) -> list[str]:
    return list(dict.fromkeys(re.findall(HANDLE, text)))


def carried(text: str) -> list[Script]:
    found = _FENCED.findall(text) if "```" in text else []
    return [Script(language=language.lower(), code=textwrap.dedent(code).strip()) for language, code in found]


def names(text: str) -> list[str]:
    return [*cited(text), *(each.id for each in carried(text))]


def relies_on_scripts(text: str) -> bool:
    return bool(names(text))
