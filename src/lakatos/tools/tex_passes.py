"""`python tex_passes.py MAIN STEM PDFLATEX BIBTEX PDFIUM` runs TeX until the document settles, and reads its PDF.

It runs inside the sandbox, once for each draft, so it imports nothing that is slow to load: not re, subprocess or
pathlib, and of pypdfium2 only the library. What it writes begins with a dot, which TeX's files may not.
"""
# ruff: noqa: PTH107, PTH123

import ctypes
import os
import sys

MOST_PASSES = 5
SETTLED, FAILED, UNSETTLED = 0, 3, 4  # exit codes
PAGES = ".pages"  # the text of each, with a NUL after it
BIBTEX_COMPLAINT = ".bibtex"

_OPTIONS = ("-no-shell-escape", "-interaction=nonstopmode", "-file-line-error")
_CARRIED_OVER = (".aux", ".bbl", ".toc", ".lof", ".lot", ".out")


def _succeeds(*command: str, output: int = 1) -> bool:
    if sys.platform == "win32":
        import subprocess

        return not subprocess.run(command, stdout=output, stderr=output).returncode
    streams = [(os.POSIX_SPAWN_DUP2, output, stream) for stream in (1, 2)]
    return not os.waitpid(os.posix_spawn(command[0], command, os.environ, file_actions=streams), 0)[1]


def _carried_over() -> dict[str, bytes]:
    found = {}
    for path in sorted(f"{folder}/{name}" for folder, _, names in os.walk(".") for name in names):
        if path.endswith(_CARRIED_OVER):
            with open(path, "rb") as file:
                found[path] = file.read()
    return found


def _typeset(main: str, stem: str, pdflatex: str, bibtex: str) -> int:
    cited: list[bytes] = []
    for number in range(MOST_PASSES):
        before, is_first = _carried_over(), number == 0  # the first pass only finds the labels, and writes no PDF
        if not _succeeds(pdflatex, *_OPTIONS, *["-draftmode"] * is_first, main):
            if is_first:  # again from the start, for the pages that there are
                for path in _carried_over().keys() - before.keys():
                    os.remove(path)
                _succeeds(pdflatex, *_OPTIONS, main)
            return FAILED
        lines = (line for path, text in _carried_over().items() if path.endswith(".aux") for line in text.split(b"\n"))
        citing = [line for line in lines if line.startswith((b"\\citation{", b"\\bibdata{", b"\\bibstyle{"))]
        # BibTeX fails on a document that names a database and cites nothing, which is no fault in a draft.
        if citing != cited and {b"\\bibdata", b"\\citation"} <= {line.partition(b"{")[0] for line in citing}:
            cited = citing
            with open(BIBTEX_COMPLAINT, "wb") as said:
                if _succeeds(bibtex, stem, output=said.fileno()):
                    os.remove(BIBTEX_COMPLAINT)
        if not is_first and _carried_over() == before:
            return SETTLED
    return UNSETTLED


def _page_texts(library: str, path: str) -> list[str]:
    """Empty if the PDF is missing or damaged."""
    pdfium = ctypes.CDLL(library)
    for opener in (pdfium.FPDF_LoadDocument, pdfium.FPDF_LoadPage, pdfium.FPDFText_LoadPage):
        opener.restype = ctypes.POINTER(ctypes.c_char)
    pdfium.FPDF_InitLibrary()
    document, texts = pdfium.FPDF_LoadDocument(os.fsencode(path), None), []
    for number in range(pdfium.FPDF_GetPageCount(document) if document else 0):
        page = pdfium.FPDF_LoadPage(document, number)
        if not (page and (text := pdfium.FPDFText_LoadPage(page))):
            return []
        size = max(pdfium.FPDFText_CountChars(text), 0)
        buffer = (ctypes.c_ushort * (size + 1))()
        pdfium.FPDFText_GetText(text, 0, size, buffer)
        texts.append(bytes(buffer).decode("utf-16-le", errors="ignore").replace("\0", ""))
        pdfium.FPDFText_ClosePage(text)
        pdfium.FPDF_ClosePage(page)
    return texts


def main(document: str, stem: str, pdflatex: str, bibtex: str, pdfium: str) -> int:
    ending = _typeset(document, stem, pdflatex, bibtex)
    with open(PAGES, "wb") as pages:
        pages.writelines(f"{text}\0".encode() for text in _page_texts(pdfium, f"{stem}.pdf"))
    return ending


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
