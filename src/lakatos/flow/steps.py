"""The two kinds of node that do work, a model call and a block, each run at most once for a given input."""

import asyncio
import inspect
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from lakatos.errors import LakatosError, Unavailable, Unusable
from lakatos.events import Notice
from lakatos.flow.context import Context, Surroundings
from lakatos.flow.graph import Block, ModelCall
from lakatos.models.caller import Answer, Caller
from lakatos.models.exchange import Message
from lakatos.models.spec import Seat
from lakatos.models.tags import InvalidReply, Tagged, quoted
from lakatos.store import journal, runs, texts

_REPAIR = (
    "Your reply could not be used: {problem}. None of it has been applied. "
    "Send the whole reply again, in the format asked for and within the length limit."
)
_NOT_YET = object()


class ModelResult(BaseModel):
    """The value of a model node. Only one that is `ok` has a text."""

    ok: bool
    seat: str
    text: str = ""
    reply: dict[str, Any] | None = None
    problem: str | None = None
    model: str | None = None
    family: str | None = None
    capable: bool = False
    weightless: bool = False


class Lapse(Unavailable):
    """An optional call that got no reply. `forgo` journals it as failed, so that the run can go on without it."""

    def __init__(self, cause: Unavailable, forgo: Callable[[], Any]) -> None:
        super().__init__(cause.waiting_for, str(cause))
        self.cause = cause
        self.forgo = forgo


async def _call(block: Block, arguments: dict[str, Any], context: Context) -> Any:
    # Through JSON, so that a block cannot change what other nodes see.
    given = to_jsonable_python(arguments) | ({"ctx": context} if block.takes_context else {})
    if inspect.iscoroutinefunction(block.function):
        return await block.function(**given)
    return await asyncio.to_thread(block.function, **given)


def _prompt(call: ModelCall, arguments: dict[str, Any], seat: Seat) -> Message:
    prompt = call.template.render(arguments)
    if not seat.instructions:
        return prompt
    own = quoted(seat.instructions, "your_instructions")
    return replace(prompt, text=f"{prompt.text}\n\nThe researcher adds, for you in particular:\n{own}")


class Steps:
    def __init__(self, run: Surroundings, caller: Caller) -> None:
        self._run = run
        self._caller = caller
        self._newest_seen = 0
        with run.database.read() as conn:
            self._entries = journal.entries(conn, run.lease.run)

    async def block(self, block: Block, arguments: dict[str, Any], path: str) -> Any:
        input_hash = texts.digest(texts.to_json([block.reference, arguments]))
        if (value := self._recall(path, input_hash)) is not _NOT_YET:
            return value
        context = Context(self._run, path)
        return self._commit(path, input_hash, await _call(block, arguments, context), context)

    async def condition(self, block: Block, arguments: dict[str, Any], path: str) -> Any:
        """A turn that has begun is always walked again. A "no" is not journalled, so that resume asks anew."""
        if (value := self._recall(path, block.reference)) is not _NOT_YET:
            return value
        context = Context(self._run, path)
        value = await _call(block, arguments, context)
        return value and self._commit(path, block.reference, value, context)

    async def model(self, call: ModelCall, arguments: dict[str, Any], path: str, number: int | None) -> Any:
        asked = call.template.render(arguments).text if call.live is None else texts.to_json(arguments)
        input_hash = texts.digest(f"{call.role}\n{call.form and call.form.__name__}\n{asked}")
        if (value := self._recall(path, input_hash)) is not _NOT_YET:
            return value
        seat = self._run.seating.seat(call.role, number)
        if call.live is not None:
            arguments = arguments | {"live": await self._live(call, arguments, seat, path, input_hash)}
        prompt = _prompt(call, arguments, seat)
        try:
            result = await self._ask(path, seat, prompt, call.form)
        except Unavailable as error:
            if not call.optional:
                raise
            failed = ModelResult(ok=False, seat=seat.name, problem=str(error))
            raise Lapse(error, lambda: self._commit(path, input_hash, failed)) from None
        if not (result.ok or call.optional):
            raise Unusable(path, f"{seat.name} gave no usable reply: {result.problem}. Resume to ask again.")
        self._run.has_new_replies = True
        return self._commit(path, input_hash, result)

    async def _live(self, call: ModelCall, arguments: dict[str, Any], seat: Seat, path: str, input_hash: str) -> Any:
        """What is true now, unless a call with an earlier reading has been paid for or is still open."""
        assert call.live is not None
        earlier = [entry for entry in self._entries.get(f"{path}#live", []) if entry.input_hash == input_hash]
        with self._run.database.read() as conn:
            readings = [journal.value_of(conn, entry) for entry in earlier]
        for reading in readings:
            made = self._caller.ledger.history(path, (_prompt(call, arguments | {"live": reading}, seat),))
            if any(each.is_open_job or each.status in ("answered", "cut_off", "paused", "refused") for each in made):
                return reading
        wanted = {name: arguments[name] for name in call.live.parameters if name in arguments}
        now = to_jsonable_python(await _call(call.live, wanted, Context(self._run, path)))
        return now if now in readings else self._commit(f"{path}#live", input_hash, now)

    async def _ask(self, path: str, seat: Seat, prompt: Message, form: type[Tagged] | None) -> ModelResult:
        answer = await self._caller.ask(path, seat, (prompt,), form)
        result = self._read(answer, seat, form)
        # Free prose that ran past the cap would only do so again.
        mendable = answer.reply.finish == "answered" or (answer.reply.finish == "cut_off" and form)
        if result.ok or not mendable:
            return result
        self._run.observer(Notice(f"Asking {seat.name} once to mend its reply: {result.problem}."))
        earlier = Message("assistant", answer.reply.text.strip() or "(empty)")
        repair = (prompt, earlier, Message("user", _REPAIR.format(problem=result.problem)))
        try:
            return self._read(await self._caller.ask(path, seat, repair, form), seat, form)
        except Unavailable as error:
            if error.waiting_for not in ("context", "reply"):
                raise
            return result

    def _read(self, answer: Answer, seat: Seat, form: type[Tagged] | None) -> ModelResult:
        spec = answer.spec
        result = ModelResult(ok=False, seat=seat.name, model=spec.name, family=spec.family, weightless=spec.toy)
        result.capable = spec.is_capable_at(answer.effort)
        if answer.reply.finish != "answered":
            return result.model_copy(update={"problem": answer.reply.problem})
        try:
            if not answer.reply.text.strip():
                raise InvalidReply("it is empty")
            parsed = form.parse(answer.reply.text).model_dump(mode="json") if form else None
        except InvalidReply as error:
            self._caller.ledger.mark_invalid(answer.call, str(error))
            return result.model_copy(update={"problem": str(error)})
        return result.model_copy(update={"ok": True, "text": answer.reply.text.strip(), "reply": parsed})

    def _recall(self, path: str, input_hash: str) -> Any:
        entries = self._entries.get(path, [])
        for entry in entries:
            if entry.input_hash == input_hash:
                self._newest_seen = max(self._newest_seen, entry.number)
                with self._run.database.read() as conn:
                    return journal.value_of(conn, entry)
        # A newer result upstream (an added round, say) is a good reason for another input. With none, the code or
        # the settings have drifted, and going on would buy the rest of the run a second time.
        if entries and entries[-1].number > self._newest_seen:
            raise LakatosError(
                "its input is not the one in the journal, so its result is neither reused nor bought again. "
                "Go back to the earlier settings or version, or start a new run from this one's documents."
            )
        return _NOT_YET

    def _commit(self, path: str, input_hash: str, result: Any, context: Context | None = None) -> Any:
        value = to_jsonable_python(result)
        with self._run.database.write() as conn:
            runs.held(conn, self._run.lease)
            for write in context.writes if context else ():
                write(conn)
            self._newest_seen = journal.append(conn, self._run.lease.run, path, input_hash, value)
        if context and context.wrote_documents:
            self._run.folder.sync()
        if context and context.events:
            self._run.refresh_views()
        for event in context.events if context else ():
            self._run.observer(event)
        return value
