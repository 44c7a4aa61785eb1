"""The kinds of node that do work, each run at most once for a given input."""

from contextlib import AbstractContextManager
from typing import Any

from lakatos.errors import Parked
from lakatos.flow.blocks import call_block, is_quick
from lakatos.flow.context import Context, Surroundings
from lakatos.flow.graph import Block, Human
from lakatos.flow.memory import NOT_YET, Memory
from lakatos.flow.model_nodes import Inquiry
from lakatos.flow.overflows import Refits, Sizing
from lakatos.models.caller import Caller
from lakatos.store import questions, runs, texts


class Steps:
    def __init__(self, run: Surroundings, caller: Caller) -> None:
        self._run = run
        self._memory = Memory(run)
        self._refits = Refits()
        self.inquiry = Inquiry(run, caller, self._memory, self._refits)

    def flush(self) -> None:
        self._memory.flush()

    def watching_room(self) -> AbstractContextManager[None]:
        return self._run.database.watching_room()

    async def block(self, block: Block, arguments: dict[str, Any], path: str) -> Any:
        input_hash = texts.digest(texts.to_json([block.reference, arguments]))
        if sized_for := getattr(block.function, "sized_for", ()):
            self._refits.note(Sizing(path, input_hash, *sized_for))
        if (value := self._memory.recall(path, input_hash)) is not NOT_YET:
            return value
        context = Context(self._run, path, block.file, self._memory.last_at(path))
        if is_quick(block):
            return self._memory.note(path, input_hash, await call_block(block, arguments, context), context)
        self.flush()
        return self._memory.commit(path, input_hash, await call_block(block, arguments, context), context)

    async def condition(self, block: Block, arguments: dict[str, Any], path: str) -> Any:
        """A turn that has begun is always walked again. A "no" is not journalled, so that resume asks anew."""
        if (value := self._memory.recall(path, block.reference)) is not NOT_YET:
            return value
        context = Context(self._run, path, block.file)
        value = await call_block(block, arguments, context)
        # At once, even if it is quick: a fork tells by this entry which turn a person's edit belongs to.
        return value and self._memory.commit(path, block.reference, value, context)

    def human(self, node: Human, arguments: dict[str, Any], path: str) -> Any:
        question = node.template.render(arguments).text
        input_hash = texts.digest(question)
        if (value := self._memory.recall(path, input_hash)) is not NOT_YET:
            return value
        self.flush()
        with self._run.database.write() as conn:
            runs.held(conn, self._run.lease)
            answer = questions.ask(conn, self._run.lease.run, path, question, list(node.choices))
        if answer is None:
            raise Parked("answer", "The run has a question for you.")
        return self._memory.commit(path, input_hash, answer)
