"""The settings: each with its type, its help, the commands that take it, its flag, and its label on the web.

A strategy's own options are not here, but under `inputs` in its workflow.yaml.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, JsonValue
from pydantic.fields import FieldInfo

from lakatos.flow.inputs import InputSpec
from lakatos.models.spec import Effort, Mode, ModelFacts, Strict, ToolName
from lakatos.settings import outlines
from lakatos.tools.sandbox import Limits

SEARCHES = {"solve", "fork", "campaign", "compare", "first_proof"}
ONE_RUN = {"solve", "check", "recheck", "lemma", "polish", "ask", "formalise", "extract", "referee", "run", "fork"}
STUDIES = {"calibrate", "compare"}
GOES_ON = {"resume", "fork"}  # `resume` takes nothing that shapes a prompt which the journal already holds
EVERY = {*SEARCHES, *ONE_RUN, *STUDIES, *GOES_ON}
CONSTRUCT = "construct"
DEFAULT_BUDGET_USD = 25.0  # of a single run
WHO_CHECKS = "changes whose checks may raise a label"


@dataclass(frozen=True)
class Setting:
    help: str
    commands: set[str]
    flag: str = ""  # with the form of its value; "..." at the end if it may be repeated
    web: str = ""  # its label. Without one, no request can set it
    effect: str = ""  # why it needs approval when a folder's lakatos.toml has it
    helps: Mapping[str, str] = field(default_factory=dict)  # for the commands where it means something else

    def __call__(self, default: Any = None, **limits: Any) -> Any:
        declared = Field(default, description=self.help, **limits)
        declared.metadata.append(self)
        return declared

    def flag_of(self, command: str) -> tuple[str, str]:
        return self.flag, self.helps.get(command, self.help)


def _split(value: Any) -> Any:
    return value.split(",") if isinstance(value, str) else value


def _as_a_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _tool_names(value: Any) -> Any:
    return [] if value == "none" else _split(value)


def _by_model_alone(value: Any) -> Any:
    return {"model": value} if isinstance(value, str | list) else value


Names = Annotated[tuple[str, ...], BeforeValidator(_split, json_schema_input_type=str | list[str]), Field(min_length=1)]
Tools = Annotated[tuple[ToolName, ...], BeforeValidator(_tool_names, json_schema_input_type=str | list[str])]
Level = Literal[Effort, "default"]
Files = str | Path | Sequence[str | Path]


class SeatOptions(Strict):
    """For the whole run, or for one role or seat."""

    model: Names | None = Setting(
        "PROVIDER:MODEL for every role, then any fallbacks.", EVERY, "--model M[,M...]", "Model"
    )()
    effort: Level | None = Setting(
        "Reasoning effort: none, minimal, low, medium, high, xhigh, max or default.",
        EVERY,
        "--effort [ROLE=]LEVEL...",
        "Reasoning effort",
    )()
    max_tokens: int | None = Setting(
        "Output cap of a call, reasoning included.", EVERY, "--max-tokens [ROLE=]N...", "Most tokens a call"
    )(ge=1)
    reasoning_mode: Mode | None = Setting(
        "standard, or pro for a model that has it.", EVERY, "--reasoning-mode [ROLE=]MODE...", "Reasoning mode"
    )()
    tools: Tools | None = Setting(
        "For the roles that seek a proof, or for one role: web_search, code_execution, literature, sandbox, or none.",
        {*SEARCHES, "check", "run"},
        "--tools [ROLE=]TOOL[,TOOL]...",
        "Tools",
    )()
    instructions: str | None = Setting(
        "Instructions for the whole run.", {*SEARCHES, "check", "run"}, "--instruct [ROLE=]TEXT...", "Instructions"
    )()
    budget: float | None = Setting(
        f"The most that the run, or a role, spends in all. [default: {DEFAULT_BUDGET_USD:g}]",
        EVERY,
        "--budget [ROLE=]USD...",
        "Budget in dollars",
        helps=dict.fromkeys(["campaign", *STUDIES], "The most that it ever spends.")
        | {"first_proof": "The most that each problem, or a role in it, spends."}
        | {"resume": "A new total for the run, or for a role, with what is spent already."},
    )(ge=0)


class RunOptions(SeatOptions):
    """Those that a run stores, and that lakatos.toml may hold."""

    strategy: str = Setting(
        f"A built-in one (see `workflow list`), or FILE.yaml. [default: {outlines.DEFAULT}]",
        {"solve", "campaign", "extract", "first_proof", "fork"},
        "--strategy NAME",
        helps={
            "solve": "A built-in one (see `workflow list`), or FILE.yaml. [default: auto]",
            "fork": "Go on with this one, from the documents, notes and promoted claims of that round.",
            "extract": "Your own copy of the extract workflow.",
            "first_proof": "A copy of council.",
        },
    )(outlines.DEFAULT)
    inputs: dict[str, JsonValue] = Setting(
        "An input of the workflow.", {*SEARCHES, "extract", "run"}, "--set NAME=VALUE...", "Inputs"
    )({})
    roles: dict[str, Annotated[SeatOptions, BeforeValidator(_by_model_alone)]] = Setting(
        "The model of one role or seat: verifier=M, prover2=M, checker=M.",
        EVERY,
        "--role ROLE=M...",
        "Roles",
        helps={"compare": "The model of one role or seat. The judge is grader=M."},
    )({})
    models: dict[str, ModelFacts] = Setting("Facts about models, such as prices and addresses.", EVERY)({})
    author: Names | None = Setting(
        "Who wrote the proof: person:NAME or a model. May be repeated.",
        {"solve", "check", "recheck", "lemma", "referee", "calibrate"},
        "--author WHO...",
        "Who wrote the proof",
        effect=WHO_CHECKS,
    )()
    note_authors: (
        Annotated[tuple[str, ...], BeforeValidator(_as_a_list, json_schema_input_type=str | list[str])] | None
    ) = Setting("The authors of exported notes.", set())()
    verify: bool = Setting(
        "Send results up the ladder. [default: yes]", SEARCHES | GOES_ON, "--verify/--no-verify", "Use the ladder"
    )(True)
    literature: bool | None = Setting(
        "Also search for whether the result is known.",
        {"solve", "check", "extract", "campaign", *GOES_ON},
        "--literature/--no-literature",
        "Search for whether the result is known",
        helps=dict.fromkeys(["extract", "campaign"], "Search for known solutions. [default: yes]"),
    )()
    offline: bool = Setting(
        "Send nothing to anyone but the model.", EVERY, "--offline/--no-offline", "Send nothing to anyone but the model"
    )(False)
    interactive: bool = Setting(
        "Pause between rounds.", {"solve", "check", *GOES_ON}, "--interactive/--no-interactive", "Pause between rounds"
    )(False)
    hours: float | None = Setting(
        "Time limit of a run in all. Waiting for a person does not count.",
        EVERY,
        "--hours H",
        "Time limit in hours",
        helps={"first_proof": "The deadline of the whole batch, from its first start. [default: 24]"},
    )(gt=0)
    call_hours: float = Setting("Time limit of one call. [default: 6]", EVERY, "--call-hours H")(6.0, gt=0)
    retries: int = Setting("How often a call that fails is tried again.", EVERY)(5, ge=0, le=100)
    retry_wait: float = Setting("The first wait before a retry, in seconds.", EVERY)(1.0, gt=0)
    verification_share: float = Setting("Of the budget, kept for checking.", SEARCHES | GOES_ON)(0.25, ge=0, le=0.9)
    campaign: str | None = Setting("The shared budget that also pays for the run.", ONE_RUN)()
    sandbox: Limits = Setting("What a script may use of this machine.", EVERY - {"ask"})(Limits())
    allow_unsandboxed: bool = Setting(
        "With no sandbox, run what models write on this machine anyway.",
        EVERY - {"ask"},
        "--allow-unsandboxed",
        effect="what models write may run with your files and your network",
    )(False)


class WorkSettings(BaseModel):
    """What to work on, and how a campaign or a study goes about it. Their own functions check these."""

    model_config = ConfigDict(defer_build=True)

    context: Files = Setting(
        "A paper or arXiv id that the provers may read.", {"solve", "campaign"}, "--context PAPER..."
    )()
    premises: str | Sequence[str] = Setting(
        "A promoted claim that may be cited, or all of a run's. May be repeated.",
        {"solve", "check"},
        "--premise RUN[/CLAIM]...",
    )()
    source: Files = Setting(
        "A work that is cited, to compare quotations with. May be repeated.",
        {"solve", "check", "recheck", "lemma", "referee", "resume", "campaign", "calibrate"},
        "--source FILE|FOLDER...",
    )()
    # Not among the RunOptions, so that no lakatos.toml can hand a private file to a model.
    data: Files = Setting(
        "A file of your own that scripts can read. May be repeated.",
        {"solve", "check", "run", "campaign", "recheck"},
        "--data FILE...",
        helps={"recheck": "A data file that the bundle names. May be repeated."},
    )()
    since: date | None = Setting(
        "For an arXiv category: papers from this day on; 3d is three days ago.", {"extract", "campaign"}, "--since DATE"
    )()
    limit: int | None = Setting("For an arXiv category: at most the newest N.", {"extract", "campaign"}, "--limit N")()
    column: str | dict[str, str] | None = Setting(
        "For a problem list: the column of the statements.", {"campaign", "compare"}, "--column NAME"
    )()
    read_as: Literal["problems", "papers"] | None = Setting(
        "Read files as `problems` or `papers`.", {"campaign"}, "--as KIND"
    )()
    name: str | None = Setting(
        "[default: after its sample and models]",
        {"campaign", *STUDIES},
        "--name NAME",
        "Name of the campaign",
        helps={"campaign": "[default: after the first source]"},
    )()
    collection: str | None = Setting("Sources with one configuration.", {"campaign"}, "--collection NAME")()
    stages: Sequence[Mapping[str, Any]] | None = Setting(
        "Stages, by total rounds and perhaps a model: 1,4,8.", {"campaign"}, "--escalate N[=M][,...]"
    )()
    problem_budget: float | None = Setting(
        "The most for one problem.",
        {"campaign", "compare"},
        "--problem-budget USD",
        "Dollars a problem",
        helps={"compare": "The most for a strategy on a problem."},
    )()
    repeat: bool | None = Setting("Also attack problems that were attacked before.", {"campaign"}, "--repeat")()
    retry: bool = Setting(
        "Take up what has failed again.", {"campaign", *STUDIES}, "--retry", "Take up the failed problems again"
    )(False)
    strategies: str | Sequence[str] = Setting(
        f"To hold against repeated `direct`. [default: {outlines.DEFAULT}]", {"compare"}, "--strategy NAME[,NAME]..."
    )()
    audited: float | None = Setting("Of unflagged runs, to audit. [default: 0.05]", {"campaign"}, "--sample SHARE")(
        alias="sample"
    )
    sample: int | None = Setting(
        "Draw N of the problems. [default: all]",
        STUDIES,
        "--sample N",
        helps={"calibrate": "Draw N proofs, half of them correct. [default: all]"},
    )()
    seed: int = Setting("Of the draw. [default: 1]", STUDIES, "--seed N")()
    exclude: Sequence[int] = Setting("Rows to leave out of the draw.", {"calibrate"}, "--exclude ROW[,ROW]...")()
    plant: int = Setting("Also check N correct proofs with a planted error.", {"calibrate"}, "--plant N")()
    parallel: int = Setting(
        "Problems at once in this process. [default: 16]",
        {"campaign", "worker", "first_proof", *STUDIES},
        "--parallel N",
        helps={"first_proof": "Problems at once. [default: all, up to 32]"},
    )()


DECLARED = RunOptions.model_fields | WorkSettings.model_fields


def setting_of(declared: FieldInfo) -> Setting:
    return next(each for each in declared.metadata if isinstance(each, Setting))


def taken_by(command: str) -> dict[str, FieldInfo]:
    if command == CONSTRUCT:  # it is `solve` with that strategy, and with no proof to start from
        return {
            name: each for name, each in taken_by("solve").items() if name not in ("strategy", "author", "premises")
        }
    return {each.alias or name: each for name, each in DECLARED.items() if command in setting_of(each).commands}


def options_for(command: str) -> dict[str, InputSpec]:
    """Those of the built-in strategies that a command takes."""
    if command == CONSTRUCT:
        return outlines.searches()[CONSTRUCT].options
    every = outlines.built_in_options().items()
    return {name: each for name, each in every if command in SEARCHES or (command == "resume" and each.resumable)}
