"""How a coding client reaches our tools: its MCP server passes each request to the run's own process."""

import asyncio
import contextlib
import json
import secrets
import socket
import sys
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path
from typing import Any

Answering = Callable[[str, str], Awaitable[tuple[str, bool]]]  # from a name and its JSON to a text, and if it failed
_LONGEST_LINE = 2**26
_LONGEST_FOLDER = 70  # the address of a socket has about 100 bytes


@contextlib.asynccontextmanager
async def serving(functions: list[dict[str, Any]], answer: Answering) -> AsyncIterator[tuple[str, ...]]:
    """Gives the server's command. At the end, a use that is still under way is ended."""
    under_way: set[asyncio.Task[None]] = set()
    password = secrets.token_hex()  # any user of the machine can reach a port, and read a command line

    async def respond(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer):
            if not secrets.compare_digest((await reader.readline()).strip(), password.encode()):
                return
            asked = json.loads(await reader.readline())
            try:
                said = await answer(asked["name"], json.dumps(asked["arguments"])) if asked else functions
            except Exception:  # the run is being stopped, or cannot put the use on record
                said = "Tools cannot be used just now. Give your final reply.", True
            writer.write(json.dumps(said).encode())
            await writer.drain()

    def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        under_way.add(asyncio.create_task(respond(reader, writer)))

    within = "/tmp" if sys.platform != "win32" and len(tempfile.gettempdir().encode()) > _LONGEST_FOLDER else None
    with tempfile.TemporaryDirectory(prefix="lakatos-", dir=within) as private:
        address: str | int = str(Path(private, "socket"))
        if sys.platform != "win32" and hasattr(socket, "AF_UNIX"):
            server = await asyncio.start_unix_server(accept, str(address), limit=_LONGEST_LINE)
        else:
            server = await asyncio.start_server(accept, "127.0.0.1", 0, limit=_LONGEST_LINE)
            address = server.sockets[0].getsockname()[1]
        (card := Path(private, "tools")).write_text(json.dumps([address, password]))
        try:
            yield sys.executable, "-m", "lakatos.tools.mcp_server", str(card)
        finally:
            server.close()
            for task in under_way:
                task.cancel()
            await asyncio.gather(*under_way, return_exceptions=True)
