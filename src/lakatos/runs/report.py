"""A run as it stands, for people and for programs."""

import contextlib
import re
from collections import defaultdict
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa
from pydantic import ValidationError

from lakatos import textfiles
from lakatos.claims import claim_views, error_rates
from lakatos.claims.claim_views import ClaimView, FindingView, Risk
from lakatos.claims.error_rates import ErrorRates
from lakatos.claims.quotation_views import ExternalView
from lakatos.errors import LakatosError
from lakatos.models.ledger import decode_prompt
from lakatos.runs import transcripts
from lakatos.runs.imported import Imported, describe
from lakatos.runs.outcome import Outcome, Standing, standing
from lakatos.runs.settings import Settings
from lakatos.store import calls, claim_records, documents, journal, questions, run_instructions, runs, texts
from lakatos.store.calls import Call
from lakatos.store.questions import Question
from lakatos.strategies.common import RoundRecord
from lakatos.trust import lean
from lakatos.trust.facts import fingerprint, handle

if TYPE_CHECKING:  # these are slow to import, so they wait for a run that needs them
    from lakatos.models.backends.relay import Slip
    from lakatos.strategies.routes.registry import Registry, Route

RELAY_FOLDER = "relay"
_LIMITS = {"budget": "budget", "time": "time limit"}


@dataclass(frozen=True)
class RoundView:
    number: int
    verdict: str | None
    weightless: bool
    problem: str | None
    summary: str | None
    feedback: str
    blocking: list[str]
    remarks: list[str]


@dataclass(frozen=True)
class CallView:
    number: int
    path: str
    role: str
    seat: str
    model: str
    family: str | None
    effort: str | None
    status: str
    problem: str | None
    usage: dict[str, Any] | None
    cost_usd: float | None
    possibly_billed_usd: float
    started_at: float
    ended_at: float | None


@dataclass(frozen=True)
class Exchange:
    """A call with exactly what was sent and what came back."""

    call: CallView
    prompt: list[dict[str, str]]
    reply: str | None
    thinking: str | None


@dataclass(frozen=True)
class Spend:
    calls: int
    input_tokens: int
    output_tokens: int
    cost_usd: float | None  # None if a price is unknown
    possibly_billed_usd: float


@dataclass(frozen=True)
class RelayPrompt:
    call: int
    model: str
    prompt_file: str
    reply_file: str


@dataclass(frozen=True)
class RouteView:
    id: str
    kind: str
    status: str
    mechanism: str
    claim: str
    gap: str
    obstruction: str
    test: str
    stall: str | None
    blocked: str
    claims: list[str]
    news: list[str]
    spend_usd: float


@dataclass(frozen=True)
class Report:
    run: str
    folder: str
    title: str
    strategy: str
    created_at: float
    state: runs.State
    reason: str | None
    waiting_for: str | None
    until: float | None
    needs_usd: float | None
    outcome: Outcome
    label: str | None
    held_back: str | None  # why the label is only candidate
    verdict: str  # the outcome in one sentence
    caveats: list[str]  # the label's basis, and what else qualifies it
    in_words: str  # all of that, with the conditions
    claim: str | None  # the one that the label belongs to
    quotations: list[ExternalView]  # all that it quotes
    conditions: list[ExternalView]  # those of them that are not confirmed
    fidelity: str | None
    fidelity_note: str
    findings: list[FindingView]  # open against that claim and what it is built on
    check_first: list[Risk]
    awaits_approval: bool  # it has used checkers of the user's own, whose passes do not count yet
    skipped: list[str]  # the text's results that are in no claim
    unchecked_lines: list[str]
    calls: int
    cost_usd: float | None
    possibly_billed_usd: float
    budget_usd: float
    active_seconds: float
    by_role: dict[str, Spend]
    rounds: list[RoundView]
    claims: list[ClaimView]
    routes: list[RouteView]
    news: list[str]
    call_log: list[CallView]
    relay: list[RelayPrompt]
    steering: list[dict[str, Any]]
    documents: dict[str, int]  # the newest version of each
    outputs: dict[str, Any]
    stopped_by: str | None  # such as acceptance, round limit, budget or time limit
    questions: list[Question]  # that wait for a person
    computations: list[str]
    forked_from: dict[str, Any] | None
    literature: dict[str, Any] | None  # whether the result is known, if that was asked
    imported: Imported | None  # if it came in a bundle. `in_words` then starts with its words
    premises: list[ClaimView]  # those of other runs that it was offered
    calibration: ErrorRates  # of the setup that gave the label

    def as_json(self) -> dict[str, Any]:
        return asdict(self)


def state_of(run: runs.Run) -> tuple[runs.State, dict[str, Any]]:
    if run.state == "running" and not run.is_live:
        return "stopped", {"reason": "Its process ended without warning. Resume goes on from what is recorded."}
    return run.state, run.ending or {}


def view_of(call: Call, live: bool) -> CallView:
    in_flight = call.status == "sent" and live and call.owner is not None
    lost = call.status == "sent" and not in_flight and call.job is None
    return CallView(
        call.number,
        call.path,
        call.role,
        call.seat,
        call.model,
        call.family,
        call.effort,
        "unknown" if lost else call.status,
        call.problem,
        call.usage,
        call.cost_usd,
        0.0 if in_flight else call.held_usd,
        call.started_at,
        call.ended_at,
    )


def exchange_of(conn: sa.Connection, call: Call, live: bool) -> Exchange:
    prompt = [{"role": each.role, "text": each.text} for each in decode_prompt(texts.get(conn, call.prompt))]
    reply, thinking = (key and texts.get(conn, key) for key in (call.reply, call.thinking))
    return Exchange(view_of(call, live), prompt, reply, thinking)


def _spend(made: list[Call], live: bool) -> Spend:
    def tokens(kind: str) -> int:
        return sum((call.usage or {}).get(kind, 0) for call in made)

    unpriced = any(not call.priced and call.cost_usd is None for call in made)
    return Spend(
        len(made),
        tokens("input_tokens"),
        tokens("output_tokens"),
        None if unpriced else round(sum(call.cost_usd or 0.0 for call in made), 9),
        round(sum(view_of(call, live).possibly_billed_usd for call in made), 9),
    )


def slips_of(every_call: list[Call], folder: Path) -> dict[int, "Slip"]:
    jobs = {call.number: call.job for call in every_call if call.status == "waiting" and call.job}
    if not jobs:
        return {}
    from lakatos.models.backends.relay import Slip

    return {number: Slip(folder / RELAY_FOLDER, job) for number, job in jobs.items()}


def _valid(recorded: list[dict[str, Any]]) -> list[RoundRecord]:
    """A user's own workflow may put anything on record."""
    rounds = []
    for data in recorded:
        with contextlib.suppress(ValidationError):
            rounds.append(RoundRecord.model_validate(data))
    return rounds


def _text_now(conn: sa.Connection, newest: documents.Version | None, folder: Path) -> str:
    """With an edit that no run has read in yet."""
    if newest is None:
        return ""
    with contextlib.suppress(LakatosError):
        if newest.mirrored:
            return textfiles.read(folder / newest.name)
    return texts.get(conn, newest.text)


def _registry(conn: sa.Connection, run: str) -> "Registry":
    from lakatos.strategies.routes.registry import Registry

    return Registry.load(conn, run)


def _route_view(registry: "Registry", route: "Route") -> RouteView:
    return RouteView(
        **route.model_dump(
            include={"id", "kind", "mechanism", "claim", "gap", "obstruction", "test", "stall", "blocked"}
        ),
        status=registry.status(route),
        claims=[f"{handle(claim)} ({registry.case.standings[claim].label})" for claim in registry.claims[route.id]],
        news=registry.news(route),
        spend_usd=registry.spend[route.id],
    )


def _doubts(conn: sa.Connection, run: str, latest: dict[str, documents.Version], folder: Path) -> list[str]:
    """What a strategy holds against its own result, where the kernel cannot know of it."""
    said = [str(data["text"]) for data in journal.records_of(conn, run, "doubt")[-1:] if data.get("text")]
    for data in journal.records_of(conn, run, "vouched")[-1:]:
        if fingerprint(_text_now(conn, latest.get(data["name"]), folder)) != data["text"]:
            said.append(f"{data['name']} has changed since, and no model has judged the change.")
    return said


def _novelty(conn: sa.Connection, case: claim_records.Case, problem: str) -> dict[str, Any] | None:
    """A search for an earlier result says nothing of today's."""
    searches = journal.records_of(conn, case.run, "novelty")
    if not searches:
        return None
    from lakatos.strategies.literature.reviewing import question_of
    from lakatos.strategies.literature.searching import Novelty

    today = fingerprint(question_of(case, problem))
    found = next((Novelty(**each["finding"]) for each in reversed(searches) if each["question"] == today), None)
    return found.model_dump() | {"in_words": found.in_words} if found else None


def _by_todays_lean(case: claim_records.Case, settings: Settings, outputs: dict[str, Any]) -> dict[str, Any]:
    """A kernel may turn out to be unsound after it has given its mark."""
    if settings.workflow != "formalise" or not outputs:
        return outputs
    accepted = (
        row.item for row in case.rows if row.run == case.run and isinstance(row.item, claim_records.Formalisation)
    )
    if unsound := next(filter(None, (lean.objection_to(each.version) for each in accepted)), None):
        return outputs | {"machine_checked": False, "answer": f"Not machine-checked. {unsound}"}
    return outputs


def _text(value: Any) -> str | None:
    return value if isinstance(value, str) else None


def build(conn: sa.Connection, run: runs.Run, folder: Path) -> Report:
    settings = Settings.of(conn, run)
    state, ending = state_of(run)
    live = state == "running"
    every_call = calls.of_run(conn, run.id)
    made = [call for call in every_call if call.status not in ("waiting", "withdrawn")]
    by_role = defaultdict(list)
    for call in made:
        by_role[call.role].append(call)
    rounds = _valid(journal.records_of(conn, run.id, "round"))
    summaries = {data.get("number"): data.get("text") for data in journal.records_of(conn, run.id, "summary")}
    latest = documents.latest(conn, run.id)
    registry = _registry(conn, run.id) if settings.workflow == "routes" else None
    case = registry.case if registry else claim_records.load(conn, run.id)
    proofs, doubts = (
        fingerprint(_text_now(conn, latest.get("proofs.md"), folder)),
        _doubts(conn, run.id, latest, folder),
    )
    result = standing(case, rounds, proofs, doubts)
    outputs = _by_todays_lean(case, settings, ending.get("outputs", {}))
    if settings.workflow == "ask":
        result = Standing("answer")
    elif settings.workflow in ("formalise", "grade", "plant") or not settings.inputs["problem"]:
        result = Standing("outputs")
    elif case.filings and all(spec.toy for spec in settings.seating.models.values()):
        result = Standing("demonstration")
    result = replace(result, caveats=(*result.caveats, *map(transcripts.caveat, transcripts.of_run(conn, run.id))))
    imported = describe(conn, run, case, result, lambda sent: standing(sent, rounds, proofs, doubts))
    views = {claim: claim_views.view_of(case, claim) for claim in case.filings}
    final = claim_views.view_of(case, result.claim) if result.claim else None
    under = case.under(result.claim) if result.claim else []
    findings = (
        finding for claim in under for finding in (views.get(claim) or claim_views.view_of(case, claim)).findings
    )
    fidelity = case.fidelity(result.claim) if result.claim else None
    total, citable = _spend(made, live), [each for each in case.filings if case.standings[each].citable]
    return Report(
        run=run.id,
        folder=str(folder),
        title=run.title,
        strategy=settings.workflow,
        created_at=run.created_at,
        state=state,
        reason=ending.get("reason") or (_text(outputs.get("reason")) if "stopped_by" in outputs else None),
        waiting_for=ending.get("waiting_for"),
        until=ending.get("until"),
        needs_usd=ending.get("needs_usd"),
        outcome=result.outcome,
        label=result.label and result.label.value,
        held_back=final.held_back if final else "not examined" if result.label else None,
        verdict=result.verdict,
        caveats=list(result.caveats),
        quotations=final.externals if final else [],
        conditions=list(result.conditions),
        awaits_approval=bool(case.unapproved),
        skipped=list(case.submission.skipped) if case.submission else [],
        in_words=f"{imported.in_words}\nIn this workspace: {result.in_words}" if imported else result.in_words,
        claim=result.claim and handle(result.claim),
        fidelity=fidelity.extent if fidelity else None,
        fidelity_note=fidelity.note if fidelity else "",
        findings=list(dict.fromkeys(findings)),
        check_first=claim_views.check_first(case, result.claim) if result.claim and result.outcome != "flawed" else [],
        unchecked_lines=list(case.submission.left_out) if case.submission else [],
        calls=total.calls,
        cost_usd=total.cost_usd,
        possibly_billed_usd=total.possibly_billed_usd,
        budget_usd=settings.budget_usd,
        active_seconds=run.active_seconds,
        by_role={role: _spend(its, live) for role, its in by_role.items()},
        rounds=[
            RoundView(
                r.number, r.verdict, r.weightless, r.problem, summaries.get(r.number), r.feedback, r.blocking, r.remarks
            )
            for r in rounds
        ],
        claims=list(views.values()),
        routes=[_route_view(registry, route) for route in registry.routes.values()] if registry else [],
        news=[str(data.get("text")) for data in journal.records_of(conn, run.id, "news")],
        call_log=[view_of(call, live) for call in every_call],
        relay=[
            RelayPrompt(number, every_call[number - 1].model, str(slip.prompt_file), str(slip.reply_file))
            for number, slip in slips_of(every_call, folder).items()
        ],
        steering=[asdict(each) for each in run_instructions.active(conn, run.id)],
        documents={name: version.version for name, version in latest.items()},
        outputs=outputs,
        stopped_by=_text(outputs.get("stopped_by")) or _LIMITS.get(ending.get("waiting_for", "")),
        questions=questions.unanswered(conn, run.id),
        computations=[name.split("/")[1][:-4] for name in latest if re.fullmatch(r"computations/S-\w+\.out", name)],
        forked_from=next(reversed(journal.records_of(conn, run.id, "fork")), None),
        literature=_novelty(conn, case, settings.inputs["problem"]),
        imported=imported,
        premises=[claim_views.view_of(case, claim) for claim in case.premises],
        calibration=error_rates.of_claims(conn, case, under if result.label else citable),
    )


def verdict_in_words(verdict: str | None, weightless: bool, problem: str | None) -> str:
    if verdict is None:
        return f"failed, with the documents untouched: {problem}"
    return f"verdict {verdict!r}" + (" (it carries no weight)" if weightless else "")
