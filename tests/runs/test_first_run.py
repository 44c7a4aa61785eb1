"""With no key: what is found on the machine, and what is said before the embedded model is downloaded."""

import base64
import contextlib
import json
import shlex
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import huggingface_hub
import pytest

from lakatos.models.providers import LOCAL

OLLAMA = {"/": "Ollama is running", "/v1/models": [("nomic-embed-text", ""), ("big:cloud", ""), ("qwen3:8b", "")]}


@pytest.fixture
def machine(monkeypatch, tmp_path):
    """One with no client, no server and no model, on which Lakatos may look."""
    for folder in ("home", "bin", "hub"):
        (tmp_path / folder).mkdir()
    if node := shutil.which("node"):
        (tmp_path / "bin" / "node").symlink_to(node)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("LAKATOS_DENO", "none")
    for name in ("XDG_CONFIG_HOME", "DBUS_SESSION_BUS_ADDRESS"):
        monkeypatch.delenv(name, raising=False)
    for provider in LOCAL.values():
        monkeypatch.setenv(provider.url_variable, "none:")
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.delenv("LAKATOS_NO_LOOKUP")
    return tmp_path


@pytest.fixture
def serve(machine, monkeypatch):
    """Put a server with these pages in a provider's place. It returns the headers of its requests."""

    def start(provider, pages):
        asked = []

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                asked.append(self.headers)
                page = pages.get(self.path, "<html>")
                if not isinstance(page, str):
                    page = json.dumps({"data": [{"id": name, "owned_by": owner} for name, owner in page]})
                self.send_response(200)
                self.end_headers()
                self.wfile.write(page.encode())

        server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        stack.callback(server.shutdown)
        monkeypatch.setenv(LOCAL[provider].url_variable, f"http://127.0.0.1:{server.server_port}/v1")
        return asked

    with contextlib.ExitStack() as stack:
        yield start


def found(workspace):
    return [each.model for each in workspace.choices().found]


def test_a_server_is_named_with_its_command_before_the_download_and_is_not_used(serve, cli, problem, monkeypatch):
    monkeypatch.setenv("OLLAMA_API_KEY", "made-up")
    asked, file = serve("ollama", OLLAMA), problem.rename(problem.with_name("two leaves.md"))
    plan = cli("solve", file, "--dry-run", "--json").json

    first, second = plan["warnings"][:2]
    assert shlex.split(first.partition("To use it: ")[2]) == [
        "lakatos",
        "solve",
        str(file),
        "--model",
        "ollama:qwen3:8b",
    ]
    assert "downloading HuggingFaceTB/SmolLM2-1.7B-Instruct (3.4 GB)" in second
    assert all(each["model"].startswith("embedded:") for each in plan["roles"])
    assert not any("authorization" in headers for headers in asked)


def test_servers_are_data_in_python_and_rows_of_doctor(serve, workspace):
    serve("vllm", {"/v1/models": [("Qwen/Qwen3-32B", "vllm")]})
    serve("llamacpp", {"/v1/models": [("smol.gguf", "llamacpp")]})
    names = ["llamacpp:smol.gguf", "vllm:Qwen/Qwen3-32B"]

    assert found(workspace) == names
    assert set(names) <= set(workspace.choices().models) & {each.name for each in workspace.doctor()}
    assert "choose the model llamacpp:smol.gguf" in workspace.plan(text="Is 91 prime?").warnings[0]


@pytest.mark.parametrize(
    ("provider", "pages"),
    [
        ("vllm", {}),
        ("vllm", {"/v1/models": [("gpt-5.5", "a-paid-proxy")]}),
        ("vllm", {"/v1/models": [("a; echo b", "vllm"), (None, "vllm")]}),
        ("ollama", OLLAMA | {"/": "Something else"}),
        ("ollama", OLLAMA | {"/v1/models": []}),
    ],
)
def test_what_is_no_usable_server_is_passed_over(serve, workspace, provider, pages):
    asked = serve(provider, pages)
    assert (found(workspace), bool(asked)) == ([], True)


@pytest.mark.parametrize("variable", ["LAKATOS_NO_LOOKUP", "OPENAI_API_KEY"])
def test_nothing_is_sought_with_a_key_or_without_lookups(serve, workspace, monkeypatch, variable):
    asked = serve("ollama", OLLAMA)
    monkeypatch.setenv(variable, "1")
    assert (found(workspace), asked) == ([], [])


@pytest.fixture
def clients(program):
    return {name: program(name) for name in ("codex", "claude")}


def test_a_client_is_found_only_if_it_is_logged_in_to_a_subscription(clients, machine, workspace, monkeypatch):
    for name, path in clients.items():
        (machine / "bin" / name).symlink_to(path)
    assert found(workspace) == []

    login = Path.home() / ".codex" / "auth.json"
    login.parent.mkdir(exist_ok=True)
    login.write_text(json.dumps({"OPENAI_API_KEY": "made-up"}))
    (Path.home() / ".claude.json").write_text(json.dumps({"primaryApiKey": "sk-ant-made-up"}))
    assert found(workspace) == []

    token = f"e30.{base64.urlsafe_b64encode(b'{   }').decode().rstrip('=')}.e30"
    tokens = dict.fromkeys(("id_token", "access_token", "refresh_token"), token)
    login.write_text(json.dumps({"tokens": tokens, "last_refresh": "2999-01-01T00:00:00Z"}))
    (Path.home() / ".claude.json").unlink()
    monkeypatch.setenv("CLAUDE_CODE_OAUTH_TOKEN", "a-made-up-subscription")
    assert found(workspace) == ["codex:", "claude-code:"]
