"""The built-in files of earlier releases, by digest. Stored runs and users' copies still hold them."""

import posixpath

from lakatos import flow, textfiles
from lakatos.flow.source import LIBRARY
from lakatos.store import texts

# Today's file has every node of these under the same name, so a journal leads through it as before.
_SUPERSEDED = {
    "4cc1e797cea12e0fd8d50a14529ed7e6": "verify/climb.yaml",
    "adad0df668b9416d0516246731a11726": "literature/review.yaml",
}
CHECKER_PROMPTS = {
    "auditor.md": ["bc108804e609aceccdccbcf32524bb9c"],
    "comparer.md": ["6b48c3ae376239e15bea4a13770245ab"],
    "judge.md": ["e094b172c020f3f948e8490f36c244f9"],
    "premises.md": ["750014a6e7939d9dd2106e8346bb4c23"],
    "reader.md": ["cd1aea78d2a738497d5e343c74fe342b"],
    "reconstructor.md": ["9d4ec26fbe94014b5acca2da455a310f"],
    "scripts.md": ["dce278f5a0887fec3f253a5163c70035"],
    "macros.md": [],
}


def digest(text: str) -> str:
    """Without the comment that `workflow copy` puts at the top."""
    return texts.digest(text.split("\n", 1)[-1].strip() if text.startswith("# yaml-language-server") else text.strip())


def todays(name: str) -> str:
    return textfiles.read(LIBRARY / name)


def bring_up_to_date(source: flow.Source) -> bool:
    """Put today's ladder in place of an unchanged earlier one. Its prompts stay: calls to them may be open."""
    outdated = {name: _SUPERSEDED.get(digest(text)) for name, text in source.files.items() if name.endswith(".yaml")}
    newer = {name: todays(file) for name, file in outdated.items() if file}
    source.files |= newer
    source.library = LIBRARY if newer else source.library
    return bool(newer)


def is_the_ladder(files: dict[str, str], file: str) -> bool:
    """Whether a workflow file is a copy of the built-in ladder, with the checkers' prompts of some release."""
    ours = digest(files.get(file, ""))
    if ours != digest(todays("verify/climb.yaml")) and _SUPERSEDED.get(ours) != "verify/climb.yaml":
        return False
    copies = {name: files.get(posixpath.join(posixpath.dirname(file), "prompts", name)) for name in CHECKER_PROMPTS}
    return all(
        digest(text) in (digest(todays(f"verify/prompts/{name}")), *CHECKER_PROMPTS[name])
        for name, text in copies.items()
        if text is not None
    )
