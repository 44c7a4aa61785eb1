"""A workflow's files as the page holds them: their limits, their picture, and their mistakes."""

import contextlib
import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from lakatos import flow, strategies, textfiles
from lakatos.editor import library
from lakatos.editor.library import YAML_SUFFIXES
from lakatos.editor.yaml_edit import Sheet
from lakatos.errors import LakatosError
from lakatos.flow.census import take_census
from lakatos.flow.document import Document
from lakatos.flow.loader import INCLUDE
from lakatos.flow.mentions import edges_of, mapping, mentioned, nodes_in
from lakatos.flow.schema import KINDS
from lakatos.flow.source import FILE_LIMIT

ENTRY = "workflow.yaml"
MOST_FILES = 200
MOST_NODES = 500
MOST_BYTES = 1_000_000
MOST_YAML_BYTES = 100_000
FILE_NAME = re.compile(r"(?:\w[\w-]{0,59}/){0,3}\w[\w.-]{0,79}\.(?:ya?ml|md|txt|tex|j2|jinja)", re.ASCII)
_DRAWABLE = re.compile(r"[^/>]+")  # those two join names into ids
_PLACE = re.compile(r"([^\s:]+):(\d+): (.*)", re.S)

Files = dict[str, str]


@dataclass(frozen=True)
class Box:
    id: str  # its name, after those of the zones that it is in: round/prover
    kind: str | None
    settings: dict[str, Any]  # as in the file, without `nodes`
    lines: tuple[int, int]
    edges: list[dict[str, Any]]  # those of `after`
    needs: list[str]  # the nodes beside it that it waits for
    file: str | None  # its prompt, question or sub-workflow


@dataclass(frozen=True)
class Graph:
    settings: dict[str, Any]
    boxes: list[Box]


@dataclass(frozen=True)
class Mistake:
    file: str
    line: int
    text: str
    boxes: dict[str, list[str]]  # by file, the nodes to show it on


@dataclass(frozen=True)
class Picture:
    entry: str
    graphs: dict[str, Graph]  # of each workflow file that can be read
    library: Files  # the built-in files that it uses
    problems: list[Mistake]


def accepted(files: Mapping[str, str]) -> Files:
    """Each text as it will be read back from disk."""
    sizes = {name: len(text.encode(errors="replace")) for name, text in files.items()}
    if len(files) > MOST_FILES or sum(sizes.values()) > MOST_BYTES:
        raise LakatosError(f"The editor takes up to {MOST_FILES} files, of {MOST_BYTES // 1000:,} kB in all.")
    if sum(size for name, size in sizes.items() if name.endswith(YAML_SUFFIXES)) > MOST_YAML_BYTES:
        raise LakatosError(f"The editor takes up to {MOST_YAML_BYTES // 1000} kB of YAML.")
    for name, size in sizes.items():
        if not FILE_NAME.fullmatch(name):
            raise LakatosError(f"{name!r} cannot name a file of a workflow. Use a name like prompts/critic.md.")
        if size > FILE_LIMIT:
            raise LakatosError(f"{name} is too large: the limit is {FILE_LIMIT // 1000} kB.")
    if len({name.casefold() for name in files}) < len(files):
        raise LakatosError("The names of two files differ only in their capitals.")
    if ENTRY not in files:
        raise LakatosError(f"A workflow needs a {ENTRY}.")
    return {name: textfiles.decode(text.encode(errors="replace"), name) for name, text in files.items()}


def beside(file: str, name: Any) -> str | None:
    with contextlib.suppress(LakatosError):
        return flow.Source(file).beside(file, name) if isinstance(name, str) and name else None
    return None


def relative(name: str, file: str) -> str:
    """How `file` refers to `name`."""
    return name if name.startswith("@") else posixpath.relpath(f"/{name}", posixpath.dirname(f"/{file}"))


def includes(name: str, text: str) -> list[str]:
    return [found for each in INCLUDE.findall(text) if (found := beside(name, each))]


def sheet_of(text: str, file: str) -> Sheet:
    Document.parse(text, file)
    return Sheet.of(text)


@lru_cache(64)
def graph_of(text: str, file: str) -> Graph | None:
    try:
        sheet = sheet_of(text, file)
    except (LakatosError, TypeError):
        return None
    boxes = []
    for at, node in nodes_in(sheet.data):
        if not all(map(_DRAWABLE.fullmatch, at)):
            continue
        needs = sorted(filter(_DRAWABLE.fullmatch, (mentioned(node) & sheet.get(at[:-1]).keys()) - {at[-1]}))
        kind = next((each for each in KINDS if each in node), None)
        used = beside(file, node.get("prompt") or node.get("human") or node.get("workflow"))
        boxes.append(Box("/".join(at[1::2]), kind, _shallow(node), sheet.lines(at), edges_of(node), needs, used))
    return Graph(_shallow(sheet.data), boxes)


def _shallow(holder: Any) -> dict[str, Any]:
    return {key: value for key, value in mapping(holder).items() if key != "nodes"}


def drawn(files: Files, *entries: str) -> Picture:
    """From the text alone, so that one with mistakes or with Python of its own has a picture too."""
    graphs: dict[str, Graph] = {}
    used, waiting = set(entries), list(entries)
    while waiting:
        file = waiting.pop()
        if file in graphs or file not in files or not (graph := graph_of(files[file], file)):
            continue
        graphs[file] = graph
        for box in graph.boxes:
            if box.file:
                used |= {box.file, *includes(box.file, files.get(box.file, ""))}
                waiting += [box.file] * (box.kind == "workflow")
    built_in = {name: files[name] for name in sorted(used) if name.startswith("@") and name in files}
    return Picture(entries[0], graphs, built_in, [])


def check(files: Files) -> tuple[Picture, Files]:
    """Also the files that the workflow uses."""
    picture, source = drawn(files | library.library(), ENTRY), library.Confined(ENTRY, files)
    if sum(len(graph.boxes) for file, graph in picture.graphs.items() if file in files) > MOST_NODES:
        raise LakatosError(f"The editor takes up to {MOST_NODES} nodes.")
    try:
        take_census(strategies.load(source), {})
        said = list(_misused([name for name in source.files if name in files], picture.graphs))
    except flow.WorkflowError as error:
        said = error.problems
    except (RecursionError, SyntaxError):
        said = ["an expression or a prompt is nested too deeply"]
    except (LakatosError, TypeError, ValueError, OverflowError) as error:
        said = [str(error)]
    picture.problems.extend(_placed(each, picture.graphs) for each in said)
    return picture, {name: text for name, text in source.files.items() if name in files}


def _misused(used: list[str], graphs: dict[str, Graph]) -> Iterator[str]:
    """So that no file is saved as a prompt and later run as a workflow that nobody has checked."""
    for file in used:
        if file.endswith(YAML_SUFFIXES) and file not in graphs:
            yield f"{file}:1: a file that ends in .yaml must be used as a workflow, and have no YAML tags"
        elif file in graphs and not file.endswith(YAML_SUFFIXES):
            yield f"{file}:1: a sub-workflow's name ends in .yaml"


def _placed(said: str, graphs: dict[str, Graph]) -> Mistake:
    found = _PLACE.fullmatch(said)
    file, line, text = (found[1], int(found[2]), found[3]) if found else (ENTRY, 1, said)
    around = [box.id for box in graphs[file].boxes if box.lines[0] <= line <= box.lines[1]] if file in graphs else []
    boxes, faulty = {file: around[-1:]}, [file]
    for name in faulty:  # it grows: the mistake also shows on each node that leads to it
        for caller, graph in graphs.items():
            if caller not in faulty and (users := [box.id for box in graph.boxes if box.file == name]):
                boxes[caller] = users
                faulty.append(caller)
    return Mistake(file, line, text, boxes)
