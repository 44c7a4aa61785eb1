"""Compiles a LaTeX document in the sandbox, and says what its author has to put right."""

import asyncio
import functools
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from lakatos.errors import LakatosError
from lakatos.tools import mounts, tex_problems
from lakatos.tools.sandbox import FOLDER, INPUTS, Limits, Ran, Sandbox

LIMITS = Limits(seconds=120, memory_mb=2048, disk_mb=128)

_MOST_PASSES = 5
_MOST_PROBLEMS = 20
_FILE_NAME = re.compile(r"\w[\w.+-]*(/\w[\w.+-]*)*")
_CARRIED_OVER = (".aux", ".bbl", ".toc", ".lof", ".lot", ".out")
_VARIABLES = {
    "openin_any": "p",
    "openout_any": "p",
    "shell_escape": "f",
    "max_print_line": "10000",
    "TEXMFVAR": f"{FOLDER}/.fonts",  # so that a bitmap font is made once, not on every pass
}
_PDF_READER = """import json, sys, pypdfium2
pages = pypdfium2.PdfDocument(sys.argv[1])
json.dump([page.get_textpage().get_text_range() for page in pages], open("pages.json", "w"))
"""


@dataclass(frozen=True)
class Compiled:
    ok: bool
    problems: list[str]
    pages: int | None
    pdf: bytes | None
    bbl: str = ""  # the bibliography as BibTeX set it, for a document that has to stand alone


def is_installed() -> bool:
    return all(map(shutil.which, ("pdflatex", "bibtex", "kpsewhich")))


def has_package(name: str) -> bool:
    """Whether the sandbox has `name`.sty, or the file `name` if that has a suffix."""
    return bool(_FILE_NAME.fullmatch(name) and _ask_kpsewhich(name if "." in name else f"{name}.sty"))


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


async def compile_pdf(
    sandbox: Sandbox, files: Mapping[str, str], main: str, *, page_limit: int | None = None, limits: Limits = LIMITS
) -> Compiled:
    """`files` maps relative names to texts, and `main` is one of them. `limits.seconds` is for all passes together."""
    if not is_installed():
        raise LakatosError("TeX is not installed. On Debian and Ubuntu: apt install texlive-latex-recommended lmodern")
    if main not in files:
        raise LakatosError(f"{main} is not among the document's files.")
    with tempfile.TemporaryDirectory(prefix="lakatos-tex-") as scratch:
        job = _Job(sandbox, Path(scratch, "document"), main, limits, await asyncio.to_thread(_tex_trees))
        job.write(files)
        problems = await job.compile()
        pdf, bbl = job.made(".pdf"), job.made(".bbl").decode(errors="replace")
        texts = await _page_texts(sandbox, pdf, Path(scratch, "reading")) if pdf else []
        if texts and not problems:
            problems = tex_problems.unreported(files, job.labels(), "\n".join(texts))
    problems = list(dict.fromkeys(problems))
    if len(problems) > _MOST_PROBLEMS:
        problems[_MOST_PROBLEMS:] = [f"There are {len(problems) - _MOST_PROBLEMS} more problems."]
    if not texts:
        return Compiled(False, problems or ["The document has no pages."], None, None)
    if page_limit is not None and len(texts) > page_limit:
        problems.append(f"The document has {len(texts)} pages, over the limit of {page_limit}.")
    return Compiled(not problems, problems, len(texts), pdf, bbl)


@dataclass
class _Job:
    sandbox: Sandbox
    folder: Path
    main: str
    limits: Limits
    trees: list[Path]
    seconds_used: float = 0

    def write(self, files: Mapping[str, str]) -> None:
        for name, text in files.items():
            if not _FILE_NAME.fullmatch(name):
                raise LakatosError(f"{name!r} cannot name a file of a document. Use a plain relative name.")
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_bytes(text.encode(errors="replace"))

    def made(self, suffix: str) -> bytes:
        path = self.folder / (Path(self.main).stem + suffix)
        return path.read_bytes() if path.is_file() else b""

    def labels(self) -> str:
        return "\n".join(text for path, text in self._carried_over().items() if path.suffix == ".aux")

    def _carried_over(self) -> dict[Path, str]:
        paths = (path for path in self.folder.rglob("*") if path.suffix in _CARRIED_OVER and path.is_file())
        return {path: path.read_bytes().decode(errors="replace") for path in sorted(paths)}

    async def compile(self) -> list[str]:
        bibliography: list[str] = []
        cited: list[str] = []
        for _ in range(_MOST_PASSES):
            before = self._carried_over()
            ran = await self._run(
                "pdflatex", "-no-shell-escape", "-interaction=nonstopmode", "-file-line-error", self.main
            )
            if ran.ended != "exit":
                return [self._overrun(ran)]
            log = self.made(".log").decode(errors="replace")
            if not ran.ok:
                return tex_problems.errors(log) or [f"pdflatex failed: {ran.output[-300:]}"]
            citing = re.findall(r"^\\(?:citation|bibdata|bibstyle)\{.*", self.labels(), re.M)
            if citing != cited and tex_problems.wants_bibtex(citing):
                cited, ran = citing, await self._run("bibtex", Path(self.main).stem)
                if ran.ended != "exit":
                    return [self._overrun(ran)]
                bibliography = [] if ran.ok else tex_problems.bibtex_errors(ran.output)
            if self._carried_over() == before:
                return bibliography + tex_problems.references(log)
        return [*bibliography, f"The cross-references still change after {_MOST_PASSES} passes."]

    async def _run(self, *command: str) -> Ran:
        left = self.limits.model_copy(update={"seconds": max(self.limits.seconds - self.seconds_used, 0.001)})
        ran = await self.sandbox.run(command, self.folder, left, readable=self.trees, variables=_VARIABLES)
        self.seconds_used += ran.seconds
        return ran

    def _overrun(self, ran: Ran) -> str:
        limit = f"time limit of {self.limits.seconds:g} s" if ran.ended == "time" else f"{ran.ended} limit"
        return f"TeX was stopped at the {limit}. Look for a macro that calls itself or a loop that never ends."


async def _page_texts(sandbox: Sandbox, pdf: bytes, folder: Path) -> list[str]:
    """Empty if the PDF is damaged. A document chooses its PDF's bytes, so these too are parsed in the sandbox."""
    packages, search_path = mounts.python_packages(("pypdfium2", "pypdfium2_raw", "pypdfium2_cfg"))
    ran = await sandbox.run(
        [sys.executable, "-c", _PDF_READER, f"{INPUTS}/document.pdf"],
        folder,
        LIMITS,
        readable=packages,
        variables={"PYTHONPATH": os.pathsep.join(search_path)},
        inputs={"document.pdf": pdf},
    )
    if ran.ended == "exit" and not ran.ok and "PdfiumError" not in ran.output:
        raise LakatosError(f"The PDF could not be read in the sandbox: {ran.output[-300:]}")
    return list(json.loads((folder / "pages.json").read_text())) if ran.ok else []
