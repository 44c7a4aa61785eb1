"""What a workflow is made of, whatever it is called. Its files are searched as text, and nothing in them is run."""

import json
import re
from dataclasses import dataclass

import sqlalchemy as sa

from lakatos.flow.source import Source
from lakatos.store import runs, texts

_COMMENT = re.compile(r"(?<!\S)#.*")
_BUILT_IN = re.compile(r"""\b(?:block|reply)["']?:\s*["']?lakatos\.strategies\.(\w+)\.(\w+):""")
_known: dict[str, "Origin | None"] = {}  # by the hash of a workflow, which many runs share


@dataclass(frozen=True)
class Origin:
    entry: str
    modules: frozenset[str]  # of the built-in blocks and reply classes that its entry names, as "verify.asking"
    folders: frozenset[str]  # of those that any of its files names

    @classmethod
    def of(cls, source: Source) -> "Origin":
        workflows = (name for name in source.files if name.lower().endswith((".yaml", ".yml")))
        named = {name: _BUILT_IN.findall(_COMMENT.sub("", source.files[name])) for name in workflows}
        folders = frozenset(folder for found in named.values() for folder, _ in found)
        return cls(source.entry, frozenset(map(".".join, named.get(source.entry, ()))), folders)

    @classmethod
    def of_run(cls, conn: sa.Connection, run: runs.Run) -> "Origin | None":
        """None for a run that came in a bundle, which has no workflow."""
        if run.definition not in _known:
            stored = json.loads(texts.get(conn, run.definition))
            _known[run.definition] = cls.of(Source(**stored)) if stored else None
        return _known[run.definition]

    def is_built_on(self, folder: str) -> bool:
        """As opposed to calling it, perhaps, as one of several stages."""
        return any(module.startswith(f"{folder}.") for module in self.modules)

    @property
    def is_construction(self) -> bool:
        """Its result is an object. `auto` and `routes` only send a search on errands."""
        return "construct.setup" in self.modules

    @property
    def is_check(self) -> bool:
        """It takes a given text or given claims up the ladder, and seeks no proof."""
        return "verify.splitting" in self.modules or self.entry == "@verify/recheck.yaml"


def is_on_a_paper(conn: sa.Connection, run: runs.Run) -> bool:
    origin = Origin.of_run(conn, run)
    return bool(origin and origin.is_built_on("referee"))
