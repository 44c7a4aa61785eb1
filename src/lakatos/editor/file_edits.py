"""Making an edit to a workflow's files. Those that make new nodes and prompts are here."""

import posixpath
import re
import string
from typing import Any

from lakatos.editor import draft, edits, library
from lakatos.editor.draft import Files
from lakatos.editor.mentions import edges_of, mapping, nodes_in
from lakatos.editor.node_edits import Arranging, fresh, id_of, outermost, with_edges, with_new_names
from lakatos.editor.yaml_edit import Sheet
from lakatos.editor.yaml_values import Where
from lakatos.errors import LakatosError
from lakatos.flow.loader import INCLUDE

_PROBLEM = '\n{{ problem | quoted("problem") }}\n'
_PROMPTS = {
    "model": "Say what you would try first, and why.\n",
    "agent": "Test small cases by computation, and report what you find.\n",
    "human": "Shall the run go on?\n",
}


class Change(Arranging):
    def _new_file(self, name: str, text: str) -> str:
        taken = {posixpath.splitext(each)[0].casefold() for each in self.files}
        stem = fresh(f"prompts/{re.sub(r'[^a-z0-9_]', '_', name.lower())[:60]}", taken)
        self.files[f"{stem}.md"] = text
        return f"{stem}.md"

    def _bring(self, prompt: str, known: Files, name: str) -> str:
        """A copy of a prompt, with what it includes. Returns how this file refers to it."""

        def include(found: re.Match[str]) -> str:
            part = draft.beside(prompt, found[1])
            if part is None or part not in known:
                return found[0]
            if not part.startswith("@") and self.files.setdefault(part, known[part]) != known[part]:
                part = self._new_file(posixpath.splitext(posixpath.basename(part))[0], known[part])
            return found[0].replace(f'"{found[1]}"', f'"{draft.relative(part, copy)}"')

        copy = self._new_file(name, "")
        self.files[copy] = INCLUDE.sub(include, known[prompt])
        return draft.relative(copy, self.file)

    def _add(self, edit: edits.Add) -> None:
        group = self._zone(edit.zone)
        visible, taken = self._visible(group), self._taken(group)
        usual = {"model": "ask", "agent": "experiment", "human": "question", "repeat": "loop", "map": "each"}
        name = fresh(usual.get(edit.kind, edit.kind), taken)
        node: dict[str, Any]
        if edit.kind in ("block", "workflow"):
            offers = library.palette().blocks if edit.kind == "block" else library.palette().workflows
            if (offer := next((each for each in offers if each.reference == edit.reference), None)) is None:
                raise LakatosError(f"{edit.reference!r} is not a registered {edit.kind}.")
            name = fresh(re.findall(r"\w+", offer.reference.removesuffix(".yaml").removesuffix("/workflow"))[-1], taken)
            given = {each: each for each, required in offer.takes.items() if required and each in visible}
            node = {edit.kind: offer.reference} | ({"with": given} if given else {})
        elif edit.kind in _PROMPTS:
            has_problem = "problem" in visible and edit.kind != "human"
            prompt = draft.relative(self._new_file(name, _PROMPTS[edit.kind] + _PROBLEM * has_problem), self.file)
            node = (
                {"human": prompt} if edit.kind == "human" else {edit.kind: self._new_role(edit.kind), "prompt": prompt}
            )
            node |= {"with": {"problem": "problem"}} if has_problem else {}
        else:
            node = {"gate": True} if edit.kind == "gate" else self._new_zone(edit.kind, taken)
        self.sheet = self.sheet.put([*group, "nodes", name], node)
        self.made = [id_of([*group, "nodes", name])]

    def _new_role(self, kind: str) -> str:
        stem, roles = "adviser" if kind == "model" else "experimenter", mapping(self.sheet.data.get("roles"))
        names = [stem, *(f"{stem}_{letter}" for letter in string.ascii_lowercase[1:])]
        role = next((each for each in names if each not in roles), stem)
        if role not in roles:
            self.sheet = self.sheet.put(["roles", role], {"effort": "medium"})
        return role

    @staticmethod
    def _new_zone(kind: str, taken: set[str]) -> dict[str, Any]:
        loops = {
            "repeat": {"times": 2, "as": fresh("turn", taken)},
            "map": {"over": "range(2)", "as": fresh("item", taken)},
        }
        return ({kind: loops[kind]} if kind in loops else {}) | {"nodes": {}}

    def _cast(self, edit: edits.Cast) -> None:
        at = self._node(edit.node)
        self.sheet = self.sheet.put([*at, "agent" if "agent" in mapping(self.sheet.get(at)) else "model"], edit.role)
        if edit.role not in mapping(self.sheet.data.get("roles")):
            self.sheet = self.sheet.put(["roles", edit.role], {})

    def _adopt(self, edit: edits.Adopt) -> None:
        at, known = self._node(edit.node), self.files | library.library()
        key = "human" if "human" in mapping(self.sheet.get(at)) else "prompt"
        prompt = draft.beside(self.file, self.sheet.get([*at, key]))
        if prompt is not None and prompt in known:
            self.sheet = self.sheet.put([*at, key], self._bring(prompt, known, at[-1]))
        else:
            self.sheet = self.sheet.put([*at, key], draft.relative(self._new_file(at[-1], ""), self.file))

    def _wrap(self, edit: edits.Wrap) -> None:
        groups = {id_of(at[:-2]) for at in outermost(self.sheet, edit.nodes)}
        if len(groups) > 1:
            raise LakatosError("Choose nodes that stand side by side, in one zone or in none.")
        self._add(edits.Add(do="add", zone=groups.pop(), kind=edit.kind))
        zone = self.made[0]
        self._move(edits.Move(do="move", nodes=edit.nodes, zone=zone))
        self.made = [zone]

    def _paste(self, edit: edits.Paste) -> None:
        known, group = draft.accepted(edit.files) | library.library(), self._zone(edit.zone)
        if edit.file not in known:
            raise LakatosError(f"There is no file {edit.file!r} to paste from.")
        origin = draft.sheet_of(known[edit.file], edit.file)
        places, taken, names = outermost(origin, edit.nodes), self._taken(group), dict[str, str]()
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
                excerpt = self._with_own_files(excerpt, here, known, edit.file)
                self._bring_role(node.get("model") or node.get("agent"), origin)
            self.sheet = self.sheet.graft(group, excerpt)
        self.made = [id_of([*group, "nodes", name]) for name in names.values()]

    def _with_own_files(self, excerpt: Sheet, at: Where, known: Files, origin: str) -> Sheet:
        for key in ("prompt", "human", "workflow"):
            if (file := draft.beside(origin, excerpt.get([*at, key]))) and file in known:
                shared = file.startswith("@") or key == "workflow"
                name = draft.relative(file, self.file) if shared else self._bring(file, known, at[-1])
                excerpt = excerpt.put([*at, key], name)
        return excerpt

    def _bring_role(self, role: Any, origin: Sheet) -> None:
        if isinstance(role, str) and role not in mapping(self.sheet.data.get("roles")):
            self.sheet = self.sheet.put(["roles", role], origin.get(["roles", role]) or {})


def apply(files: Files, file: str, asked: list[edits.Edit]) -> Change:
    if file not in files or not file.endswith(library.YAML_SUFFIXES):
        raise LakatosError(f"{file} is not one of this workflow's own YAML files.")
    change = Change(dict(files), file, draft.sheet_of(files[file], file))
    for edit in asked:
        change.make(edit)
    return change
