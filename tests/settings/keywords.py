"""`python -m tests.settings.keywords` writes lakatos/settings/keywords.py from the declarations."""

import re
from collections.abc import Mapping
from typing import Any, get_origin

from pydantic import BaseModel

from lakatos.settings import declarations
from tests.support import ROOT

FILE = ROOT / "src/lakatos/settings/keywords.py"
_HEAD = '''"""The keywords of the workspace's methods. `python -m tests.settings.keywords` writes this file."""

from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import Any, Literal, TypedDict

from lakatos.settings.declarations import Files, Level
'''
_NAMED = {"run": {"inputs", "parallel"}}  # the methods name these themselves; elsewhere only `parallel`


def _written(name, annotation):
    """The type as a caller may give it, which is laxer than the one that is stored."""
    if name in declarations.RunOptions.model_fields:
        if get_origin(annotation) is dict or (isinstance(annotation, type) and issubclass(annotation, BaseModel)):
            annotation = Mapping[str, Any]
        elif "tuple[" in str(annotation):
            return "str | Sequence[str] | None"
        annotation |= None
    if annotation == declarations.Files:
        return "Files"
    text = annotation.__name__ if type(annotation) is type else str(annotation)
    text = re.sub(r"^typing\.Optional\[(.*)\]$", r"\1 | None", text).replace(str(declarations.Level), "Level")
    return re.sub(r"typing\.|collections\.abc\.|datetime\.", "", text).replace("'", '"')


def _keywords(command, is_listed):
    found = {name: _written(name, each.annotation) for name, each in declarations.taken_by(command).items()}
    options = {name: spec for name, spec in declarations.options_for(command).items() if is_listed(name)}
    found |= {name: f"{spec.python_type.__name__} | None" for name, spec in options.items()}
    found |= {name: "str | Path | None" for name in ("scorer", "start") if command == "construct" and name in found}
    return [f"    {name}: {kind}" for name, kind in found.items() if name not in _NAMED.get(command, {"parallel"})]


def module(is_listed=lambda option: True):
    own = {command: _keywords(command, is_listed) for command in sorted({*declarations.EVERY, declarations.CONSTRUCT})}
    shared = {"_every": declarations.EVERY, "_search": declarations.SEARCHES}
    own |= {name: [k for k in own["solve"] if all(k in own[c] for c in among)] for name, among in shared.items()}
    classes, written = [], {"TypedDict": []}
    for command, lines in sorted(own.items(), key=lambda each: len(each[1])):
        name = "_" * command.startswith("_") + command.title().replace("_", "") + "Keywords"
        base = max((each for each in written if set(written[each]) <= set(lines)), key=lambda each: len(written[each]))
        body = "\n".join(line for line in lines if line not in written[base]) or "    pass"
        classes.append(f"class {name}({base}, total=False):\n{body}\n")
        written[name] = lines
    return "\n\n".join([_HEAD, *classes])


if __name__ == "__main__":
    FILE.write_text(module())
