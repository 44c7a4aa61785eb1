"""A coding client's MCP server, over stdio: python -m lakatos.tools.mcp_server FILE, which says how to reach the run.

It does nothing itself, so that no tool is used without the run's putting it on record.
"""

import asyncio
import contextlib
import json
import sys
from pathlib import Path
from typing import Any

from mcp.server import MCPServer
from mcp.types import CallToolResult, TextContent, Tool


class Messenger(MCPServer):
    def __init__(self, card: Path) -> None:
        super().__init__("lakatos", log_level="WARNING")
        self._card = card

    async def _ask(self, question: dict[str, Any]) -> Any:
        address, password = json.loads(self._card.read_bytes())
        if sys.platform != "win32" and isinstance(address, str):
            reader, writer = await asyncio.open_unix_connection(address)
        else:
            reader, writer = await asyncio.open_connection("127.0.0.1", address)
        with contextlib.closing(writer):
            writer.write(f"{password}\n{json.dumps(question)}\n".encode())
            return json.loads(await reader.read())

    async def list_tools(self) -> list[Tool]:
        listed = await self._ask({})
        return [Tool(name=it["name"], description=it["description"], input_schema=it["parameters"]) for it in listed]

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> CallToolResult:
        try:
            text, failed = await self._ask({"name": name, "arguments": arguments})
        except (OSError, ValueError):
            text, failed = "The run has ended, and no tool can be used. Stop here.", True
        return CallToolResult(content=[TextContent(type="text", text=text)], is_error=failed)


if __name__ == "__main__":
    Messenger(Path(sys.argv[1])).run("stdio")
