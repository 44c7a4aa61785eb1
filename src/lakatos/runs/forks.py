"""A new run that takes another's first rounds as they are, and goes on from there with other settings."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path

import sqlalchemy as sa

from lakatos.errors import LakatosError
from lakatos.flow import Workflow
from lakatos.flow.graph import Node, Repeat
from lakatos.models.keys import Environment
from lakatos.runs import continuation, transcripts
from lakatos.runs.estimates import History
from lakatos.runs.model_assignment import has_referee
from lakatos.runs.option_layers import Options
from lakatos.runs.plans import Plan
from lakatos.runs.stored_setup import Settings
from lakatos.runs.tool_setup import COMPUTE_FOLDER
from lakatos.settings.declarations import taken_by
from lakatos.store import calls, claim_records, journal, journal_copy, run_instructions, runs
from lakatos.strategies.auto.course import Situation
from lakatos.strategies.verify.roles import asks_the_referee, families_behind
from lakatos.trust.labels import Authors


@dataclass(frozen=True)
class Cut:
    parent: runs.Run
    settings: Settings
    rounds: int  # that are kept
    last_entry: int
    paths: list[str]  # of the kept rounds, and of the nodes before them
    authors: tuple[str | None, ...]  # of anything in the parent
    claims: dict[str, Authors]  # that the kept rounds filed, with their authors
    situation: Situation | None  # of a run of `auto`


def _main_loop(workflow: Workflow) -> Node:
    for node in workflow.body.nodes:
        if isinstance(node.loop, Repeat):
            return node
    raise LakatosError(f"The strategy {workflow.name} has no rounds to fork from.")


def _before(workflow: Workflow, loop: Node) -> set[str]:
    needed = set(loop.needs)
    for node in reversed(workflow.body.nodes):
        needed |= node.needs if node.name in needed else set()
    return needed


def find_cut(conn: sa.Connection, parent: runs.Run, workflow: Workflow, after: int | None) -> Cut:
    settings, loop = Settings.of(conn, parent), _main_loop(workflow)
    transcripts.require_done(parent.id, settings)
    entries, starts = journal.entries(conn, parent.id), dict[int, int]()
    for path, its in entries.items():  # in the order of their first entries
        if found := re.match(rf"{re.escape(settings.prefix + loop.name)}\[(\d+)\]", path):
            starts.setdefault(int(found[1]), its[0].number)
    finished = len(starts) if parent.state == "completed" else max(len(starts) - 1, 0)
    after = finished if after is None else after
    if not 0 <= after <= finished:
        raise LakatosError(f"{parent.id} can be forked after round 0 to {finished}, the last that it has finished.")
    last = (
        starts[after + 1] - 1 if after + 1 in starts else max((its[-1].number for its in entries.values()), default=0)
    )
    names = [*_before(workflow, loop), *(f"{loop.name}[{number}]" for number in range(1, after + 1))]
    authors = families_behind(conn, parent.id, settings.seating)
    case, kept = claim_records.load(conn, parent.id), {path for path, its in entries.items() if its[0].number <= last}
    items = (row.item for row in case.rows if row.run == parent.id and row.path in kept)
    claims = {item.claim: case.claim(item.claim).authors for item in items if isinstance(item, claim_records.Filing)}
    paths = [settings.prefix + name for name in names]
    return Cut(parent, settings, after, last, paths, authors, claims, Situation.of_any(conn, parent, after))


def require_changeable(changes: Options) -> None:
    if fixed := changes.model_fields_set & (Options.model_fields.keys() - taken_by("fork")):
        raise LakatosError(f"A fork keeps its parent's {fixed.pop()}.")


def plan(workflow: Workflow, cut: Cut, changes: Options, environment: Environment, history: History) -> Plan:
    """Its `rounds` are how many follow. Without them the fork runs to its parent's total, or for one more round."""
    old = cut.settings
    if fixed := [name for name, each in workflow.inputs.items() if each.fixed and name in changes.given]:
        raise LakatosError(f"A fork keeps its parent's {fixed[0]}. For another, start a new run.")
    options = old.options.under(changes)
    if "rounds" in old.inputs:
        rest = max(old.inputs["rounds"] - cut.rounds, 1)
        following = continuation.more_rounds(changes) if "rounds" in changes.by_name else rest
        total = changes.inputs.get("rounds", cut.rounds + following)
        options = options.under(Options.of({"rounds": total}))
    if "at_least" in old.inputs:
        options = options.under(Options.of({"inputs": {"at_least": cut.rounds + 1}}))
    # The kept rounds were written by the parent's models, so none of those is an independent referee of the fork.
    behind = old.model_copy(update={"seating": old.seating.model_copy(update={"other_authors": cut.authors})})
    new = continuation.plan_from(workflow, behind, options, environment, history, cut.rounds, forked_at=cut.situation)
    then = {
        name: value
        for name, value in old.inputs.items()
        if name != "problem" and value != new.settings.inputs.get(name)
    }
    then |= {name: old.inputs[name] for name in ("rounds", "at_least") if name in old.inputs}  # resume changes these
    new.settings.inherited = {path: then | old.inherited.get(path, {}) for path in cut.paths}
    seating = new.settings.seating
    if (
        seating.checking
        and not has_referee(seating)
        and any(asks_the_referee(seating, by) for by in cut.claims.values())
    ):
        referee = seating.first_choice("referee")
        new.warnings.append(f"Beyond that, {referee.name} audits each promoted claim that is kept, once.")
    return new


def create(conn: sa.Connection, run: str, cut: Cut, new: Plan, instructions: str | None) -> None:
    parent = cut.parent
    runs.create(
        conn, run, parent.title, new.workflow.source.to_json(), new.settings.to_json(), parent.book, parent.target
    )
    journal_copy.copy_beginning(conn, parent.id, run, cut.last_entry)
    note_origin(conn, run, cut)
    if instructions:
        run_instructions.add(conn, run, instructions, standing=True)


def note_origin(conn: sa.Connection, run: str, cut: Cut) -> None:
    parent, entries = cut.parent.id, journal.entries(conn, cut.parent.id)
    kept = {path.partition("#")[0] for path, its in entries.items() if its[0].number <= cut.last_entry}
    made = [call for call in calls.of_run(conn, parent) if call.reply and call.path.partition("#")[0] in kept]
    earlier = [model for each in journal.records_of(conn, parent, "fork") for model in each["models"]]
    models = sorted({*earlier, *(call.model for call in made)})
    journal.add_record(conn, run, "fork", {"run": parent, "round": cut.rounds, "models": models})


def copy_compute_folder(parent: Path, child: Path) -> None:
    """Plain files only: a script may have left links and pipes."""

    def odd(folder: str, names: list[str]) -> list[str]:
        paths = (Path(folder, name) for name in names)
        return [path.name for path in paths if path.is_symlink() or not (path.is_file() or path.is_dir())]

    if (parent / COMPUTE_FOLDER).is_dir():
        shutil.copytree(parent / COMPUTE_FOLDER, child / COMPUTE_FOLDER, symlinks=True, ignore=odd)
