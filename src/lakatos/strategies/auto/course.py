"""Which stage plays the next round, and when more spending is of no use. The run and its forecast both ask here."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, Literal

import sqlalchemy as sa
from pydantic import BaseModel

from lakatos.flow.seats import Seating
from lakatos.plurals import counted
from lakatos.store import claim_records, documents, journal, run_instructions, runs, texts
from lakatos.store.claim_records import Case
from lakatos.strategies.auto.solver import DOUBTS, Appraisal
from lakatos.strategies.common import last_verdict
from lakatos.strategies.construct.errands import Errand
from lakatos.strategies.lemma.offers import is_premise_new
from lakatos.strategies.origin import Origin
from lakatos.strategies.verify.feedback import has_something_to_mend
from lakatos.trust.facts import fingerprint

Stage = Literal["small", "solver", "search", "council", "routes"]
# Of three claims. A check that needs more parks the run, which then names its total.
_CHECK = {"splitter": 1, "reader": 1, "judge": 1, "auditor": 3, "reconstructor": 3, "comparer": 3}


class Step(BaseModel):
    stage: Stage
    is_first: bool  # of its stage
    errand: Errand | None = None  # of a search
    asked_until: int = 0  # the round up to which the user has asked for more, if the problem was still open


class Played(Step):
    """On record under the kind "step"."""

    gained: bool
    mark: int  # the critics', of the council's best draft


@dataclass(frozen=True)
class Course:
    stage: Stage  # of the next round, if there is one
    stopped_by: str = ""
    why: str = ""

    @property
    def is_over(self) -> bool:
        return self.stopped_by in ("answer", "claim", "demonstration")


@dataclass(frozen=True)
class Situation:
    """All that the course depends on, but for the run's settings."""

    played: list[Played]
    rounds: list[dict[str, Any]]
    appraisal: Appraisal
    case: Case
    cannot_be_split: bool  # proofs.md
    has_news: bool  # a hint or a lemma that no prover has seen
    then: Stage | None = None  # for a fork from the middle: what the parent played next

    @classmethod
    def read(cls, conn: sa.Connection, run: str, after: int | None = None) -> "Situation":
        steps, rounds, splits, appraisals = (
            journal.records_of(conn, run, kind) for kind in ("step", "round", "split", "appraisal")
        )
        played, newest = list(map(Played.model_validate, steps)), documents.latest(conn, run, ["proofs.md"])
        kept = played[:after]
        text = fingerprint("".join(texts.get(conn, each.text) for each in newest.values()))
        return cls(
            played=kept,
            rounds=rounds,
            appraisal=Appraisal.model_validate(appraisals[-1] if appraisals else {}),
            case=claim_records.load(conn, run),
            cannot_be_split=any(each["flaw"] and each["text"] == text for each in splits),
            has_news=run_instructions.has_new(conn, run) or is_premise_new(conn, run),
            then=played[len(kept)].stage if len(kept) < len(played) else None,
        )

    @classmethod
    def of_any(cls, conn: sa.Connection, run: runs.Run, after: int | None = None) -> "Situation | None":
        """None unless the run is of `auto`, or of a copy."""
        origin = Origin.of_run(conn, run)
        return cls.read(conn, run.id, after) if origin and "auto.decisions" in origin.modules else None

    def course(self, seating: Seating, revisions: int, patience: int) -> Course:
        is_toy = seating.first_choice("solver").toy
        if not self.played:
            return Course("small" if is_toy else "solver")
        stage = self.played[-1].stage
        if stage == "small":
            return Course("small", "demonstration") if is_toy else Course("solver")
        if self.then:
            return Course(self.then)
        return self._after(stage, seating, revisions, patience)

    def _after(self, stage: Stage, seating: Seating, revisions: int, patience: int) -> Course:
        is_claimed = last_verdict(self.rounds) in ("proved", "refuted")
        has_found = stage == "search" and self.played[-1].gained
        stage = "solver" if stage == "search" else stage  # the search was its errand
        if self.case.resolution:
            return Course(stage, "answer")
        if self.has_news or has_found:
            return Course(stage)
        if is_claimed and (not seating.checking or self._claim_stands):
            return Course(stage, "claim")
        if stage == "solver":
            return self._after_the_solver(is_claimed, may_revise=self._attempts <= revisions)
        idle = len(list(takewhile(lambda each: each.stage == stage and not each.gained, reversed(self.played))))
        return Course(stage) if idle < patience else self._after_a_stall(stage, idle, seating)

    def is_asked_for(self, course: Course, number: int, at_least: int) -> bool:
        """Rounds that were added to find an answer end with one."""
        is_found = course.is_over and self.played and self.played[-1].asked_until == at_least
        return number == 1 or (number <= at_least and not is_found)

    def coming(self, seating: Seating, inputs: Mapping[str, Any]) -> Counter[str]:
        """By role, the calls of the rounds that are sure to follow if the budget allows."""
        course = self.course(seating, inputs.get("revisions", 0), inputs.get("patience", 1))
        done, at_least = len(self.played), inputs.get("at_least", 0)
        count = int(not course.stopped_by and done < inputs.get("rounds", done + 1))
        if self.is_asked_for(course, done + 1, at_least):
            count = max(at_least - done, 1)
        if course.stage != "small" and self.is_due_for_a_check(seating) and not count:
            return Counter(_CHECK)
        work = calls_of(course.stage, seating, inputs.get("members", 0), inputs.get("explorers", 1))
        return +Counter({role: calls * count for role, calls in work.items()})

    def is_due_for_a_check(self, seating: Seating) -> bool:
        is_claimed = last_verdict(self.rounds) in ("proved", "refuted")
        return is_claimed and seating.checking and self.case.submission is None

    @property
    def _claim_stands(self) -> bool:
        """No finding speaks against it, so writing it again would only be a second throw of the dice."""
        sent = self.case.submission
        return not self.cannot_be_split and (
            sent is None or bool(sent.final and not has_something_to_mend(self.case, sent.final))
        )

    @property
    def _attempts(self) -> int:
        """The solver's, but for the one that only asked for a search."""
        return len(self.played) - 2 * sum(each.stage == "search" for each in self.played)

    @property
    def _has_proved_anything(self) -> bool:
        """By a model's word. A proof that has failed as a whole may have sound parts."""
        return any(each.get("verdict") not in (None, "open") for each in self.rounds)

    def _after_the_solver(self, is_claimed: bool, may_revise: bool) -> Course:
        if is_claimed:
            return Course("solver" if may_revise else "council")
        if self.appraisal.problem_is in ("known", "incomplete"):
            return Course("council", "problem", DOUBTS[self.appraisal.problem_is])
        if self.appraisal.errand and self.played[-1].stage != "search":
            return Course("search")
        if self.appraisal.has_lead or self._has_proved_anything:
            return Course("council")
        return Course("council", "no progress", "The solver found nothing to build on.")

    def _after_a_stall(self, stage: Stage, idle: int, seating: Seating) -> Course:
        if stage == "routes":
            return Course(stage, "no progress", f"The routes have had {counted(idle, 'wave')} with nothing promoted.")
        why = f"The council has had {counted(idle, 'round')} with no better draft"
        if not seating.checking:  # routes build only on what is promoted
            return Course(stage, "no progress", f"{why}.")
        if self._has_proved_anything:
            return Course("routes")
        return Course("routes", "no progress", f"{why}, and nothing is proved.")


def calls_of(stage: Stage, seating: Seating, members: int, explorers: int) -> Counter[str]:
    """Of one round, by role. Its check is included: a proof that cannot be checked is of no use."""
    work = {
        "search": {"formulator": 1, "rival": 1, "programmer": 4},
        "council": {"author": 1, "critic": 1, "member": members, "fresh_critic": 1, "examiner": 1},
        "routes": {"coordinator": 1, "explorer": explorers, "assessor": explorers},
    }.get(stage, {"solver": 1})
    every = work | (_CHECK if seating.checking else {})
    return +Counter({role: calls for role, calls in every.items() if role in seating.seats})
