"""Long lists, a page at a time."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Query

PageNumber = Annotated[int, Query(alias="page", ge=1, le=1_000_000)]


@dataclass(frozen=True)
class Paging:
    number: int
    size: int
    total: int

    @property
    def start(self) -> int:
        return (self.number - 1) * self.size

    @property
    def end(self) -> int:
        return min(self.total, self.start + self.size)


def has_words(search: str, *texts: object) -> bool:
    if not search:
        return True
    whole = " ".join(map(str, texts)).casefold()
    return all(word in whole for word in search.casefold().split())
