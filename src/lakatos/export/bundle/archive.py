"""A zip file whose every member is listed with its hash. Nothing in it is ever unpacked by its own name."""

import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pydantic_core

from lakatos.errors import LakatosError

FORMAT = 2
MANIFEST = "manifest.json"
VIEW = "index.html"
LARGEST_BUNDLE = 400_000_000  # packed or unpacked
LARGEST_FILE = 50_000_000
MOST_FILES = 50_000
DEEPEST = 20
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError)


class Refused(LakatosError):
    """The message goes on from "FILE is refused: "."""


def as_json(value: Any) -> bytes:
    return json.dumps(value, ensure_ascii=False, indent=1).encode(errors="replace") + b"\n"


def from_json(name: str, data: bytes) -> Any:
    try:
        value = pydantic_core.from_json(data, allow_inf_nan=False)
    except ValueError as error:
        raise Refused(f"{name} is not JSON, or is nested more than {DEEPEST} deep ({error})") from None
    level = [value]
    for _ in range(DEEPEST):
        holders = (each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list))
        level = [inner for each in holders for inner in each]
    if level:
        raise Refused(f"{name} is nested more than {DEEPEST} deep")
    return value


def digest(files: Mapping[str, bytes]) -> str:
    """It names the contents. The view is made from them, and so is no part of it."""
    return _hash(as_json({name: _hash(files[name]) for name in sorted(files) if name != VIEW}))


def pack(files: Mapping[str, bytes]) -> bytes:
    manifest = as_json({"lakatos_bundle": FORMAT, "sha256": {name: _hash(data) for name, data in files.items()}})
    members = {MANIFEST: manifest, **files}
    _check_sizes([(name, len(data)) for name, data in members.items()])
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in members.items():
            member = zipfile.ZipInfo(name)  # with no date, so that the same run gives the same file
            member.external_attr = 0o100644 << 16
            archive.writestr(member, data, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def unpack(file: Path) -> tuple[dict[str, bytes], int]:
    """The members, each of which has the hash that the manifest gives, and the format."""
    try:
        if not file.is_file():
            raise Refused("it is not a file" if file.exists() else "there is no such file")
        _check_sizes([], file.stat().st_size)
        with zipfile.ZipFile(file) as archive:
            files = _members(archive)
    except _DAMAGE as error:
        raise Refused(f"it is damaged, or is no bundle ({error})") from None
    except OSError as error:
        raise Refused(f"it cannot be read ({error.strerror or error})") from None
    manifest = from_json(MANIFEST, files.pop(MANIFEST, b"null"))
    if not (isinstance(manifest, dict) and "lakatos_bundle" in manifest):
        raise Refused(f"it has no {MANIFEST} of Lakatos's. Make a bundle with `lakatos export ID --format bundle`")
    if manifest["lakatos_bundle"] not in (1, FORMAT) or not isinstance(listed := manifest.get("sha256"), dict):
        raise Refused("its format is not one that this version of Lakatos knows. Upgrade to open it")
    for name in sorted(files.keys() | listed.keys()):
        if name not in files or name not in listed:
            raise Refused(f"{name} was {'removed' if name in listed else 'added'} after the bundle was made")
        if _hash(files[name]) != listed[name]:
            raise Refused(f"{name} does not match its hash, so it was altered after the bundle was made")
    return files, manifest["lakatos_bundle"]


def _members(archive: zipfile.ZipFile) -> dict[str, bytes]:
    members = [each for each in archive.infolist() if not each.filename.endswith("/")]
    _check_sizes([(each.filename, each.file_size) for each in members])
    if len({each.filename for each in members}) < len(members):
        raise Refused("two of its files have one name")
    if any(each.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for each in members):
        raise Refused("it is compressed in another way than Lakatos's")  # only these are inflated bit by bit
    files = {}
    for each in members:
        with archive.open(each) as stream:
            files[each.filename] = stream.read(each.file_size + 1)
    return files


def _check_sizes(sizes: list[tuple[str, int]], packed: int = 0) -> None:
    if len(sizes) > MOST_FILES:
        raise Refused(f"it has more than {MOST_FILES:,} files")
    if max(packed, sum(size for _, size in sizes)) > LARGEST_BUNDLE:
        raise Refused(f"it holds more than {LARGEST_BUNDLE // 10**6} MB")
    for name, size in sizes:
        if size > LARGEST_FILE:
            raise Refused(f"{name} is larger than {LARGEST_FILE // 10**6} MB")


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
