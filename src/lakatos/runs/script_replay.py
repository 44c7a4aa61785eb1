"""Running a run's stored scripts again, to see whether they print the same."""

import re
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from lakatos.coroutines import wait_for
from lakatos.errors import LakatosError, suggest
from lakatos.runs import data_files, tool_setup
from lakatos.runs.home import Home
from lakatos.runs.imported import CUT_PATH
from lakatos.runs.stored_setup import Settings
from lakatos.settings.declarations import Files
from lakatos.store import claim_records, journal
from lakatos.tools.computations import Placed, Workbench

_FOLDER = re.compile(rf"""(?<![^\s"'])(?:{re.escape(CUT_PATH)}|/[^\s"']+)/""")


@dataclass(frozen=True)
class Replay:
    script: str
    language: str
    same: bool  # in its output and its ending
    ending: str
    output: str
    earlier_output: str


async def _in_order(computations: list[Placed], bench: Workbench) -> list[Replay]:
    found, folders = [], list(dict.fromkeys(each.folder for each in computations))
    with tempfile.TemporaryDirectory(prefix="lakatos-", ignore_cleanup_errors=True) as root:
        for old in computations:
            new = await replace(bench, limits=old.limits, folder=Path(root, str(folders.index(old.folder)))).run(old)
            same = new.ending == old.ending and _is_alike(old.ran.output, new.ran.output)
            found.append(Replay(old.id, old.language, same, new.ending, new.ran.output, old.ran.output))
    return found


def _is_alike(earlier: str, now: str) -> bool:
    """In a bundle the sender's folders are cut out of the output, as they are from a library's warning."""
    return earlier == now or (CUT_PATH in earlier and _FOLDER.sub("", earlier) == _FOLDER.sub("", now))


def rerun(home: Home, run: str, script: str | None = None, *, data: Files = ()) -> list[Replay]:
    """Run one of a run's scripts again, or all in their order, under the stored limits. Nothing is changed.

    `data` are the files that a bundle names and does not carry.
    """
    found = home.find(run)
    home.require_trust(found)
    with home.database.read() as conn:
        options = Settings.of(conn, found).options
        stored = journal.records_of(conn, found.id, "computation")
        if not stored:
            raise LakatosError("This run has run no script.")
        own = data_files.of_run(conn, found, data_files.read(data, home.environment(home.configured())))
    # A sender does not set this machine's limits, and those in a script's own record were never approved.
    limits = home.configured().sandbox if found.book.startswith(claim_records.IMPORTED) else options.sandbox
    every = [Placed.model_validate(each | {"limits": limits}) for each in stored]
    files = data_files.stored(home.database, own.files, own.contents)
    bench = tool_setup.workbench(options, home.folder(found.id), files)
    if script is None:
        return wait_for(_in_order(every, bench))
    if not (places := [place for place, each in enumerate(every) if each.id.lower() == script.lower()]):
        raise LakatosError(f"This run has no script {script!r}; {suggest(script, {each.id for each in every})}")
    chosen = next((place for place in reversed(places) if not every[place].is_a_check), places[-1])
    alone = wait_for(_in_order([every[chosen]], bench))
    # It may have read what the scripts before it left in the folder.
    beside = [each for each in every[: chosen + 1] if each.folder == every[chosen].folder]
    return alone if alone[0].same or len(beside) == 1 else wait_for(_in_order(beside, bench))[-1:]
