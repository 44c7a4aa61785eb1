"""The one place where a person's text file becomes a string."""

import codecs
import re
import unicodedata
from pathlib import Path
from typing import BinaryIO

from lakatos.errors import LakatosError

DOCUMENT_LIMIT = 4_000_000

# UTF-32 comes first because its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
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
_TEX_ENCODING = re.compile(rb"^[^%\n]*\\usepackage\s*\[(latin[2-9]|cp125\d|koi8-r|applemac)\]\s*\{inputenc\}", re.M)
_CONTROL = re.compile("[\x00-\x08\x0e-\x1a\x1c-\x1f]")


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    stray = error.object[error.start : error.end]
    return "".join(bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in stray), error.end


codecs.register_error("lakatos-windows-1252", _as_windows_1252)


def _wide_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    # Unmarked UTF-16 shows in its spaces, digits and Latin letters: their zero bytes fall on one side.
    even, odd = data[0::2].count(0), data[1::2].count(0)
    if len(data) % 2 == 0 and max(even, odd) > len(data) / 20 + 10 * min(even, odd):
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def _characters(data: bytes) -> str:
    if wide := _wide_encoding(data):
        return data.decode(wide)
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError:
        if declared := _TEX_ENCODING.search(data):
            return data.decode(declared[1].decode().replace("applemac", "mac-roman").replace("latin9", "iso8859-15"))
        # Byte by byte, so that a UTF-8 file with a line pasted from an old editor reads right too.
        return data.decode("utf-8", "lakatos-windows-1252")


def decode(data: bytes, name: str) -> str:
    """Text with Unix line ends and composed accents, however it was saved."""
    for signature, kind in _NOT_TEXT.items():
        if data.startswith(signature):
            raise LakatosError(f"{name} is {kind}, not plain text. Save it as Markdown, LaTeX or plain text.")
    try:
        text = _characters(data).rstrip("\x1a")
    except (UnicodeDecodeError, LookupError):
        text = "\x00"
    if _CONTROL.search(text):
        raise LakatosError(f"{name} is a binary or damaged file, not text. Save it as UTF-8 text.")
    return tidy(text)


def tidy(text: str) -> str:
    text = text.replace("\ufeff", "").replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return unicodedata.normalize("NFC", text)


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
    draft.write_bytes(text.encode() if isinstance(text, str) else text)
    draft.replace(path)
