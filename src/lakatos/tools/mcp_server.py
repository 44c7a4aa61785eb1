"""The server of a coding client's one tool, over stdio: python -m lakatos.tools.mcp_server SETUP_JSON."""

import asyncio
import itertools
import os
import sys

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

from lakatos.errors import LakatosError
from lakatos.tools import client_tool
from lakatos.tools.computations import Script, Workbench
from lakatos.tools.sandbox import Sandbox
from lakatos.tools.scripts import Language


def serve(setup: client_tool.ServerSetup) -> None:
    """Until the client closes its end, which also ends a script that is still running."""
    os.chdir(setup.started_in)
    workbench = Workbench(Sandbox.find(setup.allow_unsandboxed), setup.limits, setup.folder)
    server = MCPServer("lakatos", log_level="WARNING")
    one_at_a_time = asyncio.Lock()  # so that the log has the order in which scripts changed their folder
    numbers = itertools.count(1)  # not from the log: a client that is started again has forgotten every output

    @server.tool(description=_description(workbench, setup.most_scripts), structured_output=False)
    async def run_script(language: Language, code: str) -> str:
        if next(numbers) > setup.most_scripts:
            raise ToolError(f"Not run: all {setup.most_scripts} scripts are used up. Give your final reply.")
        async with one_at_a_time:
            try:
                computation = await workbench.run(Script(language=language, code=code))
            except LakatosError as error:
                raise ToolError(str(error)) from None
            client_tool.append(setup.log, computation)
        return computation.output_in_words()

    server.run("stdio")


def _description(workbench: Workbench, most_scripts: int) -> str:
    return (
        f"Run a script ({', '.join(workbench.languages)}) and get what it prints. Each is a new process with "
        f"{workbench.limits.seconds:g} seconds and {workbench.limits.memory_mb} MB. Files in the working folder are "
        f"kept. You may run {most_scripts} scripts in all."
    )


if __name__ == "__main__":
    serve(client_tool.ServerSetup.model_validate_json(sys.argv[1]))
