"""The files of an export. None takes the place of what a person wrote.

A seal in a note's file shows whether it is still as Lakatos wrote it, and which note it holds.
"""

import contextlib
import hashlib
import itertools
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from lakatos import textfiles
from lakatos.errors import LakatosError
from lakatos.trust.facts import fingerprint

_SEAL = re.compile(rb"^(?:<!--|%) Exported by Lakatos: note (\w{12}), file (\w{12})\.(?: -->)?\n", re.M)


@dataclass(frozen=True)
class Exported:
    files: dict[str, Path]  # by format
    warnings: list[str]


def digest(data: bytes) -> str:
    """Other line ends are no edit."""
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()[:12]


def write(file: Path, data: bytes, is_ours: Callable[[Path], bool], kept_as: str) -> list[str]:
    """Returns a warning if another file had to make way."""
    if file.is_dir():
        raise LakatosError(f"{file} is a folder. Export under another name.")
    warnings = []
    if file.exists() and not is_ours(file):
        warnings.append(f"{file.name} was edited, or is not Lakatos's. It is kept as {_set_aside(file, kept_as)}.")
    textfiles.write(file, data)
    return warnings


def write_sealed(file: Path, data: bytes, edition: str) -> list[str]:
    """`edition` names the note's content."""
    seal = f"Exported by Lakatos: note {edition}, file {digest(data)}."
    line = f"<!-- {seal} -->\n" if file.suffix == ".md" else f"% {seal}\n"
    # In a PDF, a comment before the last `startxref` moves nothing that an offset points at.
    at = data.rindex(b"startxref") if file.suffix == ".pdf" else len(data)
    return write(file, data[:at] + line.encode() + data[at:], lambda old: _seal_of(old)[1], "edited")


def retire(file: Path, edition: str, *, was_wanted: bool) -> list[str]:
    """For a format that this export does not write. An earlier note must not pass for this one."""
    if not file.is_file():
        return []
    holds, _ = _seal_of(file)
    if holds == edition or (holds is None and not was_wanted):
        return []
    return [f"{file.name} does not hold this note. It is kept as {_set_aside(file, 'outdated')}."]


def is_edited(file: Path, stored: str) -> bool:
    """Whether a document in the run's folder has an edit that the run has not read in."""
    with contextlib.suppress(LakatosError):
        return fingerprint(textfiles.read(file)) != fingerprint(stored)
    return False


def _seal_of(file: Path) -> tuple[str | None, bool]:
    """The edition, and whether the file is untouched."""
    data = file.read_bytes()
    data = data if file.suffix == ".pdf" else data.replace(b"\r\n", b"\n")
    seals = list(_SEAL.finditer(data))
    if not seals:
        return None, False
    seal = seals[-1]
    return seal[1].decode(), seal[2].decode() == digest(data[: seal.start()] + data[seal.end() :])


def _set_aside(file: Path, why: str) -> str:
    names = (file.with_stem(f"{file.stem}.{why}-{number}") for number in itertools.count(1))
    return file.rename(next(name for name in names if not name.exists())).name
