"""Reviewing a campaign's results, and the report on what it has yielded."""

import contextlib
from typing import Literal

from lakatos.campaign import review_queue, status, yield_table
from lakatos.campaign.review_queue import Result
from lakatos.claims.api import endorse, object_to, person_named, retract
from lakatos.errors import LakatosError
from lakatos.runs import folders
from lakatos.runs.home import Home
from lakatos.store import folder


def waiting_results(
    home: Home, campaign: str | None = None, *, limit: int | None = 20, everything: bool = False
) -> list[Result]:
    """The results that wait for a person, the most deserving first."""
    return review_page(home, campaign, limit=limit, everything=everything)[0]


def review_page(
    home: Home, campaign: str | None = None, *, skip: int = 0, limit: int | None = 20, everything: bool = False
) -> tuple[list[Result], int]:
    """A stretch of the queue, and its whole length."""
    if not home.exists:
        return [], 0
    end = None if limit is None else max(0, skip + limit)
    with home.database.read() as conn:
        ranked = review_queue.ranked(conn, campaign, end, everything=everything)
        return [review_queue.as_it_stands(conn, each) for each in ranked[skip:end]], len(ranked)


def review_neighbours(home: Home, number: int) -> tuple[int | None, int | None]:
    """The waiting results before and after this one in its campaign, whether or not it still waits."""
    with home.database.read() as conn:
        ranked = review_queue.ranked(conn, review_queue.one(conn, number).campaign, None, everything=True)
    waiting = [each.number for each in ranked if each.number == number or review_queue.is_queued(each)]
    place = waiting.index(number)
    return waiting[place - 1] if place else None, next(iter(waiting[place + 1 :]), None)


def result_of(home: Home, number: int) -> Result:
    if not home.exists:
        raise LakatosError(f"There is no campaign in {home.path}. Name the workspace with --workspace.")
    with home.database.read() as conn:
        return review_queue.one(conn, number)


def rule(
    home: Home,
    number: int,
    by: str,
    *,
    correctness: str | None = None,
    fidelity: str | None = None,
    novelty: str | None = None,
    authors: str | None = None,
    note: str = "",
    overrule: bool = False,
) -> Result:
    """`correctness` is "correct", or "incorrect", which retracts the note for good. `fidelity` is "full", "partial"
    or "misread", `novelty` is "new" or "known", and `authors` is "confirmed" or "not confirmed"."""
    answers = {"correctness": correctness, "fidelity": fidelity, "novelty": novelty, "authors": authors}
    result, given = result_of(home, number), {name: each for name, each in answers.items() if each is not None}
    review_queue.require_answers(given)
    if result.claim is None:
        raise LakatosError(f"Result {number} has no note to rule on. `lakatos show {result.run}` has its run.")
    person, note = person_named(home, by), note and home.words(note, "A note")
    if correctness == "correct":
        endorse(home, result.assessment, result.claim, person.name, note=note, overrule=overrule)
    elif correctness == "incorrect":
        why = note or "Ruled incorrect in review."
        retract(home, result.assessment, result.claim, why, person.name)
        if result.original:
            said = f"The note made from this result was ruled incorrect: {why}"
            object_to(home, result.run, result.original, said, person.name)
    with home.database.write() as conn:
        review_queue.record(conn, result, given, person, note)
    folders.refresh_pages(home.database, result.assessment, home.path)
    write_report(home, result.campaign)
    return result_of(home, number)


def yield_rows(home: Home, campaign: str | None = None) -> list[yield_table.Row]:
    with home.reading() as conn:
        return yield_table.rows_of(conn, campaign, review_queue.results(conn, campaign)) if conn else []


def yield_report(home: Home, campaign: str | None = None, form: Literal["md", "csv"] = "md") -> str:
    return (yield_table.as_csv if form == "csv" else yield_table.as_markdown)(yield_rows(home, campaign))


def write_report(home: Home, name: str) -> None:
    rows, place = yield_rows(home, name), status.folder_of(home.path, name)
    with contextlib.suppress(OSError):  # `review --report` prints the same
        folder.write_view(place / "report.md", yield_table.as_markdown(rows))
