"""What a run has asked a person, and the answers."""

from dataclasses import dataclass

import sqlalchemy as sa

from lakatos.errors import LakatosError
from lakatos.store import journal


@dataclass(frozen=True)
class Question:
    number: int
    path: str
    text: str
    choices: list[str]


def _asked(conn: sa.Connection, run: str) -> list[Question]:
    return [Question(**data) for data in journal.records_of(conn, run, "question")]


def _answers(conn: sa.Connection, run: str) -> dict[int, str]:
    return {data["number"]: data["text"] for data in journal.records_of(conn, run, "answer")}


def ask(conn: sa.Connection, run: str, path: str, text: str, choices: list[str]) -> str | None:
    """The answer, if there is one yet. The question is put only once."""
    asked = _asked(conn, run)
    if known := next((each for each in asked if (each.path, each.text) == (path, text)), None):
        return _answers(conn, run).get(known.number)
    journal.add_record(conn, run, "question", vars(Question(len(asked) + 1, path, text, choices)))
    return None


def unanswered(conn: sa.Connection, run: str) -> list[Question]:
    asked = _asked(conn, run)
    answers = _answers(conn, run) if asked else {}
    return [each for each in asked if each.number not in answers]


def answer(conn: sa.Connection, run: str, number: int | None, text: str) -> None:
    waiting = unanswered(conn, run)
    meant = [each for each in waiting if number in (None, each.number)]
    if len(meant) != 1:
        numbers = ", ".join(str(each.number) for each in waiting)
        raise LakatosError(f"Name one of the open questions: {numbers}." if waiting else f"{run} has no open question.")
    if choices := meant[0].choices:
        text = next((choice for choice in choices if choice.casefold() == text.casefold()), "")
        if not text:
            raise LakatosError(f"The answer is one of: {', '.join(choices)}.")
    journal.add_record(conn, run, "answer", {"number": meant[0].number, "text": text})
