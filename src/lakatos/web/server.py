"""Listening on loopback."""

import os
import re
import secrets
import socket

import uvicorn

from lakatos.errors import LakatosError
from lakatos.web.app import create_app
from lakatos.workspace import Workspace

USUAL_PORT = 8742


class Server:
    """It listens as soon as it is made, so its address can be opened before it runs."""

    def __init__(self, workspace: Workspace, port: int | None = None) -> None:
        self.token = os.environ.get("LAKATOS_TOKEN") or secrets.token_urlsafe(24)
        if not re.fullmatch(r"[\w-]{16,}", self.token, re.ASCII):
            raise LakatosError("LAKATOS_TOKEN needs at least 16 characters: letters, digits, '-' and '_'.")
        self._socket = _listen(port)
        self.port: int = self._socket.getsockname()[1]
        self.origin = f"http://127.0.0.1:{self.port}"
        self.url = f"{self.origin}/?token={self.token}"
        app = create_app(workspace, self.token, self.port)
        config = uvicorn.Config(app, log_level="warning", lifespan="off", ws="none", timeout_graceful_shutdown=3)
        self._server = uvicorn.Server(config)

    def run(self) -> None:
        self._server.run([self._socket])

    def stop(self) -> None:
        self._server.should_exit = True


def _listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        raise LakatosError(f"Port {port} cannot be used: {os.strerror(error.errno or 0)}. Name another.") from None
