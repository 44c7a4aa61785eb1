"""Unpacking an archive within limits. Only plain files come out, and only into the given folder."""

import bz2
import gzip
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any

from lakatos.errors import LakatosError

UNPACKED_LIMIT = 300_000_000
MOST_MEMBERS = 10_000
DEEPEST_ARCHIVE = 3

_COMPRESSED: dict[bytes, Callable[[Path], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh91AY": bz2.open,
    b"\xfd7zXZ\x00": lzma.open,
}
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, ValueError)


def is_archive(head: bytes) -> bool:
    return head.startswith((*_COMPRESSED, *_ZIP)) or _is_tar(head)


def _is_tar(head: bytes) -> bool:
    return head[257:263] in (b"ustar\x00", b"ustar ")


@dataclass
class Unpacker:
    """An archive and those inside it, which share its limits."""

    name: str
    size: int = 0
    members: int = 0

    def unpack(self, archive: Path, name: str, folder: Path) -> tuple[Path, list[str]]:
        """The folder, or the one file that was compressed, and a sentence for each member that is left out."""
        try:
            with archive.open("rb") as stream:
                head = stream.read(512)
            if head.startswith(_ZIP):
                return folder, self._unzip(archive, name, folder)
            opener = next((opener for mark, opener in _COMPRESSED.items() if head.startswith(mark)), None)
            if opener is None:
                return folder, self._untar(archive, folder)
            # Whole, before tarfile sees it, so that headers count against the limit too.
            plain = folder / (re.sub(r"(?i)(?:\.tar)?(?:\.(?:t?gz|bz2|xz))?$", "", archive.name) or "paper")
            with opener(archive) as stream:
                is_tar = _is_tar(stream.read(512))
                stream.seek(0)
                self._copy(stream, folder / "packed" if is_tar else plain)
            if not is_tar:
                return plain, []
            self.size -= (folder / "packed").stat().st_size
            return folder / "files", self._untar(folder / "packed", folder / "files")
        except (*_DAMAGE, NotImplementedError) as error:
            cause = error.strerror if isinstance(error, OSError) and error.strerror else error
            raise LakatosError(f"{name} is an archive that is damaged or cut short ({cause}).") from None

    def _untar(self, archive: Path, folder: Path) -> list[str]:
        folder.mkdir(exist_ok=True)
        left_out: list[str] = []
        with tarfile.open(archive, "r:", errors="replace") as tar:
            for member in tar:
                self._count(1, member.size)
                target = None if member.isdir() else _target(folder, member.name, member.isfile(), left_out)
                if target and (stream := tar.extractfile(member)):
                    self._copy(stream, target)
        return left_out

    def _unzip(self, archive: Path, name: str, folder: Path) -> list[str]:
        left_out: list[str] = []
        with zipfile.ZipFile(archive) as zipped:
            members = [member for member in zipped.infolist() if not member.is_dir()]
            if {"word/document.xml", "content.xml", "[Content_Types].xml"} & set(zipped.namelist()):
                raise LakatosError(f"{name} is a Word or other office document. Save it as a PDF.")
            if any(member.flag_bits & 1 for member in members):
                raise LakatosError(f"{name} is an encrypted archive. Unpack it with its password first.")
            self._count(len(members), sum(member.file_size for member in members))
            for member in members:
                is_link = member.external_attr >> 28 == 0o12
                if target := _target(folder, member.filename, not is_link, left_out):
                    with zipped.open(member) as stream:
                        self._copy(stream, target)
        return left_out

    def _count(self, members: int, coming: int) -> None:
        self.members += members
        if self.members > MOST_MEMBERS:
            raise LakatosError(f"{self.name} holds too many files: the limit is {MOST_MEMBERS:,}.")
        if self.size + coming > UNPACKED_LIMIT:
            raise LakatosError(f"{self.name} is too large unpacked: the limit is {UNPACKED_LIMIT // 10**6} MB.")

    def _copy(self, stream: IO[bytes], target: Path) -> None:
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("wb") as file:
            while block := stream.read(1 << 20):
                self._count(0, len(block))
                self.size += file.write(block)


def _target(folder: Path, member: str, is_plain: bool, left_out: list[str]) -> Path | None:
    path = PurePosixPath(member.replace("\\", "/"))
    if not path.parts or path.is_absolute() or ".." in path.parts or re.match(r"[A-Za-z]:", member):
        left_out.append(f"The archive's {member} is left out: it would land outside the archive's folder.")
    elif not is_plain:
        left_out.append(f"The archive's {member} is left out: it is a link or a device, not a file.")
    elif len(path.parts) > 30:
        left_out.append(f"The archive's {path.name} is left out: it is more than 30 folders deep.")
    else:
        return folder / path
    return None
