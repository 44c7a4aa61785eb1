"""A titled part of a run's report."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from lakatos.errors import LakatosError

RECORD = "section"
LONGEST_TITLE = 80
LONGEST_TEXT = 20_000
MOST = 20


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    is_quoted: bool = False  # a block wrote it, so it is set apart from what Lakatos says of the run

    @property
    def heading(self) -> str:
        return f"From the workflow, unchecked: {self.title}" if self.is_quoted else self.title


def as_record(title: str, text: str) -> dict[str, str]:
    """A model may have written either, so too long a one is cut and does not fail the run."""
    if not (isinstance(title, str) and isinstance(text, str) and title.strip()):
        raise LakatosError("A section needs a title and a text, both strings.")
    return {"title": _cut(" ".join(title.split()), LONGEST_TITLE), "text": _cut(text.rstrip(), LONGEST_TEXT)}


def from_records(records: Iterable[Mapping[str, Any]]) -> list[Section]:
    """The newest text under each title. A block may have put anything on record."""
    newest = {}
    for data in records:
        try:
            kept = as_record(data["title"], data["text"])
        except (KeyError, LakatosError):
            continue
        newest[kept["title"]] = kept["text"]
    return [Section(title, text, is_quoted=True) for title, text in newest.items() if text][-MOST:]


def _cut(text: str, longest: int) -> str:
    return text if len(text) <= longest else f"{text[: longest - 6]} [cut]"
