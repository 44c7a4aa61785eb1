"""A person's question about a run or about one of its claims: one call, kept as a small run of its own."""

import contextlib
import difflib
import re
from collections.abc import Mapping
from typing import Any, Unpack

from lakatos import flow, strategies
from lakatos.claims import digest
from lakatos.claims.lemmas import lemmas_of
from lakatos.errors import LakatosError
from lakatos.events import Observer, ignore
from lakatos.flow.source import LIBRARY
from lakatos.papers.problem import Problem
from lakatos.runner import side_runs
from lakatos.runner.single_run import start_run
from lakatos.runs.data_files import GivenData
from lakatos.runs.home import Home
from lakatos.runs.new_run import Start
from lakatos.runs.option_layers import Options
from lakatos.runs.plans import Plan
from lakatos.runs.preparation import plan_of
from lakatos.runs.report import Report
from lakatos.runs.stored_setup import Settings
from lakatos.settings.keywords import AskKeywords
from lakatos.store import claim_records, documents, texts
from lakatos.store.claim_records import Case

_NAME = re.compile(
    r"(?i)\W*(?:[CE][- ]?[0-9a-f]+|[CE]-\w*|[0-9a-f]{3,}|[!->@-~]+|[a-z]+\.? [a-z]?[\d.]+[a-z]?"
    r"|(?:main )?(?:lemma|theorem|proposition|corollary|claim|result)(?: [\w.]{1,4})?(?: \(.*\))?)(?<!\?)[^\w?]*"
    r"|C-[0-9a-f]*\W*"
)
_LONGEST_PROBLEM = 6_000  # bytes. A longer one is only in the digest, where it can be cut to fit any model


def ask(
    home: Home,
    run: str,
    claim: str | None = None,
    question: str | None = None,
    *,
    on_event: Observer = ignore,
    **options: Unpack[AskKeywords],
) -> Report:
    """`ask(run, question)` or `ask(run, claim, question)`. The answer is in `outputs`, and changes no label."""
    start, given, source = _prepared(home, run, claim, question, options)
    return start_run(home, start, given, on_event, source)


def plan_ask(
    home: Home, run: str, claim: str | None = None, question: str | None = None, **options: Unpack[AskKeywords]
) -> Plan:
    return plan_of(home, *_prepared(home, run, claim, question, options))


def _prepared(
    home: Home, run: str, claim: str | None, question: str | None, options: Mapping[str, Any]
) -> tuple[Start, dict[str, Any], flow.Source | None]:
    found = home.find(run)
    if question is None:
        with home.database.read() as conn:
            _require_a_question(claim_records.load(conn, found.id), " ".join((claim or "").split()))
        claim, question = None, claim
    question = home.words(question or "", "A question")
    title = " ".join(question.split())[:50]
    if claim is not None:
        given = {**options, "strategy": strategies.ASK, "inputs": {"question": question}}
        return *side_runs.about_a_claim(home, found.id, claim, title, "question", given), None
    home.require_trust(found)
    with home.database.read() as conn:
        settings, latest = Settings.of(conn, found), documents.latest(conn, found.id, digest.DOCUMENTS)
        written = {name: texts.get(conn, each.text) for name, each in latest.items()}
    topics = digest.of_run(home.report(found.id), lemmas_of(home, found.id), written)
    inputs = {"question": question, "digest": [each.model_dump() for each in topics]}
    asked = side_runs.inherited(settings, side_runs.own_model(settings)).under(
        Options.of({**options, "inputs": inputs})
    )
    problem = settings.inputs["problem"]
    about = Problem(problem * (len(problem.encode()) <= _LONGEST_PROBLEM), f"About {found.id}: {title}", "question")
    size = len(question.encode()) + sum(entry.size for topic in topics for entry in topic.entries)
    start = Start(about, {}, found.book, usual_size=size, data=GivenData(settings.data))
    return start, asked.stated(), flow.Source("@verify/ask_run.yaml", library=LIBRARY)


def _require_a_question(case: Case, words: str) -> None:
    """What names a claim, or nearly does, is one whose question was forgotten."""
    titles = [entry.claim.title.casefold() for entry in case.book.entries.values()]
    is_a_name = bool(
        not words or _NAME.fullmatch(words) or difflib.get_close_matches(words.casefold(), titles, 1, 0.85)
    )
    with contextlib.suppress(LakatosError):
        is_a_name = is_a_name or bool(case.find(words))
    if is_a_name:
        said = (
            f"{words[:80]!r} reads as a claim's name. If it is the question, end it with a question mark."
            if words
            else "The question is missing."
        )
        raise LakatosError(
            f'{said} Nothing was sent. Use `lakatos ask {case.run} "QUESTION"`, or `lakatos ask {case.run} CLAIM '
            '"QUESTION"`.'
        )
