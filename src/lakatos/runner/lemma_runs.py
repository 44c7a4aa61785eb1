"""A person's lemma for a run. It is checked in a small run of its own, so it can be added while that one works."""

import getpass
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Unpack

from lakatos import flow
from lakatos.claims import lemmas
from lakatos.errors import LakatosError
from lakatos.events import Observer, ignore
from lakatos.flow.source import LIBRARY
from lakatos.models.almanac import family_of
from lakatos.papers import lemma as lemma_files
from lakatos.papers.problem import Problem
from lakatos.runner import side_runs
from lakatos.runner.single_run import start_run
from lakatos.runs import data_files, transcripts
from lakatos.runs.home import Home
from lakatos.runs.new_run import Start
from lakatos.runs.option_layers import Options
from lakatos.runs.plans import Plan
from lakatos.runs.preparation import plan_of
from lakatos.runs.report import Report
from lakatos.runs.stored_setup import Settings
from lakatos.settings.keywords import LemmaKeywords
from lakatos.store import claim_records

_SETTING = "This is a lemma towards the following problem. It may use that notation, and need not solve the problem."
_SHOWN = 600  # characters of the statement, in the forecast


def add_lemma(
    home: Home,
    run: str,
    file: str | Path | None = None,
    *,
    text: str | None = None,
    on_event: Observer = ignore,
    **options: Unpack[LemmaKeywords],
) -> Report:
    """Send a statement and its proof up the ladder. While it is promoted, the provers of `run` may cite it.

    The report is of the lemma's own run. Its `outputs` have the handle as `lemma`, the `label`, and `offered`.
    """
    start, given, source = _prepared(home, run, file, text, options)
    return start_run(home, start, given, on_event, source)


def plan_lemma(
    home: Home, run: str, file: str | Path | None = None, *, text: str | None = None, **options: Unpack[LemmaKeywords]
) -> Plan:
    return plan_of(home, *_prepared(home, run, file, text, options))


def _prepared(
    home: Home, run: str, file: str | Path | None, text: str | None, options: Mapping[str, Any]
) -> tuple[Start, dict[str, Any], flow.Source]:
    found = home.find(run)
    home.require_trust(found)
    if home.report(found.id).kind not in ("search", "check"):
        raise LakatosError(f"{found.id} seeks no proof and checks none. Add the lemma to the run on its problem.")
    lemma = lemma_files.read(file, text)
    with home.database.read() as conn:
        settings, case = Settings.of(conn, found), claim_records.load(conn, found.id)
        data = data_files.of_run(conn, found)
    transcripts.require_done(found.id, settings)
    lemmas.require_room(case, lemma)
    # With a problem of its own it has a book of its own. It answers for the findings against its earlier proofs, and
    # neither it nor the run answers for the other's.
    problem = f"{lemma.statement}\n\n{_SETTING}\n\n{settings.inputs['problem']}"
    read = (
        f"The statement is read as: {' '.join(lemma.statement.split())[:_SHOWN]}{'…' * (len(lemma.statement) > _SHOWN)}"
    )
    about = Problem(problem, f"{lemma.title}, for {found.id}", "lemma")
    cited = lemmas.cited_by(case, lemma, data.digest)
    start = Start(about, {"proofs.md": lemma.text}, premises=cited, warnings=(read,), data=data)
    asked = side_runs.checkers_of(settings).under(Options.of(options))
    named = [home.words(each, "An author") for each in home.configured().under(asked).author or ()]
    written_by = " and ".join(" ".join(each.removeprefix("person:").split()) for each in named) or getpass.getuser()
    own = {
        "inputs": {"for_run": found.id, "written_by": written_by, **start.to_check},
        "author": [each for name in named for each in _as_authors(name)] or None,
        "verify": True,
        "literature": False,
    }
    return start, asked.under(Options.of(own)).stated(), flow.Source("@lemma/lemma.yaml", library=LIBRARY)


def _as_authors(name: str) -> list[str]:
    """A bare name may be a person or a model that is not known. No check by either is then taken as independent."""
    is_a_model = family_of(name) and any(map(str.isdigit, name))
    return [name] if ":" in name or is_a_model else [f"person:{name}", name]
