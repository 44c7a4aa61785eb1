"""The papers that a user names: files, folders, arXiv ids and addresses, and arXiv categories."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from lakatos.coroutines import wait_for
from lakatos.errors import LakatosError
from lakatos.events import Notice, Observer
from lakatos.papers import file_types
from lakatos.papers.literature import Library
from lakatos.papers.literature.identifiers import arxiv_id_of, category_of, is_like_a_category
from lakatos.papers.paper import Paper
from lakatos.papers.paper_files import Unreadable, read_all


@dataclass
class Gatherer:
    library: Library
    scratch: Path  # for the PDFs inside archives
    observer: Observer
    since: date | None = None
    limit: int | None = None  # of papers from one category

    def papers(self, sources: Sequence[str | Path]) -> Iterator[Paper | Unreadable]:
        """A paper that is named twice comes once."""
        self._check(list(map(str, sources)))
        seen: set[int] = set()
        for source in map(str, sources):
            for found in self._of(source):
                if isinstance(found, Unreadable) or hash(found.text) not in seen:
                    yield found
                seen |= {hash(found.text)} if isinstance(found, Paper) else set()

    def _check(self, sources: list[str]) -> None:
        for source in sources:
            file_types.refuse_a_list(Path(source))
        named = [each for each in sources if not (os.path.exists(Path(each)) or arxiv_id_of(each))]  # noqa: PTH110
        if unknown := [each for each in named if is_like_a_category(each) and not category_of(each)]:
            raise LakatosError(f"{unknown[0]} is no file and no known arXiv category, such as math.CO or hep-th.")
        listings = list(filter(category_of, named))
        if listings and self.since is None:
            raise LakatosError(f"{listings[0]} is an arXiv category. Say from when: --since 2026-01-31.")
        if not listings and (self.since or self.limit is not None):
            raise LakatosError("--since and --limit are for an arXiv category, such as math.CO, and none is named.")

    def _of(self, source: str) -> Iterator[Paper | Unreadable]:
        exists = os.path.exists(Path(source))  # noqa: PTH110 (never raises)
        try:
            if not exists and (arxiv_id := arxiv_id_of(source)):
                yield from self._download(arxiv_id)
            elif not exists and category_of(source) and self.since:
                records = wait_for(self.library.listing(source, self.since, self.limit))
                self.observer(Notice(f"{source} has {len(records)} papers since {self.since}."))
                for record in records:
                    yield from self._of(f"arXiv:{record.arxiv_id}")
            elif "://" in source:
                raise LakatosError(f"{source} is not on arXiv. Download the paper, and name its file.")
            else:
                yield from read_all(Path(source).expanduser(), self.scratch)
        except LakatosError as error:
            yield Unreadable(source, str(error))

    def _download(self, arxiv_id: str) -> Iterator[Paper | Unreadable]:
        name = f"arXiv:{arxiv_id}"
        self.observer(Notice(f"Fetching {name}."))
        file = wait_for(self.library.download(arxiv_id))
        for found in read_all(file, self.scratch):
            shown = found.name.replace(str(file), name)
            if isinstance(found, Unreadable):
                yield Unreadable(shown, found.reason.replace(str(file), name))
            else:
                yield replace(found, name=shown)
