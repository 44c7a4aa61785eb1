"""The HTTP server: it routes each request to its protocol, and acts out the faults."""

import json
import re
import socket
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import ModuleType
from typing import TYPE_CHECKING, Any

from bench.provider import chat, gemini, messages, responses
from bench.provider.model import REFUSED_AT_THE_DOOR, Call

if TYPE_CHECKING:
    from bench.provider.simulator import Simulator

_ROUTES = {
    r"/chat/completions$": chat,
    r"/responses$": responses,
    r"/v1/messages$": messages,
    r":\w*[gG]enerateContent$": gemini,
}
_JOB = re.compile(r"/responses/resp_(\d+)(/cancel)?$")
_LONGEST_HOLD = 300


class Server(ThreadingHTTPServer):
    request_queue_size = 4096

    def __init__(self, port: int, simulator: "Simulator") -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.simulator = simulator

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # clients are killed on purpose
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Server

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def do_GET(self) -> None:
        path = self.path.partition("?")[0]
        if job := _JOB.search(path):
            self._poll(int(job[1]))
        elif path == "/stats":
            self._send(200, self.server.simulator.stats())
        elif path.endswith("/models"):
            self._send(200, {"object": "list", "data": [{"id": "gpt-5.5", "object": "model", "owned_by": "simulator"}]})
        else:
            self._send(404, {"error": {"message": "Not found."}})

    def do_POST(self) -> None:
        simulator, path = self.server.simulator, self.path.partition("?")[0]
        length = int(self.headers.get("content-length", 0))
        if len(data := self.rfile.read(length)) < length:
            return self._hang_up()
        if (job := _JOB.search(path)) and job[2]:
            call = simulator.calls[int(job[1]) - 1]
            call.cancelled = True
            return self._send(200, responses.unfinished(call, "cancelled"))
        protocol = next((module for pattern, module in _ROUTES.items() if re.search(pattern, path)), None)
        if protocol is None:
            return self._send(404, {"error": {"message": "Not found."}})
        body = json.loads(data)
        model = body.get("model") or re.findall(r"models/([^:]+)", path)[0]
        call = simulator.receive(protocol, model, body, {name.lower(): value for name, value in self.headers.items()})
        return self._answer(protocol, call, streamed=bool(body.get("stream")) or "stream" in path)

    def _answer(self, protocol: ModuleType, call: Call, streamed: bool) -> None:
        simulator = self.server.simulator
        if (
            call.body.get("background")
            and not streamed
            and call.fault not in (*REFUSED_AT_THE_DOOR, "drop", "gateway_timeout")
        ):
            return self._send(200, responses.unfinished(call, "queued"))
        if call.act.until is not None or call.fault == "hang":
            (call.act.until or simulator.closing).wait(_LONGEST_HOLD)
        if call.fault not in REFUSED_AT_THE_DOOR:
            time.sleep(simulator.latency)
        call.ended = time.monotonic()
        if call.fault in REFUSED_AT_THE_DOOR or call.fault == "gateway_timeout":
            self._send(*protocol.error(call, REFUSED_AT_THE_DOOR.get(call.fault, 504)), _limit_headers(call))
        elif call.fault in ("drop", "hang") or (not streamed and call.fault in ("drop_midway", "early_end")):
            self._hang_up()
        elif streamed:
            self._stream(call, *protocol.events(call))
        else:
            self._send(200, protocol.whole(call))
        return simulator.finish(call)

    def _poll(self, number: int) -> None:
        simulator = self.server.simulator
        if number > len(simulator.calls) or simulator.calls[number - 1].fault == "lost_job":
            return self._send(404, {"error": {"message": "No such response."}})
        call = simulator.calls[number - 1]
        call.polls += 1
        if call.fault in ("failed_polls", "drop_midway") and call.polls <= 3:
            failure = {"error": {"code": "server_error", "message": "The poll failed."}}
            return self._hang_up() if call.polls == 1 else self._send(429 if call.polls == 2 else 500, failure)
        if call.cancelled or not simulator.is_ready(call):
            return self._send(200, responses.unfinished(call, "cancelled" if call.cancelled else "in_progress"))
        simulator.finish(call)
        return self._send(200, responses.whole(call))

    def _send(self, status: int, body: Any, headers: dict[str, str] | None = None) -> None:
        data = json.dumps(body).encode()
        self._begin(status, {"content-type": "application/json", "content-length": str(len(data)), **(headers or {})})
        self.wfile.write(data)

    def _stream(self, call: Call, body: list[chat.Event], closing: list[chat.Event]) -> None:
        self._begin(200, {"content-type": "text/event-stream", "transfer-encoding": "chunked"})
        for event in body if call.fault in ("early_end", "drop_midway") else body + closing:
            data = as_sse([event]).encode()
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
        if call.fault == "drop_midway":
            self._hang_up()
        else:
            self.wfile.write(b"0\r\n\r\n")

    def _begin(self, status: int, headers: dict[str, str]) -> None:
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def _hang_up(self) -> None:
        self.close_connection = True
        try:
            self.connection.shutdown(socket.SHUT_RDWR)
        except OSError:
            return


def as_sse(events: list[chat.Event]) -> str:
    return "".join(
        (f"event: {name}\n" if name else "") + f"data: {data if isinstance(data, str) else json.dumps(data)}\n\n"
        for name, data in events
    )


def _limit_headers(call: Call) -> dict[str, str]:
    if call.fault == "usage_limit":
        wait = call.act.retry_after or 7200
        return {
            "retry-after": str(int(wait)),
            "anthropic-ratelimit-unified-status": "rejected",
            "anthropic-ratelimit-unified-reset": str(int(time.time() + wait)),
            "anthropic-ratelimit-unified-representative-claim": "five_hour",
        }
    return {} if call.act.retry_after is None else {"retry-after": str(call.act.retry_after)}
