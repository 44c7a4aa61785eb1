"""A search's result, for people and for programs."""

import contextlib
from dataclasses import dataclass
from typing import Any

from lakatos.store.claim_records import Case
from lakatos.strategies.construct import pictures
from lakatos.strategies.construct.records import Find, Population, is_rounded, written
from lakatos.strategies.verify.certificates import Certificate
from lakatos.tools.scoring import plain_data
from lakatos.tools.scoring.jobs import VERIFIER, digest
from lakatos.trust.facts import handle


@dataclass(frozen=True)
class Gain:
    score: int | float
    program: str
    calls: int
    cost_usd: float | None
    cpu_seconds: float


@dataclass(frozen=True)
class Best:
    score: int | float  # rounded to 15 digits, and never in its favour
    minimise: bool
    start: int | float | None  # the start's score
    target: int | float | None
    against_target: str | None  # missed, reached or beaten. None also for a score that is not confirmed
    arithmetic: str  # exact; floating, if the scorer cannot be run exactly; or tolerance, if it holds only within one
    is_repaired: bool
    claim: str | None
    scorer: str  # its digest
    program: str
    idea: str
    object: Any
    history: list[Gain]
    cpu_seconds: float
    files: list[str]  # that verify it
    headline: str
    remarks: list[str]
    plot_svg: str
    picture_svg: str

    @property
    def meets_target(self) -> bool:
        return self.against_target in ("reached", "beaten")


def _number(score: str) -> int | float:
    return int(score) if score.lstrip("-").isdecimal() else float(score)


def history(now: Population) -> list[Gain]:
    found, best, cpu_seconds, counted = [], None, 0.0, {id(trial) for trial, _ in now.finds}
    for trial in now.trials:
        cpu_seconds += trial.cpu_seconds
        if trial.find and id(trial) in counted and (best is None or now.merit_of(trial.find) > best):
            best, score = now.merit_of(trial.find), _number(now.score(trial.find))
            found.append(Gain(score, trial.program, trial.calls, trial.cost_usd, round(cpu_seconds, 1)))
    return found


def plot(now: Population) -> str:
    """Against dollars, or against calls where they have no price."""
    last = now.trials[-1]
    spent = [((each.cost_usd or 0) if last.cost_usd else each.calls, float(each.score)) for each in history(now)]
    unit = "dollars spent" if last.cost_usd else "calls to models"
    target = None if now.search.target is None or abs(now.search.target) > 1e300 else float(now.search.target)
    return pictures.of_search(spent, unit, last.cost_usd or last.calls, target)


def doubt_about(find: Find) -> str:
    why = find.verdict.why.rstrip(".")
    return {
        "tolerance": f"It holds only within a tolerance, and could not be repaired ({why}).",
        "floating": f"It is confirmed only in floating point, since the scorer cannot be run exactly ({why}).",
    }.get(find.verdict.status, "")


def account_of(now: Population, name: str) -> str:
    """What a program tried, and what came of it."""
    program, trials = now.programs[name], [each for each in now.trials if each.program == name]
    found = (
        f"reached {now.score(now.by_program[name])}" if name in now.by_program else "found no clearly different score"
    )
    seconds = ", ".join(f"{each.seconds:.0f}" for each in trials)
    ran = f"Given {seconds} seconds, it {found}." if trials else "It has not been run."
    trouble = ["It ended with an error."] * any(each.ending == "failed" for each in trials)
    trouble += [f"An object of its was not taken. {each.complaint}" for each in trials if each.complaint][-1:]
    return " ".join([f"{name}{f' (from {program.parent})' * bool(program.parent)}: {program.idea}", ran, *trouble])


def _headline(now: Population, score: str, is_confirmed: bool) -> str:
    beside = [f"the start had {now.score(now.start)}"] if now.start else []
    if (target := now.search.target) is not None:
        beside.append(f"the target is {written(target)}")
    said = f"the best score is {score}" + f" ({'; '.join(beside)})" * bool(beside)
    if not is_confirmed:
        return f"{said}, and it is not established."
    is_cut = target is not None and is_rounded(target)
    return (
        said
        + {
            None: ".",
            "missed": ", which falls short of the target.",
            "reached": f", which reaches the target{' to the digits that you gave' * is_cut}.",
            "beaten": ", which beats the target. If the figure that you gave is the record, this is a new one.",
        }[now.against_target(score)]
    )


def _remarks(now: Population, find: Find, is_judged: bool) -> list[str]:
    said = [
        doubt_about(find),
        "A rounding error in it was repaired, and this is the score after that." * find.is_repaired,
    ]
    others = (each.find for each in now.trials if each.find and each.find.verdict.status != find.verdict.status)
    if (other := max(others, key=now.merit_of, default=None)) and now.merit_of(other) > now.merit_of(find):
        said.append(f"An object that scores {now.score(other)} does not count. {doubt_about(other)}")
    said.append("Whether the scorer says what the problem asks has not been checked." * (not is_judged))
    return list(filter(None, [*said, "Nothing is claimed about the best possible score."]))


def best_of(now: Population, case: Case, problem: str, text: str) -> Best | None:
    """`text` is best.json. Where there is a claim, the score and the object are read from that."""
    entry, entered = now.entry, now.entered
    if not (entry and entered):
        return None
    trial, find = entered
    certificate = Certificate.of(case, entry.claim) if entry.claim in case.book.entries else None
    if certificate and not certificate.standard.is_for(problem, minimise=now.search.standard.minimise):
        certificate = None
    score, text = (certificate.bound, certificate.object) if certificate else (now.score(find), text)
    is_confirmed, value = bool(certificate and case.standings[entry.claim].citable), None
    with contextlib.suppress(plain_data.NotPlain):
        value = plain_data.read(text)
    return Best(
        score=_number(score),
        minimise=now.search.standard.minimise,
        start=_number(now.score(now.start)) if now.start else None,
        target=now.search.target,
        against_target=now.against_target(score) if is_confirmed else None,
        arithmetic=find.verdict.status,
        is_repaired=find.is_repaired,
        claim=handle(entry.claim) if certificate else None,
        scorer=digest((certificate or now.search).standard.code),
        program=trial.program,
        idea=now.programs[trial.program].idea if trial.program in now.programs else "",
        object=value,
        history=history(now),
        cpu_seconds=round(now.cpu_seconds, 1),
        files=[*VERIFIER, "scorer.py", "best.json"],
        headline=_headline(now, score, is_confirmed),
        remarks=_remarks(now, find, bool(certificate and certificate.premise)),
        plot_svg=plot(now),
        picture_svg=pictures.of_object(entry.picture) if entry.picture else "",
    )
