"""The files of an export. A seal in each shows whether it is still as Lakatos wrote it, and which note it holds."""

import hashlib
import itertools
import re
from pathlib import Path

from lakatos.errors import LakatosError

_SEAL = re.compile(rb"^(?:<!--|%) Exported by Lakatos: note (\w{12}), file (\w{12})\.(?: -->)?\n", re.M)


def digest(data: bytes) -> str:
    """Other line ends are no edit."""
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()[:12]


def write(file: Path, data: bytes, edition: str) -> list[str]:
    """`edition` names the note's content. Returns a warning if another file had to make way."""
    seal = f"Exported by Lakatos: note {edition}, file {digest(data)}."
    line = f"<!-- {seal} -->\n" if file.suffix == ".md" else f"% {seal}\n"
    # In a PDF, a comment before the last `startxref` moves nothing that an offset points at.
    at = data.rindex(b"startxref") if file.suffix == ".pdf" else len(data)
    if file.is_dir():
        raise LakatosError(f"{file} is a folder. Export under another name.")
    warnings = []
    if file.exists() and not _seal_of(file)[1]:
        warnings.append(f"{file.name} was edited, or is not Lakatos's. It is kept as {_set_aside(file, 'edited')}.")
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".{file.name}.part")
    draft.write_bytes(data[:at] + line.encode() + data[at:])
    draft.replace(file)
    return warnings


def retire(file: Path, edition: str, *, was_wanted: bool) -> list[str]:
    """For a format that this export does not write. An earlier note must not pass for this one."""
    if not file.is_file():
        return []
    holds, _ = _seal_of(file)
    if holds == edition or (holds is None and not was_wanted):
        return []
    return [f"{file.name} does not hold this note. It is kept as {_set_aside(file, 'outdated')}."]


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
