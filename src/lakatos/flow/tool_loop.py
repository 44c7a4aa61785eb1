"""A model that uses tools until it has an answer. Each turn is a call of its own.

Replies come from the ledger and results from the journal, so after a crash no turn is bought again.
"""

import itertools
from dataclasses import dataclass, field, replace
from functools import partial

import sqlalchemy as sa

from lakatos.errors import Rejected
from lakatos.flow import paper_tools, tool_offers
from lakatos.flow.context import Surroundings
from lakatos.flow.memory import Memory
from lakatos.flow.reply_repair import ModelResult, settle
from lakatos.flow.schema import NodeSpec
from lakatos.flow.tool_offers import LAST_TURN, Terms
from lakatos.flow.tool_requests import has_misplaced_request, requests_in
from lakatos.flow.toolbox import Toolbox, Use
from lakatos.flow.toolkits import OURS
from lakatos.models.caller import Answer, Caller, Question
from lakatos.models.catalog import CLIENTS
from lakatos.models.exchange import FunctionCall, FunctionResult, Message
from lakatos.models.ledger import OverBudget, decode_prompt, encode_prompt
from lakatos.models.spec import Seat
from lakatos.store import calls, texts
from lakatos.store.tables import Call
from lakatos.tools import client_tool
from lakatos.tools.computations import Computation

SCRATCH_FOLDER = "scratch"
_CUTS = (None, 10_000, 2_000, 300)  # the characters that are left of each result, as the window gets short
_SHARES = (1, 2, 4)  # what the cap of a last reply is divided by, as the budget gets short
_MISPLACED = (
    "Nothing was run. A block that uses a tool starts on a line of its own, outside any code fence or other block, "
    "and its closing tag ends a line."
)
_FULL = "Your context is nearly full."
_POOR = "The budget cannot pay for more."


def is_bought(call: Call) -> bool:
    return call.status in ("answered", "cut_off", "paused", "refused") or call.is_open_job or call.is_awaited


def last_turn(conn: sa.Connection, run: str, path: str) -> str:
    """The path of the newest turn of a node that has a reply."""
    turns = [each for each in calls.replies_under(conn, run, f"{path}#turn[") if each.reply]
    return max([*turns, *calls.at_path(conn, run, path)], key=lambda each: each.number).path if turns else path


def terms_of(run: Surroundings, seat: Seat, node: NodeSpec, *, is_one_of_many: bool) -> Terms:
    kit, given = run.kit(seat, node), {}
    if "literature" in kit.tools:
        with run.database.read() as conn:
            works = paper_tools.given_works(conn, run.lease.run, seat)
        given = {name: paper_tools.title_of(work) for name, work in works.items()}
    keeps_files = node.agent is not None and seat.purpose != "ladder" and not is_one_of_many
    part_size = min(paper_tools.LONGEST_PART, run.seating.context_size(seat.role) // 3)
    bench = run.workbench
    if seat.purpose == "ladder":  # beside the portable sandbox, other languages could read the proof
        bench = replace(bench, sandbox=replace(bench.sandbox, allow_unsandboxed=False))
    return Terms(kit, seat, node.turns, bench, keeps_files, part_size, given, run.offline)


@dataclass(frozen=True)
class _Turn:
    reply: Message
    uses: list[Use]
    remark: str

    def messages(self, note: str, longest: int | None) -> tuple[Message, Message]:
        shown = [each.shown(longest) for each in self.uses]
        if self.reply.calls:
            pairs = zip(self.reply.calls, shown, strict=True)
            results = tuple(FunctionResult(call.id, call.name, text) for call, text in pairs)
            return self.reply, Message("user", "\n\n".join(filter(None, [self.remark, note])), results=results)
        return self.reply, Message("user", "\n\n".join(filter(None, [*shown, self.remark, note])))


@dataclass
class ToolLoop:
    run: Surroundings
    caller: Caller
    memory: Memory
    terms: Terms
    _box: Toolbox | None = None
    _turns: list[_Turn] = field(default_factory=list)

    @property
    def scripts(self) -> list[Computation]:
        return self._box.scripts if self._box else []

    async def work(self, first: Question, told: str) -> ModelResult:
        """`told` is the offer in its prompt, which may have been bought when the seat had other tools."""
        kit = self.terms.kit
        box = self._box = self._toolbox(first)
        self._turns = []
        question = first = replace(first, functions=self.terms.functions() if kit.way == "functions" else ())
        offer = self.terms.offer() if told or kit.ours else ""
        news = "" if told == offer else f"Your tools have changed.\n\n{offer}"
        has_ours = bool(set(OURS) & {*kit.wanted}) or bool(told and news)
        answer = await self._ask(box, question)
        self.run.windows.fitted(answer.spec.name, question.tokens)
        for turn in itertools.count(1):
            wanted = requests_in(answer.reply, first.form) if has_ours else []
            is_misplaced = has_ours and not wanted and has_misplaced_request(answer.reply.text, first.form)
            is_misplaced &= answer.reply.finish == "answered"
            path = f"{first.path}#turn[{turn + 1}]"
            bought = self._bought_after(question, answer, path)
            if not (bought or ((wanted or is_misplaced) and question.may_call)):
                break
            uses = [await box.use(each, turn, n, answer.call.number) for n, each in enumerate(wanted, 1)]
            said = "\n\n".join(filter(None, [_MISPLACED * is_misplaced, news]))
            self._turns.append(_Turn(answer.reply.message, uses, said))
            if bought:
                is_last = bought[-1].text.endswith(LAST_TURN) or turn >= self.terms.turns
                question = replace(first, path=path, messages=bought, may_call=not is_last)
                answer = await self._ask(box, question)
            else:
                question, answer = await self._go_on(box, first, replace(question, path=path))
            news = "" if news in question.messages[-1].text else news
        if wanted and not first.form:
            problem = f"it still wanted to use tools after {len(self._turns)} turns"
            self.caller.ledger.mark_invalid(answer.call.number, problem)
            return ModelResult(ok=False, seat=first.seat.name, problem=problem, model=answer.spec.name)
        return await settle(self.caller, replace(question, may_call=False), answer)

    def _toolbox(self, first: Question) -> Toolbox:
        name = texts.digest(first.path + encode_prompt(first.messages))
        bench = self.terms.workbench
        if first.seat.purpose == "ladder":  # away from the run's folder, where the proof is
            bench = replace(bench, folder=self.run.database.path.parent / "agents" / self.run.lease.run / name)
        elif not self.terms.keeps_files:
            bench = replace(bench, folder=self.run.folder.path / SCRATCH_FOLDER / f"{first.seat.name}-{name[:8]}")
        return Toolbox(self.run, self.caller.ledger, self.memory, first.path, self.terms, bench, name)

    async def _ask(self, box: Toolbox, question: Question) -> Answer:
        try:
            return await self._ask_with_server(box, replace(question, witness=partial(box.witness, question.path)))
        finally:  # a reply that is of no use has had its searches too
            box.keep_providers_uses(question.path)

    async def _ask_with_server(self, box: Toolbox, question: Question) -> Answer:
        """A coding client loops by itself within the call, and reaches our tools through a server."""
        has_client = any(self.caller.specs[each.model].provider in CLIENTS for each in question.seat.choices)
        if not (has_client and question.may_call and (functions := self.terms.functions())):
            return await self.caller.ask(question)
        numbers = itertools.count(1)

        async def answer(name: str, arguments: str) -> tuple[str, bool]:
            use = await box.use_by_client(FunctionCall("", name, arguments), question.path, next(numbers))
            return use.shown(), use.failed

        async with client_tool.serving([vars(each) for each in functions], answer) as command:
            return await self.caller.ask(replace(question, tool_server=command))

    def _bought_after(self, question: Question, answer: Answer, path: str) -> tuple[Message, ...]:
        """The prompt with which this reply was followed up, however that was worded."""
        with self.run.database.read() as conn:
            made = filter(is_bought, calls.at_path(conn, self.run.lease.run, path))
            prompts = [tuple(decode_prompt(texts.get(conn, each.prompt))) for each in made]
        said, reply = question.messages, answer.reply
        following = (each for each in prompts if len(each) == len(said) + 2 and each[0] == said[0])
        same = (
            each for each in following if (each[-2].text.strip(), each[-2].calls) == (reply.text.strip(), reply.calls)
        )
        return next(same, ())

    async def _go_on(self, box: Toolbox, first: Question, before: Question) -> tuple[Question, Answer]:
        """The next turn. If the window or the budget cannot bear more, it asks for the final reply."""
        left, why = self.terms.turns - len(self._turns), ""
        if left > 0:
            messages = (*before.messages, *self._turns[-1].messages(tool_offers.turns_left(left), None))
            question, why = replace(before, messages=messages), _FULL
            if question.tokens <= self.run.prompt_room(first.seat.role):
                try:
                    return question, await self._ask(box, question)
                except (Rejected, OverBudget) as error:
                    self._require_lack(error, question)
                    why = _POOR if isinstance(error, OverBudget) else _FULL
        question, answer = await self._close(box, first, before, f"{why} {LAST_TURN}".strip())
        if why:
            lack = "the budget was nearly spent" if why == _POOR else "its context was nearly full"
            self.caller.ledger.tell(f"{first.seat.name} was asked for its final reply early: {lack}.")
        return question, answer

    async def _close(self, box: Toolbox, first: Question, before: Question, note: str) -> tuple[Question, Answer]:
        role, cuts, shares = first.seat.role, list(_CUTS), list(_SHARES)
        window = self.run.seating.context_size(role)
        room = self.run.windows.at_most((self.run.prompt_room(role) + window) // 2, self.run.seating, role)
        shortfalls: list[OverBudget] = []
        while True:
            *earlier, last = self._turns
            cut = (message for each in earlier for message in each.messages("", cuts[0]))
            start = before.messages if cuts[0] is None else (*first.messages, *cut)
            seat = _with_caps_divided(first.seat, shares[0])
            question = replace(before, messages=(*start, *last.messages(note, cuts[0])), seat=seat, may_call=False)
            if question.tokens > room and len(cuts) > 1:
                del cuts[0]
                continue
            try:
                return question, await self._ask(box, question)
            except (Rejected, OverBudget) as error:
                self._require_lack(error, question)
                shortfalls += [error] if isinstance(error, OverBudget) else []
                (tries := shares if isinstance(error, OverBudget) else cuts).pop(0)
                if not tries:
                    raise shortfalls[0] if tries is shares else error from None

    def _require_lack(self, error: Rejected | OverBudget, question: Question) -> None:
        """Only for lack of room or money is a turn worded anew, and only if nothing has been paid for it."""
        made = self.caller.ledger.history(question.path, question.messages)
        if error.waiting_for not in ("context", "budget") or any(map(is_bought, made)):
            raise error


def _with_caps_divided(seat: Seat, share: int) -> Seat:
    choices = tuple(each.model_copy(update={"max_tokens": max(1, each.max_tokens // share)}) for each in seat.choices)
    return seat.model_copy(update={"choices": choices})
