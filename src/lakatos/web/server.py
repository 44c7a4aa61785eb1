"""Listening on loopback."""

import contextlib
import os
import re
import secrets
import socket
import threading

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
        self._workspace, self._socket = workspace, _listen(port)
        self.port: int = self._socket.getsockname()[1]
        self.origin = f"http://127.0.0.1:{self.port}"
        self.url = f"{self.origin}/?token={self.token}"
        app = create_app(workspace, self.token, self.port)
        config = uvicorn.Config(app, log_level="warning", lifespan="off", ws="none", timeout_graceful_shutdown=3)
        self._server = uvicorn.Server(config)

    def run(self) -> None:
        threading.Thread(target=self._warm_up, daemon=True).start()
        self._server.run([self._socket])

    def stop(self) -> None:
        self._server.should_exit = True

    def _warm_up(self) -> None:
        """What is slow only the first time is done while the reader looks at the first page."""
        with contextlib.suppress(Exception):  # the page that needs it will say what is wrong
            self._workspace.review_page()
            self._workspace.list_workflows()


def _listen(port: int | None) -> socket.socket:
    try:
        listener = socket.create_server(("127.0.0.1", USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        raise LakatosError(f"Port {port} cannot be used: {os.strerror(error.errno or 0)}. Name another.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer waits 40 ms for an acknowledgement
    return listener
