"""From what a user asks to the plan of a new run. Nothing here spends or stores anything."""

import difflib
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from lakatos import flow, strategies
from lakatos.claims import premises
from lakatos.errors import LakatosError
from lakatos.events import Observer, ignore
from lakatos.flow.census import take_census
from lakatos.flow.inputs import GivenFile
from lakatos.runs import data_files, first_run, new_run, plans, tool_setup, transcripts
from lakatos.runs.home import Home
from lakatos.runs.model_assignment import seated_models, split_seat
from lakatos.runs.new_run import Start
from lakatos.runs.option_layers import Options
from lakatos.runs.plans import Plan
from lakatos.runs.sources import read_sources, with_context
from lakatos.runs.stored_setup import campaign_account
from lakatos.settings import outlines
from lakatos.settings.keywords import CheckKeywords, SolveKeywords
from lakatos.settings.outlines import Outline
from lakatos.store import accounts
from lakatos.strategies.construct.given import require_sound
from lakatos.strategies.origin import Origin
from lakatos.strategies.verify.scripts import relies_on_scripts
from lakatos.tools import data
from lakatos.tools.sandbox import Sandbox

_OF_ROUNDS = {"rounds", "provers", "promote_lemmas", "prover", "verifier", "summarizer", "condenser"}


def plan_solve(
    home: Home,
    problem: str | Path | None = None,
    *,
    text: str | None = None,
    notes: str | Path | None = None,
    proofs: str | Path | None = None,
    **options: Unpack[SolveKeywords],
) -> Plan:
    """The calls, cost range and budget of `solve` with the same arguments. It spends and stores nothing."""
    start = Start.read(problem, text, {"notes.md": notes, "proofs.md": proofs})
    return plan_of(home, *with_materials(home, start, options, ignore))


def plan_check(home: Home, problem: str | Path, proof: str | Path, **options: Unpack[CheckKeywords]) -> Plan:
    start = Start.with_proof(problem, proof)
    return plan_of(home, *with_materials(home, start, {**options, "strategy": "verify"}, ignore))


def with_materials(
    home: Home, start: Start, options: Mapping[str, Any], observer: Observer
) -> tuple[Start, dict[str, Any]]:
    """Take in the `data`, the `premises` and the `context` that the options name. It also returns the other options."""
    start, rest = with_data(home, start, options)
    named = rest.pop("premises", ())
    if names := [named] if isinstance(named, str) else named:
        home.find(names[0].partition("/")[0].strip())  # says so if there is no workspace
        with home.database.read() as conn:
            start = replace(start, premises=premises.choose(conn, names, start.data.digest))
    rest = with_context(home, rest.pop("context", ()), rest, observer)
    return start, rest | {"strategy": strategy_for(home.configured().under(Options.of(rest | {"source": None})))}


def with_data(home: Home, start: Start, options: Mapping[str, Any]) -> tuple[Start, dict[str, Any]]:
    rest = dict(options)
    return replace(start, data=data_files.read(rest.pop("data", None), home.environment(home.configured()))), rest


def strategy_for(options: Options) -> str:
    """Of `solve`. Whoever sizes the rounds or names their roles means `rounds`."""
    if "strategy" in options.model_fields_set:
        return options.strategy
    # A slip such as "verifer" counts too, so that its error offers the right name.
    roles = (difflib.get_close_matches(split_seat(name)[0], _OF_ROUNDS, cutoff=0.85) for name in options.roles)
    named = set(options.given).union(*roles)
    return outlines.DEFAULT if named & _OF_ROUNDS else outlines.DEFAULT_OF_SOLVE


def plan_of(
    home: Home, start: Start, given: dict[str, Any], source: flow.Source | None = None, *, in_bulk: bool = False
) -> Plan:
    home.require_trust()
    # So that a forecast refuses what a run would.
    read_sources(home, given.get("source") or (), offline=given.get("offline"))
    start = with_transcriptions(home, start, given)
    configured, asked = home.configured(), Options.of(given | {"source": None})
    both = configured.under(asked)
    workflow = strategies.load(
        source or strategies.source_of(both.strategy),
        literature=bool(both.literature),
        transcribes=bool(start.pdfs or start.transcriptions),
    )
    others = [configured.strategy, *map(str, home.path.glob("workflows/*"))] if configured.by_name else []
    relevant = plans.relevant_to(workflow, configured, asked, Outline.of_all(others).inputs, "lakatos.toml: ")
    options = relevant.under(asked)
    environment = home.environment(options)
    new_run.refuse_secrets(environment, start.problem.text, *start.documents.values(), str(options.stated()))
    new_run.refuse_secrets(environment, *(pdf.rough_text for pdf in start.pdfs.values()))
    require_funds(home, options)
    if start.problem.text == "" and "problem" in workflow.inputs:
        raise LakatosError(f"The workflow {workflow.name} needs a problem: lakatos solve PROBLEM --strategy ...")
    is_check = plans.only_checks(workflow)
    if is_check and not (source or both.strategy in strategies.ASIDES or "proofs.md" in start.documents):
        raise LakatosError(f"`{workflow.name}` checks a proof, and seeks none: lakatos check PROBLEM PROOF")
    if relies_on_scripts(start.documents.get("proofs.md", "")):
        workflow = replace(workflow, tools=workflow.tools | {"code"})
    if is_check and "quotations" in workflow.inputs:
        options = Options.of({"inputs": start.to_check}).under(options)
    if start.pdfs:
        options = options.under(Options.of({"inputs": {strategies.PDFS: transcripts.to_transcribe(start)}}))
    planned = partial(
        plans.plan,
        workflow,
        start.problem.text,
        environment=environment,
        history=home.history,
        known_models={},
        start_bytes=start.size + len(str(options.inputs.get("context", "")).encode()),
        other_authors=new_run.other_authors(start, options.author),
        in_bulk=in_bulk,
        data=start.data.files,
    )
    plan = planned(options)
    if Origin.of(workflow.source).is_construction:
        files = (plan.settings.inputs.get(name) for name in ("scorer", "start"))
        require_sound(Sandbox.find(options.allow_unsandboxed), *(GivenFile(**each) if each else None for each in files))
    if start.pdfs and (with_reader := transcripts.reader_among(plan.settings.seating, options, start)):
        plan = planned(with_reader)
    advice = first_run.advice(seated_models(plan.settings.seating), environment, start.file)
    given_to_it = [*premises.in_words(start.premises), *_about_data(start, plan)]
    return replace(plan, warnings=[*advice, *plan.warnings, *start.warnings, *given_to_it])


def _about_data(start: Start, plan: Plan) -> list[str]:
    """Only for files that are given now. A small run about another has that one's, and may have no use for them."""
    if not start.data.contents:
        return []
    workflow, settings = plan.workflow, plan.settings
    census = take_census(workflow, settings.inputs)
    unread = tool_setup.unread_data(workflow.tools, settings.options, settings.seating, census)
    return [f"Data: {data.in_words(start.data.files)}.", *unread]


def with_transcriptions(home: Home, start: Start, given: dict[str, Any]) -> Start:
    if not (start.pdfs and home.exists) or start.transcriptions:
        return start
    options = home.configured().under(Options.of({"roles": given.get("roles")}))
    with home.database.read() as conn:
        return transcripts.from_before(conn, start, options)


def require_funds(home: Home, options: Options) -> None:
    if options.campaign is not None:
        with home.database.read() as conn:
            if not accounts.get(conn, [campaign_account(options.campaign)]):
                raise LakatosError(f"The campaign {options.campaign!r} has no budget. Give it one with `fund`.")
