"""A run as it stands, for people and for programs."""

import re
from collections import defaultdict
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from lakatos.claims import claim_views, error_rates, quotation_views
from lakatos.claims.claim_views import ClaimView, FindingView, Risk
from lakatos.claims.error_rates import ErrorRates
from lakatos.claims.quotation_views import ExternalView
from lakatos.flow import sections
from lakatos.flow.sections import Section
from lakatos.models.backends.relay import Slip
from lakatos.runs import transcripts
from lakatos.runs.call_views import CallView, Spend, log_of, spend_of
from lakatos.runs.imported import Imported, describe
from lakatos.runs.outcome import Outcome, RunStanding, of_object, outcome_in_words, standing
from lakatos.runs.stored_setup import Settings
from lakatos.store import calls, claim_records, documents, journal, questions, run_instructions, runs
from lakatos.store.questions import Question
from lakatos.store.tables import Call, Version
from lakatos.strategies.common import RouteView
from lakatos.strategies.construct.views import Best
from lakatos.strategies.origin import Origin
from lakatos.strategies.referee.views import PaperFinding, PaperResult, Review
from lakatos.strategies.report_hooks import Kind, Part, StoredRun, part_of
from lakatos.tools import data as data_files
from lakatos.trust.facts import fingerprint, handle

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
class RelayPrompt:
    call: int
    model: str
    prompt_file: str
    reply_file: str


@dataclass(frozen=True)
class Report:
    run: str
    folder: str
    title: str
    strategy: str  # the workflow's name, which decides nothing
    kind: Kind  # of work: only a search, a check or a construction can have a label
    created_at: float
    state: runs.State
    reason: str | None
    waiting_for: str | None
    until: float | None
    needs_usd: float | None  # more, for the next call alone
    to_finish_usd: float | None  # the total that would probably finish a run which is parked on a budget
    roles_to_finish_usd: dict[str, float]  # likewise, for the roles whose own budgets are too small
    outcome: Outcome
    label: str | None
    held_back: str | None  # why the label is only candidate
    verdict: str  # the outcome in one sentence
    caveats: list[str]  # the label's basis, and what else qualifies it
    in_words: str  # all of that, with the conditions
    claim: str | None  # the one that the label belongs to
    best: Best | None  # the object that a construction has found
    quotations: list[ExternalView]  # all that it quotes
    conditions: list[ExternalView]  # those of them that are not confirmed
    fidelity: str | None
    fidelity_note: str
    findings: list[FindingView] | list[PaperFinding]  # open against that claim and its premises, or against a paper
    results: list[PaperResult]  # of a paper
    mended: list[PaperFinding]  # since the last run on that paper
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
    data: list[dict[str, Any]]  # the user's files, each with its `name`, `size` and `sha256`
    forked_from: dict[str, Any] | None
    literature: dict[str, Any] | None  # whether the result is known, if that was asked
    imported: Imported | None  # if it came in a bundle. `in_words` then starts with its words
    premises: list[ClaimView]  # those of other runs that it was offered
    calibration: ErrorRates  # of the setup that gave the label
    summary: str | None  # the outputs in words, if its strategy has any for them
    sections: list[Section]
    files: list[str]  # to open first
    pages: dict[str, str] = field(repr=False)  # its strategy's own, by file name
    review: Review | None = field(repr=False)  # all that a paper's report is made of

    @property
    def outcome_in_words(self) -> str:
        return outcome_in_words(self.outcome, self.state)

    @property
    def is_judged_by_models(self) -> bool:
        """Whether their error rates bear on its label. They do not on what the user's own scorer has verified."""
        return bool(self.label) and not (self.best and not any(each.premises for each in self.claims))

    def as_json(self) -> dict[str, Any]:
        every = asdict(replace(self, review=None))
        return {name: value for name, value in every.items() if name not in ("pages", "review")}


def state_of(run: runs.Run) -> tuple[runs.State, dict[str, Any]]:
    if run.state == "running" and not run.is_live:
        return "stopped", {"reason": "Its process ended without warning. Resume goes on from what is recorded."}
    return run.state, run.ending or {}


def slips_of(every_call: list[Call], folder: Path) -> dict[int, Slip]:
    waiting = (call for call in every_call if call.status == "waiting")
    return {call.number: Slip(folder / RELAY_FOLDER, call.job) for call in waiting if call.job}


def _files(part: Part, latest: dict[str, Version]) -> list[str]:
    if part.kind in ("outputs", "checkup"):
        return [name for name in latest if "/" not in name] or ["status.md"]
    return ["status.md", "output.md", "proofs.md", "notes.md"]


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
    summaries = {data.get("number"): data.get("text") for data in journal.records_of(conn, run.id, "summary")}
    latest, case = documents.latest(conn, run.id), claim_records.load(conn, run.id)
    stored = StoredRun(conn, case, folder, settings.inputs["problem"], Origin.of_run(conn, run), every_call, latest)
    part = part_of(stored, ending.get("outputs", {}))
    rounds, outputs, proofs = stored.rounds, part.outputs, fingerprint(stored.text_now("proofs.md"))
    review = part.review

    def judged(of: claim_records.Case) -> RunStanding:
        return of_object(of, part.best) if part.kind == "construction" else standing(of, rounds, proofs, part.doubts)

    if part.kind == "paper":
        result = (
            RunStanding("refereed", caveats=(review.meaning, *review.limits), tally=review.verdict)
            if review
            else RunStanding("refereed")
        )
    elif part.kind not in ("search", "check", "construction"):
        result = RunStanding("answer" if part.kind == "answer" else "outputs")
    elif case.filings and not part.best and all(spec.toy for spec in settings.seating.models.values()):
        result = RunStanding("demonstration")
    else:
        result = judged(case)
    result = replace(result, caveats=(*result.caveats, *map(transcripts.caveat, transcripts.of_run(conn, run.id))))
    if settings.data and part.kind in ("search", "check", "construction"):
        rests = f"Any result rests on the user's data, which is taken as given: {data_files.in_words(settings.data)}."
        result = replace(result, caveats=(*result.caveats, rests))
    result = replace(result, has_ended=state == "completed")
    imported = describe(conn, run, case, result, judged)
    final = claim_views.view_of(case, result.claim) if result.claim else None
    under = case.under(result.claim) if result.claim else []
    findings = (finding for claim in under for finding in claim_views.view_of(case, claim).findings)
    fidelity = case.fidelity(result.claim) if result.claim else None
    total, citable = spend_of(made, live), [each for each in case.filings if case.standings[each].citable]
    shown = set(RoundView.__annotations__)
    return Report(
        run=run.id,
        folder=str(folder),
        title=run.title,
        strategy=settings.workflow,
        kind=part.kind,
        created_at=run.created_at,
        state=state,
        reason=ending.get("reason") or (_text(outputs.get("reason")) if "stopped_by" in outputs else None),
        waiting_for=ending.get("waiting_for"),
        until=ending.get("until"),
        needs_usd=ending.get("needs_usd"),
        to_finish_usd=ending.get("to_finish_usd"),
        roles_to_finish_usd=ending.get("roles_to_finish_usd", {}),
        outcome=result.outcome,
        label=result.label and result.label.value,
        held_back=final.held_back if final else "not examined" if result.label else None,
        verdict=result.verdict,
        caveats=list(result.caveats),
        best=part.best,
        quotations=final.externals if final else quotation_views.own_of(case, review.claims if review else ()),
        conditions=list(result.conditions),
        awaits_approval=bool(case.unapproved),
        skipped=list(case.submission.skipped) if case.submission else [],
        in_words=f"{imported.in_words}\nIn this workspace: {result.in_words}" if imported else result.in_words,
        claim=result.claim and handle(result.claim),
        fidelity=fidelity.extent if fidelity else None,
        fidelity_note=fidelity.note if fidelity else "",
        findings=review.findings if review else list(dict.fromkeys(findings)),
        results=review.results if review else [],
        mended=review.mended if review else [],
        check_first=claim_views.check_first(case, result.claim) if result.claim and result.outcome != "flawed" else [],
        unchecked_lines=list(case.submission.left_out) if case.submission else [],
        calls=total.calls,
        cost_usd=total.cost_usd,
        possibly_billed_usd=total.possibly_billed_usd,
        budget_usd=settings.budget_usd,
        active_seconds=run.active_seconds,
        by_role={role: spend_of(its, live) for role, its in by_role.items()},
        rounds=[RoundView(**each.model_dump(include=shown), summary=summaries.get(each.number)) for each in rounds],
        claims=[claim_views.view_of(case, claim) for claim in case.filings],
        routes=part.routes,
        news=[str(data.get("text")) for data in journal.records_of(conn, run.id, "news")],
        call_log=log_of(conn, run.id, every_call, live),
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
        data=[each.model_dump() for each in settings.data],
        forked_from=next(reversed(journal.records_of(conn, run.id, "fork")), None),
        literature=part.literature,
        imported=imported,
        premises=[claim_views.view_of(case, claim) for claim in case.premises],
        calibration=error_rates.of_claims(conn, case, under if result.label else citable),
        summary=part.summary,
        sections=part.sections + sections.from_records(journal.records_of(conn, run.id, sections.RECORD)),
        files=part.files or _files(part, latest),
        pages=part.pages,
        review=review,
    )


def verdict_in_words(verdict: str | None, weightless: bool, problem: str | None) -> str:
    if verdict is None:
        return f"failed, with the documents untouched: {problem}"
    return f"verdict {verdict!r}" + (" (it carries no weight)" if weightless else "")
