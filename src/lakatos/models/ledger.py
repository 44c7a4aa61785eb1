"""One run's side of the ledger: reserving a call's worst case, and writing down how it ended."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import sqlalchemy as sa

from lakatos.errors import Parked, Stopped
from lakatos.events import CallEnded, CallStarted, Observer, dollars
from lakatos.models import pricing
from lakatos.models.brake import Brake
from lakatos.models.exchange import Message, Pending, Reply, Request, Usage, most_tokens
from lakatos.models.faults import Fault
from lakatos.models.keys import Environment
from lakatos.models.spec import ModelSpec, Seat
from lakatos.store import accounts, calls, runs, texts
from lakatos.store.calls import Call
from lakatos.store.database import Database

STOPPED_ON_REQUEST = "Stopped on request."


@dataclass(frozen=True)
class Budget:
    """An account that a role's calls are charged to, and how to tell the user that it is too small."""

    account: str
    title: str
    remedy: str  # with {total}, the figure that would let the call start
    share: float = 1.0  # of the figure that the user sets


def encode_prompt(messages: Sequence[Message]) -> str:
    return texts.to_json([asdict(message) for message in messages])


def decode_prompt(stored: str) -> list[Message]:
    return [Message(**message) for message in json.loads(stored)]


def price_earlier_calls(conn: sa.Connection, run: str, specs: Mapping[str, ModelSpec]) -> None:
    """Calls that were made at an unknown price count against the budget once it is known."""
    for call in calls.of_run(conn, run):
        spec = specs[call.model]
        if call.priced or call.cost_usd is not None or spec.billing == "unknown":
            continue
        cost = pricing.cost(spec, Usage.model_validate(call.usage)) if call.usage else None
        prompt = decode_prompt(texts.get(conn, call.prompt))
        held = pricing.worst_case(spec, most_tokens(prompt), spec.max_output) if cost is None else 0.0
        accounts.charge(conn, call.accounts, (cost or 0.0) + held)
        calls.update(conn, run, call.number, priced=True, cost_usd=cost, held_usd=held)


def _cents_up(amount: float) -> float:
    return math.ceil(round(amount * 100, 6)) / 100


@dataclass
class Ledger:
    database: Database
    lease: runs.Lease
    budgets: dict[str, list[Budget]]  # by role
    brake: Brake
    environment: Environment
    observer: Observer

    def history(self, path: str, messages: Sequence[Message]) -> list[Call]:
        with self.database.read() as conn:
            return calls.for_prompt(conn, self.lease.run, path, texts.digest(encode_prompt(messages)))

    def stored_bytes(self, key: str) -> bytes:
        with self.database.read() as conn:
            return texts.get_bytes(conn, key)

    def stored_reply(self, call: Call) -> Reply:
        assert call.status in ("answered", "cut_off", "refused", "paused")
        with self.database.read() as conn:
            text, thinking, continuation = (
                texts.get(conn, key) if key else "" for key in (call.reply, call.thinking, call.continuation)
            )
        usage = Usage.model_validate(call.usage) if call.usage else None
        return Reply(text, call.status, usage, thinking, call.problem, continuation or None)

    async def reserve(self, path: str, seat: Seat, spec: ModelSpec, request: Request, carried_tokens: int) -> int:
        """Write the call down and hold its worst case. Wait while other calls hold the room that it needs."""
        tokens = most_tokens(request.messages) + request.pdf_tokens + carried_tokens
        bound = pricing.worst_case_with_search if request.web_search else pricing.worst_case
        worst = bound(spec, tokens, request.max_tokens)
        budgets = self.budgets[seat.role]
        wait = 0.02
        while True:
            self.brake.check()
            with self.database.write() as conn:
                if runs.held(conn, self.lease).stop_requested:
                    raise Stopped(STOPPED_ON_REQUEST)
                if self._fits(conn, budgets, worst, seat):
                    number = calls.open_call(
                        conn,
                        self.lease,
                        [budget.account for budget in budgets],
                        worst,
                        path=path,
                        role=seat.role,
                        seat=seat.name,
                        model=spec.name,
                        family=spec.family,
                        effort=request.effort,
                        priced=spec.billing != "unknown",
                        prompt=texts.put(conn, encode_prompt(request.messages)),
                    )
                    break
            await self.brake.sleep(wait := min(wait * 1.5, 2.0))
        self.observer(CallStarted(number, path, seat.name, spec.name))
        return number

    def _fits(self, conn: sa.Connection, budgets: list[Budget], worst: float, seat: Seat) -> bool:
        by_name = {budget.account: budget for budget in budgets}
        tight = [account for account in accounts.get(conn, list(by_name)) if account.shortfall(worst)]
        if not tight:
            return True
        # A call in flight may settle for less than it holds, so there is no telling yet.
        if any(calls.about_to_settle(conn, account.name) for account in tight):
            return False
        account = max(tight, key=lambda each: each.shortfall(worst) / by_name[each.name].share)
        budget = by_name[account.name]
        more = _cents_up(account.shortfall(worst) / budget.share)
        total = _cents_up((account.used_usd + worst) / budget.share)
        raise Parked(
            "budget",
            f"The next {seat.role} call could cost {dollars(worst)}, and {budget.title} has "
            f"{dollars(max(0.0, (account.limit_usd or 0) - account.used_usd))} left. "
            f"It needs at least {dollars(more)} more: {budget.remedy.format(total=f'{total:.2f}')}",
            needs_usd=more,
        )

    def note_job(self, number: int, pending: Pending) -> None:
        self._update(number, job=pending.job, status="waiting" if pending.needs_person else "sent")

    def attach(self, call: Call) -> None:
        with self.database.write() as conn:
            runs.held(conn, self.lease)
            calls.update(conn, call.run, call.number, owner=self.lease.owner)
        self.observer(CallStarted(call.number, call.path, call.seat, call.model))

    def detach(self, number: int) -> None:
        """Leave a job open for a later advance. Nobody waits for its reservation meanwhile."""
        self._update(number, owner=None)
        self._announce(number)

    def withdraw(self, number: int) -> None:
        self._settle(number, 0.0, status="withdrawn")

    def record_reply(self, number: int, spec: ModelSpec, reply: Reply) -> None:
        self._settle(
            number,
            pricing.cost(spec, reply.usage),
            {"reply": reply.text, "thinking": reply.thinking or None, "continuation": reply.continuation},
            status=reply.finish,
            usage=reply.usage and reply.usage.model_dump(exclude_defaults=True),
            problem=reply.problem,
        )

    def record_fault(self, number: int, fault: Fault) -> None:
        self._settle(
            number,
            None if fault.maybe_billed else 0.0,
            {"reply": self.clean(fault.partial) or None},
            status="unknown" if fault.maybe_billed else "failed",
            fault=fault.kind,
            problem=self.describe(fault),
        )

    def mark_invalid(self, number: int, problem: str) -> None:
        self._update(number, problem=f"invalid reply: {problem}")

    def clean(self, text: str) -> str:
        """A model's text as it can be stored: no keys, NULs or halves of surrogate pairs."""
        return self.environment.redact(text).encode(errors="replace").decode().replace("\x00", "")

    def describe(self, fault: Fault) -> str:
        return self.clean(self.environment.redact_error(str(fault)))[:500]

    def _update(self, number: int, **values: Any) -> None:
        with self.database.write() as conn:
            calls.update(conn, self.lease.run, number, **values)

    def _settle(
        self, number: int, cost: float | None, long: dict[str, str | None] | None = None, **values: Any
    ) -> None:
        with self.database.write() as conn:
            keys = {name: texts.put(conn, text) for name, text in (long or {}).items() if text is not None}
            calls.settle(conn, self.lease.run, number, cost, **keys, **values)
        self._announce(number)

    def _announce(self, number: int) -> None:
        with self.database.read() as conn:
            call = calls.get(conn, self.lease.run, number)
        assert call is not None
        self.observer(CallEnded(number, call.path, call.seat, call.status, call.cost_usd, call.problem))
