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
    weightless: bool = False


class Lapse(Unavailable):
    """An optional call that got no reply. `forgo` journals it as failed, so that the run can go on without it."""

    def __init__(self, cause: Unavailable, forgo: Callable[[], Any]) -> None:
        super().__init__(cause.waiting_for, str(cause))
        self.cause = cause
        self.forgo = forgo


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
        # Through JSON, so that a block cannot change what other nodes see.
        given = to_jsonable_python(arguments) | ({"ctx": context} if block.takes_context else {})
        if inspect.iscoroutinefunction(block.function):
            result = await block.function(**given)
        else:
            result = await asyncio.to_thread(block.function, **given)
        return self._commit(path, input_hash, result, context)

    async def model(self, call: ModelCall, arguments: dict[str, Any], path: str, number: int | None) -> Any:
        prompt = call.template.render(arguments)
        input_hash = texts.digest(f"{call.role}\n{call.form and call.form.__name__}\n{prompt.text}")
        if (value := self._recall(path, input_hash)) is not _NOT_YET:
            return value
        seat = self._run.seating.seat(call.role, number)
        if seat.instructions:
            own = quoted(seat.instructions, "your_instructions")
            prompt = replace(prompt, text=f"{prompt.text}\n\nThe researcher adds, for you in particular:\n{own}")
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
        result = ModelResult(ok=False, seat=seat.name, model=answer.spec.name, weightless=answer.spec.toy)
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
        for event in context.events if context else ():
            self._run.observer(event)
        return value
