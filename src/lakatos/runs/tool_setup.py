"""The sandbox and the programs that a run will use, and what it has to do without."""

from collections.abc import Collection
from pathlib import Path

from lakatos.flow.census import Census
from lakatos.flow.seats import Seating
from lakatos.flow.toolkits import kit_of
from lakatos.runs.option_layers import Options
from lakatos.tools import scripts, tex
from lakatos.tools.computations import Workbench
from lakatos.tools.data import Data
from lakatos.tools.sandbox import Sandbox

COMPUTE_FOLDER = "compute"
_ANYWAY = "To run what the models write on this machine anyway, add --allow-unsandboxed."
_LOST = {"code": "no script is run", "tex": "no draft is compiled", "lean": "Lean is not run"}


def workbench(options: Options, run_folder: Path, data: Data) -> Workbench:
    return Workbench(Sandbox.find(options.allow_unsandboxed), options.sandbox, run_folder / COMPUTE_FOLDER, data)


def unread_data(tools: Collection[str], options: Options, seating: Seating, census: Census) -> list[str]:
    """The warning for a run whose data is of no use to it, or to none but its checkers."""
    sandbox = Sandbox.find(options.allow_unsandboxed)
    able = {
        seat.purpose
        for stage in (census, *census.stages.values())
        for seat in seating.seats.values()
        for node in stage.nodes.get(seat.role, ())
        if seating.checking or seat.purpose != "ladder"
        if "sandbox" in kit_of(seat, seating.models, node, sandbox=sandbox).tools
    }
    seeks = any(seat.purpose == "search" and seat.role != "transcriber" for seat in seating.seats.values())
    if not sandbox.can_run:
        return ["THE DATA WILL NOT BE READ: only scripts can open it, and there is no sandbox to run them in."]
    if "code" in tools or able - {"ladder"} or (able and not seeks):
        return []
    if able:
        return ["Only the checkers can read the data: no other role can run scripts. Add --tools sandbox."]
    return ["THE DATA WILL NOT BE READ: only scripts can open it, and no role can run them. Add --tools sandbox."]


def _beside_portable(tools: Collection[str], sandbox: Sandbox) -> list[str]:
    if sandbox.allow_unsandboxed:
        exposed = "what the models write in TeX, Lean or an algebra system will run with your files and your network"
        return [f"NO SANDBOX but for Python: {exposed}. {sandbox.why_no_programs}"]
    lost = [text for tool, text in _LOST.items() if tool in tools and tool != "code"]
    if "code" in tools and (others := scripts.available()[1:]):
        lost.append(f"no script is run in {' or '.join(others)}")
    said = f"The portable sandbox runs only Python, so {' and '.join(lost)}. {sandbox.why_portable} {_ANYWAY}"
    return [said] if lost else []


def warnings(tools: Collection[str], options: Options, seating: Seating | None = None) -> list[str]:
    # A checker does without scripts and loses nothing by it.
    if seating and any(
        seat.purpose != "ladder" and "sandbox" in kit_of(seat, seating.models).tools for seat in seating.seats.values()
    ):
        tools = {*tools, "code"}
    if not tools:
        return []
    sandbox, said = Sandbox.find(options.allow_unsandboxed), []
    if sandbox.problem and sandbox.can_run:
        said.append(f"NO SANDBOX: what the models write will run with your files and your network. {sandbox.problem}")
    elif sandbox.problem:
        lost = " and ".join(text for tool, text in _LOST.items() if tool in tools)
        said.append(f"There is no sandbox, so {lost}. {sandbox.problem} {_ANYWAY}")
    elif sandbox.deno:
        said += _beside_portable(tools, sandbox)
    if "tex" in tools and not tex.is_installed():
        said.append("TeX is not installed, so drafts are not compiled, no page limit is kept, and there is no PDF.")
    return said
