"""For note.py, until it reads its title with the scanner itself."""

from lakatos.tex.scanner import Source


def group(text: str, at: int) -> tuple[str | None, int]:
    return Source(text).group(at)
