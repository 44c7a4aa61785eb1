"""Compiles a LaTeX document in the sandbox, and says what its author has to put right."""

import asyncio
import contextlib
import functools
import gzip
import os
import re
import shutil
import subprocess
import sys
import tempfile
import zlib
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from lakatos.errors import LakatosError
from lakatos.tools import advice, mounts, tex_passes, tex_problems
from lakatos.tools.sandbox import FOLDER, INPUTS, SYSTEM_PATH, Limits, Ran, Sandbox

LIMITS = Limits(seconds=120, memory_mb=2048, disk_mb=128)

_MOST_PROBLEMS = 20
_LARGEST_KEPT_PDF = 2**20
_FILE_NAME = re.compile(r"\w[\w.+-]*(/\w[\w.+-]*)*")
_VARIABLES = {
    "openin_any": "p",
    "openout_any": "p",
    "shell_escape": "f",
    "max_print_line": "10000",
    "TEXMFVAR": f"{FOLDER}/.fonts",  # so that a bitmap font is made once, not on every pass
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",  # fewer page faults as TeX loads its format
    "MIKTEX_CORE_ALLOWUNSAFEINPUTFILES": "false",
    "MIKTEX_CORE_ALLOWUNSAFEOUTPUTFILES": "false",
    "MIKTEX_MPM_AUTOINSTALL": "0",  # or it would wait for an answer, or download
}
# Where a TeX that runs outside bubblewrap finds the user's packages, and MiKTeX its own installation.
_HOMES = ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "PROGRAMDATA")


@dataclass(frozen=True)
class Compiled:
    ok: bool
    problems: list[str]
    pages: int | None
    pdf: bytes | None
    bbl: str = ""  # the bibliography as BibTeX set it, for a document that has to stand alone


# A draft is compiled for its author, again if it is the best, and again if it is handed in.
_recent = deque[tuple[object, Compiled]](maxlen=64)


def is_installed() -> bool:
    return all(map(shutil.which, ("pdflatex", "bibtex", "kpsewhich")))


def _ask_kpsewhich(*question: str) -> tuple[str, ...]:
    program = shutil.which("kpsewhich")
    return _answer(program, *question) if program else ()


@functools.cache
def _answer(*command: str) -> tuple[str, ...]:
    # No home folder and no working folder, since the sandbox has no view of what is in them.
    asked = subprocess.run(command, capture_output=True, text=True, cwd="/", env={"HOME": os.devnull})
    return tuple(filter(None, asked.stdout.splitlines()))


def _tex_trees() -> list[Path]:
    trees = "$TEXMFDIST:$TEXMFMAIN:$TEXMFLOCAL:$TEXMFSYSVAR:$TEXMFSYSCONFIG"
    found = [tree for line in _ask_kpsewhich(f"-expand-path={trees}") for tree in line.split(":")]
    programs = [program for name in ("kpsewhich", "mktexpk", "mf-nowin") if (program := shutil.which(name))]
    return [Path(path) for path in (*found, *programs, *_ask_kpsewhich("-all", "texmf.cnf"))]


@functools.lru_cache(maxsize=1)
def _unpacked(path: Path, changed: float) -> bytes:
    return gzip.decompress(path.read_bytes())


def _format() -> dict[str, bytes]:
    """TeX Live packs LaTeX's format, and unpacking it is half of a pass. Without this copy TeX finds its own."""
    with contextlib.suppress(OSError, EOFError, zlib.error):
        for path in map(Path, _ask_kpsewhich("-engine=pdftex", "pdflatex.fmt")):
            return {path.name: _unpacked(path, path.stat().st_mtime)}
    return {}


async def compile_pdf(
    sandbox: Sandbox, files: Mapping[str, str], main: str, *, page_limit: int | None = None, limits: Limits = LIMITS
) -> Compiled:
    """`files` maps relative names to texts, and `main` is one of them. `limits.seconds` is for all passes together."""
    if not is_installed():
        raise LakatosError(f"TeX is not installed. {advice.for_tex()}")
    if main not in files:
        raise LakatosError(f"{main} is not among the document's files.")
    request = (sandbox, dict(files), main, limits)
    compiled = next((result for earlier, result in _recent.copy() if earlier == request), None)
    if compiled is None:
        compiled = await _compile(*request)
        # A fault is looked for again, since it may have been the machine's: a missing package, or too little time.
        if compiled.ok and len(compiled.pdf or b"") <= _LARGEST_KEPT_PDF:
            _recent.append((request, compiled))
    problems = list(compiled.problems)
    if page_limit is not None and compiled.pages and compiled.pages > page_limit:
        problems.append(f"The document has {compiled.pages} pages, over the limit of {page_limit}.")
    return replace(compiled, ok=not problems, problems=problems)


async def _compile(sandbox: Sandbox, files: Mapping[str, str], main: str, limits: Limits) -> Compiled:
    """In an empty folder, so that nothing of another draft can change the result."""
    with tempfile.TemporaryDirectory(prefix="lakatos-tex-") as scratch:
        folder, stem = Path(scratch), Path(main).stem
        for name, text in files.items():
            if not _FILE_NAME.fullmatch(name):
                raise LakatosError(f"{name!r} cannot name a file of a document. Use a plain relative name.")
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(text.encode(errors="replace"))
        ran = await _run_passes(sandbox, folder, main, limits)
        if ran.ended != "exit":
            limit = f"time limit of {limits.seconds:g} s" if ran.ended == "time" else f"{ran.ended} limit"
            hint = "Look for a macro that calls itself or a loop that never ends."
            return Compiled(False, [f"TeX was stopped at the {limit}. {hint}"], None, None)
        problems, texts = _logged(ran, folder, stem), _text(folder / tex_passes.PAGES).split("\0")[:-1]
        if texts and not problems:
            labels = "\n".join(map(_text, sorted(folder.rglob("*.aux"))))
            problems = tex_problems.unreported(files, labels, "\n".join(texts))
        problems = list(dict.fromkeys(problems))
        if len(problems) > _MOST_PROBLEMS:
            problems[_MOST_PROBLEMS:] = [f"There are {len(problems) - _MOST_PROBLEMS} more problems."]
        if not texts:
            return Compiled(False, problems or ["The document has no pages."], None, None)
        pdf, bbl = (folder / f"{stem}.pdf").read_bytes(), _text(folder / f"{stem}.bbl")
        return Compiled(not problems, problems, len(texts), pdf, bbl)


async def _run_passes(sandbox: Sandbox, folder: Path, main: str, limits: Limits) -> Ran:
    """A document chooses its PDF's bytes, so these too are parsed in the sandbox."""
    programs = [Path(shutil.which(name) or name).absolute() for name in ("pdflatex", "bibtex")]
    packages, _ = mounts.python_packages(["pypdfium2_raw"])
    # The wheels bring the library. Other builds use the system's.
    pdfium = next((path for package in packages for path in package.glob("*pdfium.*")), "libpdfium.so")
    arguments = map(str, [f"{INPUTS}/tex_passes.py", main, Path(main).stem, *programs, pdfium])
    installed = [path for program in programs for path in mounts.installation(program)]
    variables = _VARIABLES | {"PATH": os.pathsep.join(filter(None, [str(programs[0].parent), SYSTEM_PATH]))}
    inputs, trees = {"tex_passes.py": Path(tex_passes.__file__).read_bytes()}, []
    if sandbox.bwrap:
        variables["TEXFORMATS"] = f"{INPUTS}:"
        inputs |= await asyncio.to_thread(_format)
        trees = await asyncio.to_thread(_tex_trees)
    else:
        variables |= {name: os.environ[name] for name in _HOMES if name in os.environ}
    return await sandbox.run(
        [sys.executable, "-I", "-S", *arguments],
        folder,
        limits,
        readable=[*trees, *installed, *packages],
        variables=variables,
        inputs=inputs,
    )


def _logged(ran: Ran, folder: Path, stem: str) -> list[str]:
    log, complaint = _text(folder / f"{stem}.log"), folder / tex_passes.BIBTEX_COMPLAINT
    bibliography = tex_problems.bibtex_errors(_text(complaint)) if complaint.exists() else []
    match ran.exit_code:
        case tex_passes.SETTLED:
            return bibliography + tex_problems.references(log)
        case tex_passes.UNSETTLED:
            return [*bibliography, f"The cross-references still change after {tex_passes.MOST_PASSES} passes."]
        case tex_passes.FAILED:
            return tex_problems.errors(log) or [f"pdflatex failed: {ran.output[-300:]}"]
    raise LakatosError(f"TeX could not be run, or its PDF not read: {ran.output[-300:]}")


def _text(path: Path) -> str:
    return path.read_bytes().decode(errors="replace") if path.is_file() else ""
