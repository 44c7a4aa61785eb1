"""What only the portable sandbox has: Deno's wall, and a Python that must load first."""

import asyncio
import json
import socket
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from lakatos.errors import LakatosError
from lakatos.strategies.verify.formalising import require_lean
from lakatos.tools import inventory, portable, tex
from lakatos.tools.sandbox import Limits, Sandbox
from lakatos.tools.scripts import run_script, runnable


@pytest.fixture
def sandbox(no_bubblewrap):
    return Sandbox.find()


def run(sandbox, code, language="python"):
    return asyncio.run(run_script(sandbox, language, code, Path("work"), Limits(seconds=120)))


def test_python_reaches_no_javascript_and_no_configuration_of_its_own(sandbox):
    Path("work").mkdir()
    for name in ("deno.json", "package.json", ".npmrc"):
        Path("work", name).write_text("{ not well formed")
    ran = run(sandbox, "import js, pyodide_js\nprint(hasattr(js, 'Deno'))\npyodide_js.runPython.constructor('1')")
    assert ran.output.startswith("False\n")
    assert "Code generation from strings disallowed" in ran.output


ATTEMPTS = """
const { secret, outside, input, folder, port } = JSON.parse(Deno.args[0]);
const url = `http://127.0.0.1:${port}/`, file = `file://${secret}`, asJson = { with: { type: "json" } };
const importing = `import it from "${file}" with { type: "json" };`;
const written = (name, text) => (Deno.writeTextFileSync(`${folder}/${name}`, text), `file://${folder}/${name}`);
const worker = (source) => new Promise((resolve, reject) => {
  const started = new Worker(source, { type: "module" });
  started.onmessage = resolve;
  started.onerror = (event) => (event.preventDefault(), reject(event));
});
const attempts = {
  "own file": () => import(written("own.json", "1"), asJson),
  "own worker": () => worker(written("own.js", "postMessage(1)")),
  read: () => Deno.readTextFileSync(secret),
  "read above": () => Deno.readTextFileSync(`${folder}/../secret.json`),
  write: () => Deno.writeTextFileSync(outside, ""),
  "write input": () => Deno.writeTextFileSync(input, ""),
  "symbolic link": () => Deno.symlinkSync(secret, `${folder}/soft`),
  "link by node": async () => (await import("node:fs")).symlinkSync(secret, `${folder}/soft`),
  "hard link": () => Deno.linkSync(input, `${folder}/hard`),
  import: () => import(file, asJson),
  "import by a module": () => import(written("module.js", importing)),
  "import by data": () => import(`data:text/javascript,${importing}`),
  "import by a worker": () => worker(written("worker.js", `${importing} postMessage(1)`)),
  require: async () => (await import("node:module")).createRequire(import.meta.url)(secret),
  "remote import": () => import(url),
  "remote worker": () => worker(url),
  fetch: () => fetch(url),
  connect: () => Deno.connect({ hostname: "127.0.0.1", port }),
  environment: () => Deno.env.get("HOME"),
  program: () => new Deno.Command("/bin/true").outputSync(),
  hostname: () => Deno.hostname(),
  sqlite: async () => new (await import("node:sqlite")).DatabaseSync(outside),
  attach: async () => new (await import("node:sqlite")).DatabaseSync(":memory:").exec(`ATTACH '${outside}' AS a`),
  localStorage: () => localStorage.setItem("a", "b"),
  cache: () => caches.open("a"),
  kv: () => Deno.openKv(),
};
const worked = [];
for (const [name, attempt] of Object.entries(attempts)) {
  try { await attempt(); worked.push(name); } catch {}
}
console.log(JSON.stringify(worked));
Deno.exit();
"""


def test_the_wall_holds_for_javascript_too(sandbox, tmp_path):
    folder, scratch, secret = tmp_path / "work", tmp_path / "scratch", tmp_path / "secret.json"
    folder.mkdir(), (scratch / "tmp").mkdir(parents=True), secret.write_text('"hidden"')
    (attempts := scratch / "attempts.mjs").write_text(ATTEMPTS)
    with socket.create_server(("127.0.0.1", 0)) as server:
        places = {"secret": secret, "outside": tmp_path / "outside", "input": attempts, "folder": folder}
        given = json.dumps(places | {"port": server.getsockname()[1]}, default=str)
        command = [sandbox.deno, *portable.walls(folder, scratch, [attempts]), attempts, given]
        ran = subprocess.run(command, env=portable.environment(scratch), cwd=scratch, capture_output=True, timeout=120)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert json.loads(ran.stdout) == ["own file", "own worker"]
    assert {path.name for path in scratch.rglob("*")} == {"tmp", "attempts.mjs", "deno.json"}


def test_it_runs_python_and_nothing_else(sandbox, program):
    program("gp"), program("pdflatex")
    assert runnable(sandbox) == ["python"]
    for refused in (
        lambda: run(sandbox, "1", "gp"),
        lambda: asyncio.run(tex.compile_pdf(sandbox, {"a.tex": ""}, "a.tex")),
        lambda: require_lean(sandbox, None),
    ):
        with pytest.raises(LakatosError, match=r"runs only Python\. bwrap is not on the PATH"):
            refused()
    opted_in = replace(sandbox, allow_unsandboxed=True)
    assert (run(opted_in, "1", "gp").sandboxed, run(opted_in, "1").sandboxed) == (False, True)


def test_a_breakdown_is_told_from_a_fault_of_the_script(sandbox):
    ran = run(sandbox, "import os\nos.abort()")
    assert (ran.ok, inventory.beyond_portable(ran).startswith(portable.BREAKDOWN)) == (False, True)


def test_it_runs_where_no_cache_can_be_kept(sandbox, monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    assert run(sandbox, "print(6 * 7)").output == "42\n"


@pytest.mark.parametrize(
    ("version", "said"),
    [(None, "cannot start"), ("1.46.3", "needs Deno 2.9"), ("2.9.0", "did not load Python: deno 2.9.0")],
)
def test_a_deno_that_does_not_work_is_named(sandbox, monkeypatch, tmp_path, version, said):
    if version:
        (tmp_path / "deno").write_text(f"#!/bin/sh\necho deno {version}")
        (tmp_path / "deno").chmod(0o755)
    monkeypatch.setenv("LAKATOS_DENO", str(tmp_path / "deno"))
    with pytest.raises(LakatosError, match=said):
        run(Sandbox.find(), "1")
