"""The one place where a person's text file becomes a string."""

import re
import unicodedata
from pathlib import Path
from typing import BinaryIO

from lakatos.errors import LakatosError

DOCUMENT_LIMIT = 4_000_000

# Rarer code pages are left out, because a line with one accent fits them as well as it fits its own.
_ENCODINGS = (
    "utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 utf-32-le utf-32-be ascii "
    "cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 cp1256 cp1257 cp866 iso8859-2 iso8859-7 koi8-r koi8-u mac-roman "
    "gb18030 big5hkscs cp932 euc_jis_2004 iso2022_jp_2 cp949"
)
_NOT_TEXT = {
    b"%PDF-": "a PDF",
    b"PK\x03\x04": "a zip archive or a Word document",
    b"\xd0\xcf\x11\xe0": "a Word document",
    b"{\\rtf": "rich text (RTF)",
    b"\x1f\x8b": "a gzip archive",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
}
_CONTROL = re.compile("[\x00-\x08\x0e-\x1a\x1c-\x1f]")
# chardet knows words and no formulas, so a square scores like an ogonek. The commonest encoding wins such a tie.
_HEAD_START: dict[str | None, float] = {"cp1252": 0.015}
_PLAIN_STRETCH = re.compile(rb"[ -~\t\n\r]{44,}")
# A terminal's colours, which come along with text that is copied from one, and DOS's mark for the end of a file.
_NO_CHARACTERS = r"\x1b(?:\[[0-9;]*+[mK]|\(B\x1b\[m)|\x1a(?<!\x1a\x1a)\x1a*+\Z"


def _its_ends(stretch: re.Match[bytes]) -> bytes:
    """A preamble would outweigh the words that tell the encoding. Four bytes go at a time, so no character is split."""
    return stretch[0][: 20 + len(stretch[0]) % 4] + stretch[0][-20:]


def characters(data: bytes, *, is_cut_off: bool = False) -> str | None:
    """The text in these bytes, or None if they are no text."""
    import chardet  # slow to import, and `--help` does without it

    sample = _PLAIN_STRETCH.sub(_its_ends, re.sub(_NO_CHARACTERS.encode(), b"", data))
    guesses = chardet.detect_all(
        sample,
        ignore_threshold=True,
        max_bytes=max(len(sample) - is_cut_off, 1),  # so it knows that the last character may be cut off
        include_encodings=_ENCODINGS.split(),
        compat_names=False,
        no_match_encoding=None,
    )
    encoding = max(guesses, key=lambda guess: guess["confidence"] + _HEAD_START.get(guess["encoding"], 0))["encoding"]
    try:
        return tidy(data.decode(encoding, "ignore" if is_cut_off else "strict")) if encoding else None
    except UnicodeDecodeError:
        return None


def decode(data: bytes, name: str) -> str:
    """Text with Unix line ends, plain spaces and composed accents, however it was saved."""
    for signature, kind in _NOT_TEXT.items():
        if data.startswith(signature):
            raise LakatosError(f"{name} is {kind}, not plain text. Save it as Markdown, LaTeX or plain text.")
    text = characters(data)
    if text is None:
        raise LakatosError(f"{name} is a binary or damaged file, not text. Save it as UTF-8 text.")
    if control := _CONTROL.search(text):
        line = text.count("\n", 0, control.start()) + 1
        raise LakatosError(f"{name} is a binary or damaged file: line {line} has the control character {control[0]!r}.")
    return text


def tidy(text: str) -> str:
    text = text.replace("\ufeff", "").replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return unicodedata.normalize("NFC", re.sub(_NO_CHARACTERS, "", text).replace("\u00a0", " "))


def read_stream(stream: BinaryIO, name: str, limit: int) -> str:
    data = stream.read(limit + 1)
    if len(data) > limit:
        raise LakatosError(f"{name} is too large: the limit is {limit // 1000:,} kB.")
    return decode(data, name)


def read(path: Path, limit: int = DOCUMENT_LIMIT) -> str:
    try:
        with path.open("rb") as stream:
            return read_stream(stream, str(path), limit)
    except FileNotFoundError:
        raise LakatosError(f"{path}: no such file.") from None
    except IsADirectoryError:
        raise LakatosError(f"{path} is a folder. Name a file.") from None
    except OSError as error:
        raise LakatosError(f"{path} cannot be read: {error.strerror}.") from None


def write(path: Path, text: str | bytes) -> None:
    """Replace the file in one step, so that a reader or a crash never sees half of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.part")
    draft.unlink(missing_ok=True)  # in a folder from elsewhere it may be a link
    with draft.open("xb") as stream:
        stream.write(text.encode() if isinstance(text, str) else text)
    draft.replace(path)
