"""Polishing a run's note, as a small run of its own in the same book."""

from collections.abc import Mapping
from typing import Any, Unpack

from lakatos import strategies
from lakatos.errors import LakatosError
from lakatos.events import Observer, ignore
from lakatos.papers.problem import Problem
from lakatos.runner import side_runs
from lakatos.runner.single_run import start_run
from lakatos.runs import data_files
from lakatos.runs.home import Home
from lakatos.runs.new_run import Start
from lakatos.runs.option_layers import Options
from lakatos.runs.plans import Plan
from lakatos.runs.preparation import plan_of
from lakatos.runs.report import Report, build
from lakatos.runs.stored_setup import Settings
from lakatos.settings.keywords import PolishKeywords
from lakatos.store import journal


def polish(home: Home, run: str, *, on_event: Observer = ignore, **options: Unpack[PolishKeywords]) -> Report:
    """Have the note's title, abstract, idea and remarks written, and the whole read afresh. `export` then uses them.

    The report is of the polishing. Its `outputs` have the `title`, whether a proof is `rewritten`, and the `notices`
    of what was not mended or not used.
    """
    return start_run(home, *_prepared(home, run, options), on_event)


def plan_polish(home: Home, run: str, **options: Unpack[PolishKeywords]) -> Plan:
    return plan_of(home, *_prepared(home, run, options))


def _prepared(home: Home, run: str, options: Mapping[str, Any]) -> tuple[Start, dict[str, Any]]:
    from lakatos.export.paper import manuscript
    from lakatos.export.paper.material import Material

    found = home.find(run)
    home.require_trust(found)
    with home.database.read() as conn:
        material = Material(conn, found, build(conn, found, home.folder(found.id)), as_checked=True)
        case, settings, final = material.case, material.settings, material.final
        if final is None or case.standings[final].broken:
            lack = "no result that was put up for checking" if final is None else "a result that does not stand"
            raise LakatosError(f"{found.id} has {lack}. `lakatos export {found.id}` writes its note as it is.")
        note, computations = manuscript.of(material), journal.records_of(conn, found.id, "computation")
        data = data_files.of_run(conn, found)
    start = Start(
        Problem(settings.inputs["problem"], f"The note of {found.title}", "polish"),
        {},
        found.book,
        usual_size=len(note.model_dump_json().encode()),
        target=found.target,
        computations=tuple(computations),
        data=data,
        # Those who wrote the original have a part in its rewriting, and are no second opinion on it.
        authors=tuple(dict.fromkeys(each for claim in case.under(final) for each in case.claim(claim).authors)),
    )
    inputs = {"note_of": found.id, "note": note.model_dump(), "claims": min(2, len(note.results))}
    own = Options.of({"strategy": strategies.POLISH, "inputs": inputs, "verify": True, "literature": False})
    return start, _usual_models(settings).under(Options.of(options)).under(own).stated()


def _usual_models(settings: Settings) -> Options:
    """The run's own writes, and its checkers check. A checker that wrote would lose its independence."""
    checkers = side_runs.checkers_of(settings)
    writer = side_runs.own_model(settings)
    return checkers.under(Options.of({"roles": {"drafter": {"model": writer}} if writer else None}))
