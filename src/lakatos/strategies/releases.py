"""The built-in files of earlier releases, by digest. Stored runs and users' copies still hold them."""

import posixpath
import re
from functools import cache

from lakatos import flow
from lakatos.flow.source import LIBRARY, built_in
from lakatos.store import texts

SCHEMA_FILE = "workflow.schema.json"
COPY_HEAD = f"# yaml-language-server: $schema={SCHEMA_FILE}\n"  # `workflow copy` puts it at the top

# Today's file has every node of these under the same name, so a journal leads through it as before.
_SUPERSEDED = {
    "4cc1e797cea12e0fd8d50a14529ed7e6": "verify/climb.yaml",
    "adad0df668b9416d0516246731a11726": "literature/review.yaml",
}
# A stored run that holds one of these goes on as it is, and needs no approval.
_EARLIER = {
    "974a5d520b0718de9478d68145779414": "auto/workflow.yaml",
    "a2b3796c76e7f79ba4c9928478db24b4": "routes/workflow.yaml",
    "2b95448b8ebff710011e77e93fce52cc": "assess/prompts/editor.md",
    "21c77afb66881d318b84b4e3194b50da": "assess/prompts/inspector.md",
    "1e9c7fe016fcf29d0699547a9f233c55": "verify/prompts/explainer.md",
    "7f4351986202c36a68ca50f97d4f0ca9": "verify/prompts/feedback.md",
    "9ff6d77ab3f6b126a26fc63f1bb90f4a": "verify/prompts/splitter.md",
    "1ed3b3c9bf6562f028fe66be880a3e18": "rounds/workflow.yaml",
    "657556a2512cae419e55f5364abd3d1f": "quotations/compare.yaml",
    "6baf6b2fb01de3fc43fb74e94e39f536": "verify/recheck.yaml",
    "f3aea17fb54ef85e9f08147af1e855ca": "verify/workflow.yaml",
    "3537c2a2503c36dc5fe4389f652dca2c": "rounds/workflow.yaml",
    "8bca8d201a617da6e27192021cb16d39": "council/workflow.yaml",
    "d530922f3241da1760ac59ca33b42eb3": "routes/workflow.yaml",
    "151092ff4e5ae0b65a93e037b1ecc3bc": "direct/workflow.yaml",
    "e1a8ea45a70f248b1b0d8a9fe6ebf0eb": "council/workflow.yaml",
    "d3177d48f1cbe511fc7fb95a626938bc": "routes/workflow.yaml",
    "87ea27bfc62ada0cb9153da3b8a51700": "direct/workflow.yaml",
    "aea59bebdee0ff04f72efc74dcfe6a5b": "rounds/workflow.yaml",
    "aa16de86da181267672f8ff5b22a7b53": "verify/climb.yaml",
    "90502a898c90bc8f2e0fc99ba5d49391": "verify/climb.yaml",
    "1907ee05fc80b7b1acff5b4c60bbbfaf": "literature/search.yaml",
    "bad938ee31257acf4b19626932494c57": "literature/review.yaml",
    "7eccfa065c3f69a900f0693c42240d93": "assess/assess.yaml",
    "71d39df32b429215b38b4c10b0d377e9": "extract/paper.yaml",
    "43bdfbc49cef09d85ffabdd4666ea972": "transcribe/transcribe.yaml",
    "958542da5869f6914b3880e06520b7e6": "verify/formalise.yaml",
    "3dead828ac86e1f160cf88b6ed5ad5d3": "doctor/call.yaml",
}
_TOOLS = re.compile(r", tools: \[sandbox\]|\n +turns: \d+")
_OF_CHECKS = ("verify/", "quotations/", "assess/", "measure/", "referee/")
CHECKER_PROMPTS = {
    "auditor.md": [
        "bc108804e609aceccdccbcf32524bb9c",
        "2200adfd310307c2dffe4205be7033a0",
        "022a3296fc96fe398ee447b1ad4dc618",
    ],
    "comparer.md": ["6b48c3ae376239e15bea4a13770245ab"],
    "judge.md": ["e094b172c020f3f948e8490f36c244f9"],
    "premises.md": ["750014a6e7939d9dd2106e8346bb4c23"],
    "reader.md": ["cd1aea78d2a738497d5e343c74fe342b"],
    "reconstructor.md": ["9d4ec26fbe94014b5acca2da455a310f"],
    "scripts.md": ["dce278f5a0887fec3f253a5163c70035"],
    "macros.md": [],
}


def digest(text: str) -> str:
    return texts.digest(text.removeprefix(COPY_HEAD).strip())


def todays(name: str) -> str:
    return built_in(LIBRARY / name)


def bring_up_to_date(source: flow.Source) -> bool:
    """Put today's ladder in place of an unchanged earlier one.

    Its prompts stay, and its checkers get no tools: calls to them may be open, and a calibration may hold for them.
    """
    outdated = {name: _SUPERSEDED.get(digest(text)) for name, text in source.files.items() if name.endswith(".yaml")}
    newer = {name: _TOOLS.sub("", todays(file)) for name, file in outdated.items() if file}
    source.files |= newer
    source.library = LIBRARY if newer else source.library
    return bool(newer)


def is_the_ladder(files: dict[str, str], file: str) -> bool:
    """Whether a workflow file is a copy of the built-in ladder, with the checkers' prompts of some release."""
    if ("verify/climb.yaml", digest(files.get(file, ""))) not in _released():
        return False
    copies = {name: files.get(posixpath.join(posixpath.dirname(file), "prompts", name)) for name in CHECKER_PROMPTS}
    return all(
        digest(text) in (digest(todays(f"verify/prompts/{name}")), *CHECKER_PROMPTS[name])
        for name, text in copies.items()
        if text is not None
    )


def not_released(entry: str, files: dict[str, str]) -> dict[str, str]:
    """The files of a stored workflow that no release has. Of built-in prompts, only those of checks are compared."""

    def is_released(name: str) -> bool:
        if not name.startswith("@") or not name.endswith(".yaml" if name == entry else (".yaml", ".md")):
            return False
        is_for_a_search = name.endswith(".md") and not name[1:].startswith(_OF_CHECKS)
        return is_for_a_search or (name[1:], digest(files[name])) in _released()

    return {name: text for name, text in files.items() if not is_released(name)}


@cache
def _released() -> frozenset[tuple[str, str]]:
    names = (file.relative_to(LIBRARY).as_posix() for file in LIBRARY.rglob("*") if file.suffix in (".yaml", ".md"))
    found = {(name, digest(todays(name))) for name in names}
    found |= {(name, digest(_TOOLS.sub("", todays(name)))) for name in _SUPERSEDED.values()}  # as brought up to date
    found |= {(f"verify/prompts/{name}", each) for name, digests in CHECKER_PROMPTS.items() for each in digests}
    return frozenset(found | {(name, each) for each, name in (_EARLIER | _SUPERSEDED).items()})
