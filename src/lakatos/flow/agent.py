"""An agent node: a model that runs scripts in the sandbox until it has an answer.

Any model can, by replying with scripts. A coding client also gets the sandbox as its one tool, and loops by itself.
"""

from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import BaseModel, Field

from lakatos.flow.context import Context, Surroundings
from lakatos.flow.memory import Memory
from lakatos.flow.reply_repair import ModelResult, followed_by, settle
from lakatos.models.caller import Caller, Question
from lakatos.models.catalog import CLIENTS
from lakatos.models.ledger import encode_prompt
from lakatos.models.spec import Seat
from lakatos.models.tags import InvalidReply, Tagged, quoted
from lakatos.store import texts
from lakatos.tools import client_tool, scripts
from lakatos.tools.computations import Computation, Script, Workbench

_SCRIPTS_A_TURN = 4

_OFFER = """\
You can run scripts{by_tool}: reply with up to {most} blocks like this one and nothing after them, and you will be \
sent what they print. You have {turns} such turns. A reply with no script block is your final one.

<script language="python">
print(2 + 2)
</script>

The languages are {languages}. Each script is a new process, with {limits.seconds:g} seconds, \
{limits.memory_mb} MB and no network. Files in the working folder are kept. \
Print little, and report only output that you have been sent."""
_BY_TOOL = " with the tool run_script or, if you lack it, in turns"
_NO_OFFER = "No code can be run here. Say so where it matters, and report no output."


class AgentResult(ModelResult):
    scripts: list[Computation] = Field(default_factory=list)
    transcript: str = ""  # each script with its output, for a prompt


class _Block(BaseModel):
    language: scripts.Language
    text: str = Field(min_length=1)


class _Turn(Tagged):
    script: list[_Block] = Field(default_factory=list, max_length=_SCRIPTS_A_TURN)


def offer(run: Surroundings, seat: Seat, turns: int) -> str:
    """What is added to the prompt."""
    if not (languages := run.workbench.languages):
        return _NO_OFFER
    is_client = run.seating.models[seat.choices[0].model].provider in CLIENTS
    listed = ", ".join(f"`{name}` ({scripts.DESCRIPTIONS[name]})" for name in languages)
    return _OFFER.format(
        by_tool=_BY_TOOL * is_client, most=_SCRIPTS_A_TURN, turns=turns, languages=listed, limits=run.workbench.limits
    )


@dataclass
class Agent:
    """Replies come from the ledger and outputs from the journal, so after a crash every turn is asked as before."""

    run: Surroundings
    caller: Caller
    memory: Memory
    path: str
    done: list[Computation] = field(default_factory=list)
    _log: Path = field(init=False)
    _bench: Workbench = field(init=False)
    _taken: int = 0  # of the scripts in the client's log

    async def work(self, question: Question, turns: int) -> AgentResult:
        # Named by the prompt too: a node that is asked something else must not report the earlier scripts.
        name = texts.digest(self.path + encode_prompt(question.messages))
        self._log = self.run.database.path.parent / "agents" / self.run.lease.run / f"{name}.jsonl"
        self._bench = self.run.workbench
        if question.seat.purpose == "ladder":  # a blind check must not find the author's files
            self._bench = replace(self._bench, folder=self._log.with_suffix(""))
        if self._bench.languages:
            server = client_tool.command(self._bench, self._log, turns * _SCRIPTS_A_TURN)
            question = replace(question, tool_server=server)
        try:
            return await self._converse(question, turns)
        finally:  # a run that parks here may never be resumed
            self._take_the_clients_scripts()

    async def _converse(self, question: Question, turns: int) -> AgentResult:
        for turn in range(1, turns + 2):
            answer = await self.caller.ask(question)
            self._take_the_clients_scripts()
            try:
                wanted = _Turn.parse(answer.reply.text).script if answer.reply.finish == "answered" else []
            except InvalidReply as error:
                said = [f"Nothing was run: {error}."]
            else:
                if not wanted:
                    return self.result(await settle(self.caller, question, answer))
                said = [await self._run(each, f"{turn}.{n}") for n, each in enumerate(wanted, 1) if turn <= turns]
            said.append(f"Turns left: {turns - turn}." if turn < turns else "No turns are left. Give your final reply.")
            question = followed_by(question, answer.reply.text, "\n\n".join(said))
            question = replace(question, path=f"{self.path}#turn[{turn + 1}]")
        problem = f"it still wanted to run scripts after {turns} turns"
        return self.result(ModelResult(ok=False, seat=question.seat.name, problem=problem, model=answer.spec.name))

    def result(self, last: ModelResult) -> AgentResult:
        self._take_the_clients_scripts()
        transcript = "\n\n".join(each.in_full() for each in self.done)
        return AgentResult(**last.model_dump(), scripts=self.done, transcript=transcript)

    async def _run(self, block: _Block, place: str) -> str:
        script = Script(language=block.language, code=block.text)
        path = f"{self.path}#script[{place}]"
        if not (known := self.memory.recall_all(path, script.id)):
            if script.language not in self.run.workbench.languages:
                return f"{script.language} cannot be run here."
            self.caller.ledger.brake.check()
            known = [self._keep(path, await self._bench.run(script))]
        self.done.append(Computation.model_validate(known[0]))
        return quoted(self.done[-1].output_in_words(), "output")

    def _keep(self, path: str, computation: Computation) -> object:
        context = Context(self.run, path)
        context.keep_computation(computation)
        return self.memory.commit(path, computation.id, computation, context)

    def _take_the_clients_scripts(self) -> None:
        for computation in client_tool.logged(self._log)[self._taken :]:
            self._taken += 1
            path = f"{self.path}#client[{self._log.stem[:8]}.{self._taken}]"
            known = self.memory.recall_all(path, computation.id) or [self._keep(path, computation)]
            self.done.append(Computation.model_validate(known[0]))
