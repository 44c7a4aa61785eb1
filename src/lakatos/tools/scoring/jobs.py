"""Has a scorer or a search program do one thing, each time in a new sandbox with an empty folder."""

import contextlib
import hashlib
import json
import math
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from lakatos.errors import LakatosError
from lakatos.tools import scripts
from lakatos.tools.computations import Workbench
from lakatos.tools.sandbox import Ran
from lakatos.tools.scoring import plain_data, tasks

Status = Literal["invalid", "tolerance", "floating", "exact"]  # the least first
BOUND = r"-?\d{1,301}(?:\.\d{1,30})?(?:E[-+]\d{1,3})?"
Bound = Annotated[str, Field(pattern=f"^{BOUND}$")]

SCORING_SECONDS = 60
VERIFIER = ("verify.py", "exact.py", "reals.py", "stand_ins.py", "plain_data.py")
_STARTING_SECONDS = 20  # the portable sandbox needs several, and more under load
_KILLED_BY_ALARM = 142
_LARGEST_RESULT = 20_000_000
_T = TypeVar("_T")


class Verdict(BaseModel):
    status: Status
    low: Bound = "0"
    high: Bound = "0"
    why: str = ""  # it is not exact
    was_reached: bool = True  # as opposed to a scorer that did not load, or hit a limit

    def bound(self, minimise: bool) -> str:
        """The less favourable end, so that rounding never adds to a score."""
        return self.high if minimise else self.low

    def agrees_with(self, other: "Verdict") -> bool:
        """Of two verdicts in exact arithmetic. One that could not be reached contradicts nothing."""
        if self.status == other.status == "exact":
            return Decimal(self.low) <= Decimal(other.high) and Decimal(other.low) <= Decimal(self.high)
        return self.status == other.status or "floating" in (self.status, other.status)


@dataclass(frozen=True)
class Harvest:
    objects: list[str]  # as the program left them
    ending: Literal["finished", "time", "failed"]
    output: str
    seconds: float


class ScorerFailed(LakatosError):
    """It gave no answer at all."""


def digest(text: str) -> str:
    """Spacing counts, since it does in Python."""
    return hashlib.sha256(text.strip().encode(errors="replace")).hexdigest()[:12]


@cache
def standalone(name: str) -> str:
    """A module of this package, for a folder where Lakatos is not installed."""
    text = Path(__file__).with_name(name).read_text("utf-8")
    return text.replace(f"from {__package__} import", "import").replace(f"from {__package__}.", "from ")


def _last_words(ran: Ran) -> str:
    return ran.output.strip().rpartition("\n")[2][:500] if ran.ended == "exit" else f"It hit the limit of {ran.ended}."


@dataclass
class Scorer:
    bench: Workbench
    code: str
    cpu_seconds: float = 0  # of all that it has run

    async def direction(self) -> bool | None:
        """Its `MINIMISE`, if it has one. This is also the test that it loads."""
        return (await self._ask("inspect", dict[str, bool])).get("minimise")

    async def verdict(self, text: str) -> Verdict:
        try:
            return await self._ask("score", Verdict, {"object.json": text})
        except ScorerFailed as error:
            return Verdict(status="invalid", why=f"The scorer gave no score. {error}", was_reached=False)

    async def exact_verdicts(self, texts: list[str]) -> list[Verdict]:
        found = await self._ask("score_exactly", list[Verdict], {"objects.json": json.dumps(texts)})
        if len(found) != len(texts):
            raise ScorerFailed("It did not score each object once.")
        return found

    async def dissent(self, text: str, theirs: Verdict) -> str:
        """What it has against another scorer's verdict. Rounding is no cause, unless it cannot do without."""
        try:
            (ours,) = await self.exact_verdicts([text])
        except ScorerFailed:
            ours = Verdict(status="floating")
        if ours.status == "floating" and not (ours := await self.verdict(text)).was_reached:
            return ""
        if ours.status == "invalid":
            return ours.why
        return "" if math.isclose(float(ours.low), float(theirs.low), rel_tol=1e-9) else f"it gives {ours.low}"

    async def repaired(self, text: str) -> str | None:
        """An object very near this one, which has yet to be scored."""
        return (await self._run("repair", {"object.json": text}))[1].get(tasks.BEST)

    async def drawing(self, text: str, form: type[_T]) -> _T | None:
        with contextlib.suppress(ScorerFailed):
            return await self._ask("draw", form, {"object.json": text}) if "draw" in self.code else None
        return None

    async def examples(self, code: str) -> list[str]:
        return await self._ask("list_examples", list[str], {"examples.py": code})

    async def search(self, program: str, starts: list[str], seconds: float, seed: int, minimise: bool) -> Harvest:
        order = json.dumps({"seconds": seconds, "seed": seed, "minimise": minimise})
        files = {"program.py": program, "order.json": order, "starts.json": f"[{','.join(starts)}]"}
        ran, left = await self._run("search", files, seconds)
        is_out_of_time = ran.ended == "time" or ran.exit_code == _KILLED_BY_ALARM
        ending: Any = "finished" if ran.ok else "time" if is_out_of_time else "failed"
        output = ran.output + f"\n{_last_words(ran)}" * (ran.ended not in ("exit", "time"))
        return Harvest(
            [left[name] for name in (tasks.BEST, tasks.REFUSED) if name in left], ending, output, ran.seconds
        )

    async def _ask(self, task: str, form: type[_T], files: Mapping[str, str] = {}) -> _T:
        ran, left = await self._run(task, files)
        try:
            return TypeAdapter(form).validate_json(left[tasks.RESULT])
        except (KeyError, ValidationError):
            raise ScorerFailed(_last_words(ran) or "Its answer has the wrong form.") from None

    async def _run(
        self, task: str, files: Mapping[str, str], seconds: float = SCORING_SECONDS
    ) -> tuple[Ran, dict[str, str]]:
        """With the files that it has left."""
        bench, modules = self.bench, {name: standalone(name) for name in (*VERIFIER, "variations.py", "tasks.py")}
        most = min(seconds + _STARTING_SECONDS, bench.limits.seconds)
        data = await bench.data.contents()
        given: dict[str, str | bytes] = {**data, **modules, "scorer.py": self.code, **files}
        with tempfile.TemporaryDirectory(prefix="lakatos-", ignore_cleanup_errors=True) as name:
            limits, folder = bench.limits.model_copy(update={"seconds": most}), Path(name)
            code = f"import tasks\ntasks.{task}()"
            ran = await scripts.run_script(bench.sandbox, "python", code, folder, limits, given, cpu_seconds=most)
            self.cpu_seconds += ran.cpu_seconds
            sizes = {tasks.RESULT: _LARGEST_RESULT} | dict.fromkeys((tasks.BEST, tasks.REFUSED), plain_data.LARGEST + 1)
            return ran, {
                each: _start_of(folder / each, size) for each, size in sizes.items() if (folder / each).is_file()
            }


def _start_of(file: Path, size: int) -> str:
    with file.open("rb") as stream:
        return stream.read(size).decode(errors="replace")
