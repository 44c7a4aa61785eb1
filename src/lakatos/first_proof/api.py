"""Planning a First Proof batch, and running it."""

from pathlib import Path
from typing import Any, Unpack

from lakatos.errors import LakatosError
from lakatos.events import Notice, Observer, ignore
from lakatos.first_proof import batch_plans
from lakatos.first_proof.batch_plans import BatchPlan
from lakatos.first_proof.contenders import Contender
from lakatos.first_proof.drafts import Drafts
from lakatos.first_proof.output_files import OutputFolder, ProblemOutput
from lakatos.first_proof.schedule import BatchSchedule
from lakatos.papers import lists
from lakatos.runner.loop import Runner
from lakatos.runs.home import Home
from lakatos.settings.keywords import FirstProofKeywords
from lakatos.store import runs


class BatchInterrupted(KeyboardInterrupt):
    """Ctrl-C, raised once every run has been put away and the outputs are written."""

    def __init__(self, summary: dict[str, Any]) -> None:
        super().__init__("the batch is stopped")
        self.summary = summary


def plan_first_proof(
    home: Home,
    problems: str | Path,
    output: str | Path,
    *,
    parallel: int | None = None,
    **options: Unpack[FirstProofKeywords],
) -> BatchPlan:
    """The forecast of `first_proof` with the same arguments. It spends and stores nothing."""
    return batch_plans.plan(home, *_open(problems, output), parallel, options)


def first_proof(
    home: Home,
    problems: str | Path,
    output: str | Path,
    *,
    parallel: int | None = None,
    wait: bool = False,
    on_event: Observer = ignore,
    **options: Unpack[FirstProofKeywords],
) -> dict[str, Any]:
    """Run or resume the batch that writes to `output`, and return what its run_summary.json says.

    `options` are those of `solve`, for each problem. With `wait` it stays for relayed replies.
    On a shared database, `parallel=0` leaves the work to the workers.
    """
    name, listed, folder = _open(problems, output)
    with folder.held():
        plan, record = batch_plans.plan(home, name, listed, folder, parallel, options), folder.record
        _require_trust(home, {*plan.started, *(batch_plans.run_id(folder, each) for each in listed.problems)})
        settings = (*plan.started.values(), *(task.plan.settings for task in plan.tasks.values()))
        runner = Runner(home, [each.options for each in settings], on_event, "live")
        runner.tell(Notice(str(plan)))
        if record.started_at != plan.deadline.started_at:  # no run came of the last start
            record.finished_at = None
        record.started_at, record.workspace = plan.deadline.started_at, str(home.path)
        (shelf := batch_plans.shelf_of(home, folder)).mkdir(parents=True, exist_ok=True)
        contenders = []
        for each in listed.problems:
            entry = ProblemOutput(each.id, batch_plans.run_id(folder, each), error=plan.refused.get(each.id))
            record.runs[entry.run], task = each.id, plan.tasks.get(each.id)
            drafts = Drafts(entry, shelf, task.plan.settings if task else None)
            contenders.append(Contender(home, plan, entry, drafts, runner.tell, wait))
        schedule = BatchSchedule(runner, plan, folder, contenders)
        schedule.publish()
        runner.run_many(schedule, plan.parallel)
        summary = schedule.finish()
    if runner.was_interrupted:
        raise BatchInterrupted(summary)
    if all(each.entry.error and not each.entry.report for each in contenders):  # such as a missing key
        raise LakatosError(contenders[0].entry.error)
    return summary


def _require_trust(home: Home, named: set[str]) -> None:
    """The output folder may have come with the workspace, so its list of the runs that exist is not believed."""
    with home.database.read() as conn:
        stored = [run for run in sorted(named) if runs.exists(conn, run)]
    for run in stored:
        home.require_trust(home.find_own(run))


def _open(problems: str | Path, output: str | Path) -> tuple[str, lists.ProblemList, OutputFolder]:
    file = Path(problems).expanduser()
    listed = lists.read_list(file)
    return file.name, listed, OutputFolder(Path(output).expanduser().absolute(), [each.id for each in listed.problems])
