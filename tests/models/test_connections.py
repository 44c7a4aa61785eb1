"""The way to a provider: proxies, certificates, and a connection that breaks while the process is busy."""

import asyncio
import base64
import json
import ssl
import subprocess
import threading
import time
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from bench.harness import KEY, MODELS, variables_for
from lakatos import LakatosError
from lakatos.models import backends, catalog
from lakatos.models.exchange import Message, Request
from lakatos.models.faults import Fault
from lakatos.models.keys import Environment
from lakatos.models.spec import ModelFacts


class Server(BaseHTTPRequestHandler):
    """A provider, or a proxy that answers in its place and opens no tunnel."""

    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        self.server.heard.append((self.path, self.headers))
        chunks = [{"delta": {"content": "word "}}] * self.server.words + [{"finish_reason": "stop"}]
        data = "".join(f"data: {json.dumps({'choices': [each]})}\n\n" for each in chunks).encode()
        self.send_response(self.server.status)
        self.send_header("location", "/elsewhere")
        self.send_header("transfer-encoding", "chunked")
        self.end_headers()
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
        self.wfile.write(self.server.ending)

    def do_CONNECT(self):
        self.send_error(407)


@pytest.fixture
def serve(tmp_path, monkeypatch, program):
    def start(scheme="http", *, words=1, ending=b"0\r\n\r\n", status=200, is_trusted=True):
        server = stack.enter_context(HTTPServer(("127.0.0.1", 0), Server))
        vars(server).update(heard=[], words=words, ending=ending, status=status)
        server.url = f"{scheme}://127.0.0.1:{server.server_port}"
        if scheme == "https":
            key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
            made = [
                "req",
                "-x509",
                "-newkey",
                "rsa:2048",
                "-nodes",
                "-subj",
                "/CN=test",
                "-addext",
                "subjectAltName=IP:127.0.0.1",
            ]
            subprocess.run([program("openssl"), *made, "-keyout", key, "-out", certificate], check=True)
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, key)
            server.socket = context.wrap_socket(server.socket, server_side=True)
            if is_trusted:
                monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        stack.callback(server.shutdown)
        return server

    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    with ExitStack() as stack:
        yield start


def ask(server, *, is_busy=False):
    async def exchange():
        environment = Environment(variables_for(server.url))
        spec = catalog.describe(MODELS["chat"], ModelFacts(), environment)
        async with backends.http_client() as http:
            backend = backends.connect(spec, environment, http, None, print)
            call = asyncio.create_task(backend.send(Request((Message("user", "Prove it."),), None, 100)))
            while is_busy and not call.done():
                time.sleep(0.02)
                await asyncio.sleep(0)
            return await call

    return asyncio.run(exchange())


@pytest.mark.parametrize("scheme", ["http", "https"])
@pytest.mark.parametrize("ending", [b"", b"HTTP/1.1 502 Bad Gateway\r\n\r\n"], ids=["closed", "garbled"])
def test_a_busy_process_reads_all_that_came_before_the_connection_broke(serve, scheme, ending):
    reply = ask(serve(scheme, words=4_000, ending=ending), is_busy=True)
    assert (reply.finish, reply.text) == ("answered", "word " * 4_000)


def test_a_server_with_an_unknown_certificate_gets_no_key(serve):
    server = serve("https", is_trusted=False)
    with pytest.raises(Fault, match="certificate") as raised:
        ask(server)
    assert (raised.value.maybe_billed, server.heard) == (False, [])


def test_a_redirect_is_not_followed(serve):
    server = serve(status=307)
    with pytest.raises(Fault, match="HTTP 307"):
        ask(server)
    assert len(server.heard) == 1


@pytest.mark.parametrize(("variable", "scheme"), [("HTTP_PROXY", "http://"), ("all_proxy", "")])
def test_calls_go_through_the_proxy_unless_their_host_is_excepted(serve, monkeypatch, tmp_path, variable, scheme):
    provider, proxy = serve(), serve()
    (netrc := tmp_path / "netrc").write_text("default login me password private\n")
    monkeypatch.setenv("NETRC", str(netrc))
    monkeypatch.setenv(variable, proxy.url.replace("http://", f"{scheme}me:secret@"))
    assert ask(provider).text == "word "
    ((address, headers),) = proxy.heard
    assert (address, provider.heard) == (f"{provider.url}/v1/chat/completions", [])
    assert headers["authorization"] == f"Bearer {KEY}"
    assert headers["proxy-authorization"] == f"Basic {base64.b64encode(b'me:secret').decode()}"

    monkeypatch.setenv("NO_PROXY", "localhost, 127.0.0.1")
    ask(provider)
    assert (len(proxy.heard), len(provider.heard)) == (1, 1)


def test_a_proxy_that_refuses_costs_nothing_and_its_password_is_not_shown(serve, monkeypatch):
    provider, proxy = serve("https"), serve()
    monkeypatch.setenv("HTTPS_PROXY", proxy.url.replace("//", "//me:secret@"))
    with pytest.raises(Fault, match="no connection: 407") as raised:
        ask(provider)
    assert (raised.value.maybe_billed, "secret" in str(raised.value)) == (False, False)


@pytest.mark.parametrize("address", ["http://me:sec#ret@127.0.0.1:1", "ftp://me:secret@127.0.0.1:1"])
def test_a_proxy_that_cannot_be_used_is_refused_before_any_call(solve, simulator, monkeypatch, address):
    monkeypatch.setenv("HTTPS_PROXY", address)
    with pytest.raises(LakatosError, match="The proxy cannot be used") as raised:
        solve()
    assert (simulator.calls, "sec" in str(raised.value)) == ([], False)
