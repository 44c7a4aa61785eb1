"""Making an edit to a workflow's files. Those that make new nodes and prompts are here."""

import posixpath
import re
import string
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter, ValidationError

from lakatos.editor import draft, library
from lakatos.editor.draft import Files
from lakatos.editor.node_edits import Ids, NodeEditor, fresh, id_of, outermost, with_edges, with_new_names
from lakatos.editor.yaml_edit import Sheet
from lakatos.errors import LakatosError, suggest
from lakatos.flow.loader import INCLUDE
from lakatos.flow.mentions import Where, edges_of, mapping, nodes_in
from lakatos.flow.schema import RoleName

MOST_EDITS = 50
ZoneKind = Literal["repeat", "map", "group"]
NodeKind = Literal["model", "agent", "human", "gate", "block", "workflow", ZoneKind]
_PROBLEM = '\n{{ problem | quoted("problem") }}\n'
_PROMPTS = {
    "model": "Say what you would try first, and why.\n",
    "agent": "Test small cases by computation, and report what you find.\n",
    "human": "Shall the run go on?\n",
}


class FileEditor(NodeEditor):
    def _new_file(self, name: str, text: str) -> str:
        taken = {posixpath.splitext(each)[0].casefold() for each in self.files}
        stem = fresh(f"prompts/{re.sub(r'[^a-z0-9_]', '_', name.lower())[:60]}", taken)
        self.files[f"{stem}.md"] = text
        return f"{stem}.md"

    def _bring(self, prompt: str, known: Files, name: str) -> str:
        """A copy of a prompt, with what it includes; empty if it is not known. Returns how this file refers to it."""

        def include(found: re.Match[str]) -> str:
            part = draft.beside(prompt, found[1])
            if part not in known:
                return found[0]
            if not part.startswith("@") and self.files.setdefault(part, known[part]) != known[part]:
                part = self._new_file(posixpath.splitext(posixpath.basename(part))[0], known[part])
            return found[0].replace(f'"{found[1]}"', f'"{draft.relative(part, copy)}"')

        copy = self._new_file(name, "")
        self.files[copy] = INCLUDE.sub(include, known.get(prompt, ""))
        return draft.relative(copy, self.file)

    def on_add(self, kind: NodeKind, zone: str = "", reference: str = "") -> None:
        """`reference` is that of a block or a sub-workflow."""
        group = self._zone(zone)
        visible, taken = self._visible(group), self._taken(group)
        usual = {"model": "ask", "agent": "experiment", "human": "question", "repeat": "loop", "map": "each"}
        name = fresh(usual.get(kind, kind), taken)
        node: dict[str, Any]
        if kind in ("block", "workflow"):
            offers = library.palette().blocks if kind == "block" else library.palette().workflows
            if (offer := next((each for each in offers if each.reference == reference), None)) is None:
                raise LakatosError(f"{reference!r} is not a registered {kind}.")
            name = fresh(re.findall(r"\w+", offer.reference.removesuffix(".yaml").removesuffix("/workflow"))[-1], taken)
            given = {each: each for each, required in offer.takes.items() if required and each in visible}
            node = {kind: offer.reference} | ({"with": given} if given else {})
        elif kind in _PROMPTS:
            has_problem = "problem" in visible and kind != "human"
            prompt = draft.relative(self._new_file(name, _PROMPTS[kind] + _PROBLEM * has_problem), self.file)
            node = {"human": prompt} if kind == "human" else {kind: self._new_role(kind), "prompt": prompt}
            node |= {"with": {"problem": "problem"}} if has_problem else {}
        else:
            node = {"gate": True} if kind == "gate" else self._new_zone(kind, taken)
        self.sheet = self.sheet.put([*group, "nodes", name], node)
        self.made = [id_of([*group, "nodes", name])]

    def _new_role(self, kind: str) -> str:
        stem, roles = "adviser" if kind == "model" else "experimenter", mapping(self.sheet.data.get("roles"))
        names = [stem, *(f"{stem}_{letter}" for letter in string.ascii_lowercase[1:])]
        role = next((each for each in names if each not in roles), stem)
        self._declare_role(role, {"effort": "medium"})
        return role

    @staticmethod
    def _new_zone(kind: str, taken: set[str]) -> dict[str, Any]:
        loops = {
            "repeat": {"times": 2, "as": fresh("turn", taken)},
            "map": {"over": "range(2)", "as": fresh("item", taken)},
        }
        return ({kind: loops[kind]} if kind in loops else {}) | {"nodes": {}}

    def on_cast(self, node: str, role: RoleName) -> None:
        """It gives a model node a role, which is made if it is new."""
        at = self._node(node)
        self.sheet = self.sheet.put([*at, "agent" if "agent" in mapping(self.sheet.get(at)) else "model"], role)
        self._declare_role(role, {})

    def on_adopt(self, node: str) -> None:
        """It gives a node a copy of its prompt."""
        at, known = self._node(node), self.files | library.library()
        key = "human" if "human" in mapping(self.sheet.get(at)) else "prompt"
        prompt = draft.beside(self.file, self.sheet.get([*at, key])) or ""
        self.sheet = self.sheet.put([*at, key], self._bring(prompt, known, at[-1]))

    def on_wrap(self, nodes: Ids, kind: ZoneKind) -> None:
        groups = {id_of(at[:-2]) for at in outermost(self.sheet, nodes)}
        if len(groups) > 1:
            raise LakatosError("Choose nodes that stand side by side, in one zone or in none.")
        self.on_add(kind, groups.pop())
        zone = self.made[0]
        self.on_move(nodes, zone)
        self.made = [zone]

    def on_paste(self, files: Files, file: str, nodes: Ids, zone: str = "") -> None:
        """`files` and `file` are those of the workflow that the nodes were copied in."""
        known, group = draft.accepted(files) | library.library(), self._zone(zone)
        if file not in known:
            raise LakatosError(f"There is no file {file!r} to paste from.")
        origin = draft.sheet_of(known[file], file)
        places, taken, names = outermost(origin, nodes), self._taken(group), dict[str, str]()
        for at in places:
            names[at[-1]] = fresh(at[-1], {*taken, *names.values()})
        if len(names) < len(places):
            raise LakatosError("Two of these nodes have the same name. Paste them one at a time.")
        beside = {*mapping(self.sheet.get([*group, "nodes"])), *names.values()}
        for at in places:
            top = ["nodes", names[at[-1]]]
            excerpt = with_new_names(origin.excerpt(at), (), names).rename(at[-2:], top[1])
            excerpt = with_edges(excerpt, top, [each for each in edges_of(excerpt.get(top)) if each["node"] in beside])
            for here, node in nodes_in(excerpt.data):
                excerpt = self._with_own_files(excerpt, here, known, file)
                if isinstance(role := node.get("model") or node.get("agent"), str):
                    self._declare_role(role, origin.get(["roles", role]) or {})
            self.sheet = self.sheet.graft(group, excerpt)
        self.made = [id_of([*group, "nodes", name]) for name in names.values()]

    def _with_own_files(self, excerpt: Sheet, at: Where, known: Files, origin: str) -> Sheet:
        for key in ("prompt", "human", "workflow"):
            if (file := draft.beside(origin, excerpt.get([*at, key]))) and file in known:
                shared = file.startswith("@") or key == "workflow"
                name = draft.relative(file, self.file) if shared else self._bring(file, known, at[-1])
                excerpt = excerpt.put([*at, key], name)
        return excerpt

    def _declare_role(self, role: str, settings: Any) -> None:
        if role not in mapping(self.sheet.data.get("roles")):
            self.sheet = self.sheet.put(["roles", role], settings)


_EDITS = TypeAdapter[list[dict[str, Any]]](Annotated[list[dict[str, Any]], Field(max_length=MOST_EDITS)])


def apply(files: Files, file: str, asked: Sequence[Any]) -> FileEditor:
    if file not in files or not file.endswith(library.YAML_SUFFIXES):
        raise LakatosError(f"{file} is not one of this workflow's own YAML files.")
    editor, place = FileEditor(dict(files), file, draft.sheet_of(files[file], file)), list[Any]()
    try:
        for number, edit in enumerate(_EDITS.validate_python(asked)):
            place = [number, do := edit.pop("do", "")]
            if not (method := getattr(editor, f"on_{do}", None)):
                known = (name.removeprefix("on_") for name in dir(editor) if name.startswith("on_"))
                raise LakatosError(f"That is no edit: {number}: `do` is {do!r:.60}; {suggest(str(do)[:60], known)}")
            TypeAdapter(method, config={"allow_inf_nan": False}).validate_python(edit)  # checks its keys, and calls it
            editor.files[file] = editor.sheet.text
    except ValidationError as error:
        first = error.errors()[0]
        if first["type"] == "string_pattern_mismatch":
            raise LakatosError("A name is in lower case, with '_' between words. A role's has no digits.") from None
        where = ".".join(map(str, [*place, *first["loc"]]))
        raise LakatosError(f"That is no edit: {where}: {first['msg']}.") from None
    return editor
