"""Looking runs up, with their calls, documents and files."""

import re
import sys
from dataclasses import dataclass
from pathlib import Path

import sqlalchemy as sa

from lakatos.errors import LakatosError, suggest
from lakatos.flow.source import Source
from lakatos.runs import folders, report
from lakatos.runs.call_views import Exchange, exchange_of
from lakatos.runs.home import Home
from lakatos.runs.report import Report
from lakatos.settings.outlines import Outline
from lakatos.store import calls, campaign_items, documents, runs, texts
from lakatos.store.claim_records import Case
from lakatos.store.folder import can_write_in
from lakatos.trust.facts import fingerprint

_ROUND = re.compile(r"\[(\d+)\]")


@dataclass(frozen=True)
class Version:
    number: int
    origin: str  # the node that wrote it, "researcher" or "lakatos"
    round: int | None
    created_at: float


def all_runs(home: Home) -> list[Report]:
    """Oldest first, without those of campaigns: see `campaign_items`."""
    return find_runs(home, limit=sys.maxsize)[0][::-1]


def find_runs(home: Home, search: str = "", *, skip: int = 0, limit: int = 20) -> tuple[list[Report], int]:
    """Some of `runs()`, newest first, and how many have all these words in their id or title."""
    if not home.exists:
        return [], 0
    with home.database.read() as conn:
        found = campaign_items.other_runs(conn)[::-1]
        if words := search.split():
            matching = runs.with_words(conn, words[:10])
            found = [run for run in found if run in matching]
        shown = [report.build(conn, runs.get(conn, run), home.folder(run)) for run in found[skip : skip + limit]]
    return shown, len(found)


def run_outline(home: Home, run: str) -> Outline:
    """The description and options of the run's own copy of its workflow."""
    found = home.find_own(run)
    with home.database.read() as conn:
        source = Source.from_json(texts.get(conn, found.definition))
    return Outline.parse(source.read(source.entry))


def exchange(home: Home, run: str, number: int) -> Exchange:
    found = home.find(run)
    with home.database.read() as conn:
        call = calls.get(conn, found.id, number) if 0 < number < 2**31 else None
        if call is None:
            raise LakatosError(f"Run {found.id} has no call {number}. `lakatos show {found.id}` lists its calls.")
        return exchange_of(conn, call, found.is_live)


def document(home: Home, run: str, name: str, version: int | None = None) -> str:
    found = home.find(run)
    with home.database.read() as conn:
        versions = documents.history(conn, found.id, name)
        if not versions:
            views = folders.render_pages(conn, found, home.folder(found.id))
            if name in views and version is None:
                return views[name]
            known = [*documents.latest(conn, found.id), *(views if version is None else ())]
            what = f"versions of {name!r}" if version else repr(name)
            raise LakatosError(f"Run {found.id} has no {what}; {suggest(name, known)}")
        if version is not None and not 1 <= version <= len(versions):
            raise LakatosError(f"{name} has versions 1 to {len(versions)}.")
        return texts.get(conn, versions[version - 1 if version else -1].text)


def submitted_text(conn: sa.Connection, case: Case) -> str:
    """proofs.md as it went up the ladder. A later version may define its macros otherwise."""
    versions = (texts.get(conn, each.text) for each in reversed(documents.history(conn, case.run, "proofs.md")))
    sent = case.submission
    return next((text for text in versions if fingerprint(text) == sent.text), "") if sent else ""


def versions(home: Home, run: str, name: str) -> list[Version]:
    found = home.find(run)
    with home.database.read() as conn:
        history = documents.history(conn, found.id, name)
    rounds = (_ROUND.search(each.author) for each in history)
    return [
        Version(each.version, each.author, int(turn[1]) if turn else None, each.created_at)
        for each, turn in zip(history, rounds, strict=True)
    ]


def run_file(home: Home, run: str, name: str) -> Path:
    """A file at the top of a run's folder, such as a note or answer.pdf. A link is not followed."""
    folder = home.folder(home.find(run).id)
    for each in (export_folder(home, run), folder) if re.fullmatch(r"\w[\w.-]{0,200}", name) else ():
        if (file := each / name).is_file() and not file.is_symlink():
            return file
    raise LakatosError(f"Run {folder.name} has no file {name[:200]!r}.")


def export_folder(home: Home, run: str) -> Path:
    """The run's folder or, if that cannot be written, one that lasts as long as this object."""
    folder = home.folder(home.find(run).id)
    return folder if can_write_in(folder) else Path(home.scratch.name, folder.name)
