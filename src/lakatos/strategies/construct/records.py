"""What a search puts on record, and what follows from that. A run may hold several searches, each with a name."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal, get_args

from pydantic import BaseModel, Field, FiniteFloat

from lakatos.flow import Context
from lakatos.strategies.construct.pictures import Picture
from lakatos.strategies.verify.certificates import Standard
from lakatos.tools.scoring.jobs import Status, Verdict

START = "start"  # in place of a program
_NOTICEABLE = Fraction(1, 10**9)  # of a score. Less is polish, and buys neither time nor calls


class _OfASearch(BaseModel):
    name: str  # empty for the run's own


class Search(_OfASearch):
    """It is frozen before any program is written."""

    standard: Standard
    rival: str = ""  # the second scorer, if models wrote them
    premise: str = ""  # the claim that the first is right
    target: int | FiniteFloat | None = None

    def file(self, name: str) -> str:
        return f"searches/{self.name}/{name}" if self.name else name

    def file_of(self, find: "Find") -> str:
        return self.file(f"objects/{find.object}.json")


class Program(_OfASearch):
    id: str
    round: int
    idea: str
    parent: str = ""


class Find(BaseModel):
    object: str = Field(pattern=r"^[0-9a-f]{12}$")  # its digest
    verdict: Verdict
    is_repaired: bool = False


class Trial(_OfASearch):
    """One run of a program, or the scoring of the user's start."""

    program: str
    round: int = 0
    seconds: FiniteFloat = 0  # that it was given
    used_its_time: bool = False
    ending: Literal["finished", "time", "failed"] = "finished"
    output: str = ""
    complaint: str = ""  # against an object that it handed in
    find: Find | None = None
    is_new: bool = True  # its score is none that it started from
    cpu_seconds: FiniteFloat = 0
    calls: int = 0  # of the run so far
    cost_usd: FiniteFloat | None = None


class Entry(_OfASearch):
    """The best object as it was last put forward."""

    object: str
    claim: str = ""  # none, unless exact arithmetic confirms it
    picture: Picture | None = None


KINDS: dict[str, type[_OfASearch]] = {"scorer": Search, "program": Program, "trial": Trial, "best": Entry}


def put_on_record(ctx: Context, record: _OfASearch) -> None:
    ctx.record(next(kind for kind, model in KINDS.items() if model is type(record)), **record.model_dump(mode="json"))


def is_a_gain(merit: Fraction, over: Fraction | None) -> bool:
    return over is None or merit > over + abs(over) * _NOTICEABLE


@dataclass
class Population:
    search: Search
    programs: dict[str, Program]
    trials: list[Trial]
    entry: Entry | None

    @classmethod
    def of(cls, read: Callable[[str, Any], Iterable[Any]], name: str) -> "Population | None":
        """`read` gives the records of a kind. There is none until a scorer is frozen."""
        searches, programs, trials, entries = (
            [each for each in read(kind, model) if each.name == name] for kind, model in KINDS.items()
        )
        if not searches:
            return None
        return cls(searches[-1], {each.id: each for each in programs}, trials, entries[-1] if entries else None)

    @classmethod
    def find(cls, ctx: Context, name: str) -> "Population | None":
        return cls.of(lambda kind, model: map(model.model_validate, ctx.records(kind)), name)

    @classmethod
    def load(cls, ctx: Context, name: str) -> "Population":
        found = cls.find(ctx, name)
        assert found, "no scorer is frozen"
        return found

    def score(self, find: Find) -> str:
        return find.verdict.bound(self.search.standard.minimise)

    def merit(self, score: str) -> Fraction:
        """Higher is better."""
        return -Fraction(score) if self.search.standard.minimise else Fraction(score)

    def merit_of(self, find: Find) -> Fraction:
        return self.merit(self.score(find))

    @cached_property
    def finds(self) -> list[tuple[Trial, Find]]:
        """In order of time. Once one is confirmed, only confirmed ones count, so a tolerance gains nothing."""
        every = [(trial, trial.find) for trial in self.trials if trial.find]
        status = max((find.verdict.status for _, find in every), key=get_args(Status).index, default=None)
        return [(trial, find) for trial, find in every if find.verdict.status == status]

    @cached_property
    def ranked(self) -> list[tuple[Trial, Find]]:
        """The best first, and of equals the earliest."""
        return sorted(self.finds, key=lambda each: self.merit_of(each[1]), reverse=True)

    @property
    def best(self) -> Find | None:
        return self.ranked[0][1] if self.ranked else None

    @property
    def entered(self) -> tuple[Trial, Find] | None:
        """The find that was last put forward, if it still counts."""
        return next((each for each in self.finds if self.entry and each[1].object == self.entry.object), None)

    @property
    def start(self) -> Find | None:
        return next((each.find for each in self.trials if each.program == START), None)

    @cached_property
    def by_program(self) -> dict[str, Find]:
        """What each has achieved itself, the best first."""
        found: dict[str, Find] = {}
        for trial, find in self.ranked:
            if trial.is_new and trial.program in self.programs:
                found.setdefault(trial.program, find)
        return found

    def gains(self, program: str | None = None) -> list[Trial]:
        """The trials that raised the best score, or that program's own."""
        found, best = [], None
        for trial, find in self.finds:
            if program in (None, trial.program) and trial.is_new and is_a_gain(self.merit_of(find), best):
                found.append(trial)
                best = self.merit_of(find)
        return found

    @property
    def cpu_seconds(self) -> float:
        return sum(each.cpu_seconds for each in self.trials)

    def against_target(self, score: str) -> Literal["missed", "reached", "beaten"] | None:
        """A figure such as 2.635 may have been cut short, so only 2.636 beats it."""
        if (given := self.search.target) is None:
            return None
        target = Decimal(written(given))
        margin = self.merit(score) - self.merit(str(target))
        last_digit = Fraction(10) ** int(target.as_tuple().exponent) if is_rounded(given) else 0
        return "missed" if margin < 0 else "beaten" if margin and margin >= last_digit else "reached"


def written(number: float) -> str:
    return repr(number).removesuffix(".0")


def is_rounded(target: float) -> bool:
    """Whether the figure may stand for a longer one."""
    return not written(target).lstrip("-").isdecimal()
