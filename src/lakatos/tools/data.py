"""The user's own files, as a run's scripts get them."""

import asyncio
import hashlib
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from pydantic import BaseModel, ConfigDict, Field, field_validator

from lakatos.plurals import counted, listed
from lakatos.tools.sandbox import INPUTS

FOLDER = "data"  # beside the script
IN_THE_SANDBOX = f"{INPUTS}/{FOLDER}"
MOST_FILES = 50
MOST_BYTES = 50_000_000  # in all, since each script gets a fresh copy
LONGEST_NAME = 100  # bytes
# A name stands as it is in prompts, in paths and between the quotes of a script.
_NAME = re.compile(r"\w[\w .,+=()-]*(?<![ .])")


def is_name(name: str) -> bool:
    return bool(_NAME.fullmatch(name)) and len(name.encode()) <= LONGEST_NAME


class DataFile(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    size: int = Field(ge=0, le=MOST_BYTES)
    sha256: str = Field(pattern=r"^[0-9a-f]{64}$")

    @classmethod
    def of(cls, name: str, content: bytes) -> "DataFile":
        return cls(name=name, size=len(content), sha256=hashlib.sha256(content).hexdigest())

    @field_validator("name")
    @classmethod
    def _plain(cls, name: str) -> str:
        if not is_name(name):
            raise ValueError("that cannot name a data file")
        return name

    def __str__(self) -> str:
        return f"{self.name} ({counted(self.size, 'byte')}, SHA-256 {self.sha256[:16]})"


def in_words(files: Iterable[DataFile]) -> str:
    return listed(map(str, files))


def digest_of(files: Iterable[DataFile]) -> str:
    """It names the files with their contents, in any order. It is empty if there are none."""
    lines = "".join(sorted(f"{each.sha256} {each.name}\n" for each in files))
    return lines and hashlib.sha256(lines.encode()).hexdigest()[:32]


class Data(Mapping[str, bytes]):
    """By the names that `run_script` takes as `files`. A file is read each time that it is asked for."""

    def __init__(self, files: Sequence[DataFile] = (), read: Callable[[DataFile], bytes] = lambda _: b"") -> None:
        self._files, self._read = {f"{FOLDER}/{each.name}": each for each in files}, read
        self.digest = digest_of(files)

    def __getitem__(self, path: str) -> bytes:
        return self._read(self._files[path])

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)

    async def contents(self) -> dict[str, bytes]:
        """Read in a thread, since the files may be large."""
        return await asyncio.to_thread(lambda: dict(self)) if self else {}

    @property
    def offer(self) -> str:
        """What a model that can run scripts is told. It is empty if there are no files."""
        named = ", ".join(f'"{each.name}" ({counted(each.size, "byte")})' for each in self._files.values())
        return named and (
            f"The researcher gave these data files, which every script can read and none can change: {named}. "
            f'In Python open one as `pathlib.Path(__file__).parent / "{FOLDER}" / NAME`, and in any other language as '
            f"`{IN_THE_SANDBOX}/NAME`. They are there too when a script is run again alone."
        )
