"""First Proof batches, through the simulator."""

import json
import signal
import subprocess
import threading
import time
from collections import Counter
from datetime import datetime
from pathlib import Path

import pypdfium2
import pytest

from bench.provider import Act
from bench.provider.replies import critique, document, revision
from lakatos import LakatosError, Workspace
from lakatos.first_proof import submission_tex
from lakatos.runs import new_run
from tests.support import MODEL, PROBLEM, ROOT, eventually, in_turn, read_until

REAL_INPUT = ROOT.parent / "shared" / "data" / "problems" / "first-proof-2.json"
OUT = Path("out")
COMMAND = ("first-proof", "input.json", "--output", OUT, "--model", MODEL, "--rounds", 1, "--no-verify", "--json")
COMMAND += ("--set", "exposition=false")
CITING = r"By \cite{konig}. % \bibliography{old}" + "\n" + r"\bibliographystyle{plain}\bibliography{references}"
BOOKS = r"""@book{konig, author="D. K{\"o}nig", title={{G}raphen, endliche}, publisher={Teubner}, year=1936}
@book{unused, author={N. Obody}, title={Uncited}, publisher={None}, year=2000}"""
BLOCK_THAT_HANGS = "import os, time\ndef wait() -> None:\n    while os.path.exists('hang'):\n        time.sleep(0.1)\n"


def write_input(statements):
    problems = [{"id": id_, "latex": latex} for id_, latex in statements.items()]
    Path("input.json").write_text(json.dumps({"problems": problems}))


def summary():
    return json.loads((OUT / "run_summary.json").read_text())


def usage():
    return [json.loads(line) for line in (OUT / "token_usage.jsonl").read_text().splitlines()]


def solutions():
    return {each["id"]: each["latex"] for each in json.loads((OUT / "solutions.json").read_text())["solutions"]}


def column(name, found=None):
    return [each[name] for each in (found or summary())["per_problem"]]


@pytest.fixture
def batch(workspace, simulator):
    def run(statements=None, **options):
        write_input(statements or {"a": PROBLEM})
        usual = {"model": MODEL, "rounds": 1, "verify": False, "retry_wait": 0.001, "inputs": {"exposition": False}}
        return workspace.first_proof("input.json", OUT, **usual | options)

    return run


@pytest.fixture
def printed(program, tmp_path_factory):
    """The text of a document that plain pdflatex has compiled with no other file beside it."""
    pdflatex = program("pdflatex")

    def compile_alone(latex):
        folder = tmp_path_factory.mktemp("alone")
        (folder / "x.tex").write_text(latex)
        for _ in range(2):
            subprocess.run([pdflatex, "-halt-on-error", "x.tex"], cwd=folder, check=True, capture_output=True)
        return " ".join(page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(folder / "x.pdf"))

    return compile_alone


@pytest.mark.skipif(not REAL_INPUT.exists(), reason="First Proof's input file in ../shared/data is absent")
def test_the_real_input_gives_every_output(cli, simulator, no_programs):
    Path("input.json").write_bytes(REAL_INPUT.read_bytes())
    ids = [each["id"] for each in json.loads(REAL_INPUT.read_text())["problems"]]
    ran = cli(*COMMAND, "--budget", 50)

    assert (ran.code, ran.json, ran.json["completed_count"]) == (0, summary(), 10)
    assert ran.err.index("Budget: $500.00") < ran.err.index("[prob-001] run")
    assert solutions() == {id_: (OUT / f"{id_}.tex").read_text() for id_ in ids}
    assert (column("outcome"), column("solved")) == (["claimed_proof"] * 10, [False] * 10)
    assert (len(usage()), {line["problem_id"] for line in usage()}) == (len(simulator.calls), set(ids))
    assert {(line["provider"], line["model"]) for line in usage()} == {("openai-chat", "gpt-5.5")}
    assert ran.json["totals"]["cost_usd"] == pytest.approx(simulator.billed_usd)
    assert ran.json["totals"]["total_tokens"] == sum(c.input_tokens + c.output_tokens for c in simulator.calls)
    assert all("12pt" in call.prompt and "12 pages" in call.prompt for call in simulator.of_role("author"))


def test_every_file_compiles_alone(batch, simulator, sandbox_here, printed):
    def script(call):
        if "Rejected" in call.prompt:
            return Act("bad_request")
        draft = revision(CITING, references=BOOKS) if "Cited" in call.prompt else revision("Für \\noSuchCommand ∎")
        return Act(text=draft) if call.role == "author" else None

    simulator.script = script
    found = batch({"cited": document("Cited."), "broken": "Broken.", "rejected": "Rejected."})

    assert column("status", found) == ["completed", "completed", "parked"]
    assert sum("Rejected" in call.prompt for call in simulator.calls) == 1
    cited, broken, rejected = map(printed, solutions().values())
    assert ("By [1]" in cited, "Teubner" in cited, "\\newblock" in solutions()["cited"]) == (True, True, True)
    assert ("does not compile" in broken, "noSuchCommand" in broken, "no solution" in rejected) == (True, True, True)
    assert list(map(bool, column("tex_problems"))) == [False, True, False]


def test_the_references_are_in_place_before_bibtex_has_run(printed):
    text = printed(submission_tex.at_once(document(CITING), BOOKS).latex)
    assert ("By [1]" in text, "Graphen, endliche, Teubner, 1936" in text, "Uncited" in text) == (True, True, False)


def test_only_a_promoted_draft_is_solved(batch, workspace, no_programs):
    (found,) = batch(verify=True)["per_problem"]
    assert (found["outcome"], found["solved"]) == ("proved", True)

    (workspace.path / found["run"] / "answer.tex").write_text(document("Something else."))
    workspace.resume(found["run"])
    assert (column("solved", batch(verify=True)), "Something else" in solutions()["a"]) == ([False], True)


def test_ids_become_safe_and_distinct_file_names(batch, simulator, no_programs):
    ids = ["A", "a", "../up", "x/y", "..", "con", "問" * 200]
    simulator.script = lambda call: Act("bad_key")
    batch({id_: f"Problem {number}." for number, id_ in enumerate(ids)})
    files = column("file")
    assert (list(solutions()), files[0], len({name.lower() for name in files})) == (ids, "A.tex", len(ids))
    assert sorted(Path().rglob("*.tex")) == sorted(OUT / name for name in files)


def test_passing_faults_are_outlasted_and_every_call_is_listed(batch, simulator, no_programs):
    simulator.script = in_turn(author=[Act("server_error"), Act("drop"), Act("hang")])
    found = batch(retries=0, call_hours=2 / 3600)

    assert column("status", found) == ["completed"]
    lines = [(line["status"], line["cost_usd"], line["total_tokens"]) for line in usage() if line["role"] == "author"]
    assert lines[:3] == [("failed", 0, 0), ("unknown", None, None), ("unknown", None, None)]
    totals = found["totals"]
    assert totals["cost_usd"] is None
    assert totals["known_cost_usd"] < simulator.billed_usd <= totals["known_cost_usd"] + totals["possibly_billed_usd"]


def test_a_usage_limit_is_waited_for_only_if_it_resets_in_time(batch, simulator, no_programs, monkeypatch):
    monkeypatch.setattr("lakatos.models.faults.RetryPolicy.__init__.__defaults__", (1.0, 5, 60.0, 0.1, 2))
    limits = {"Soon": [0.3], "Late": [90_000]}

    def script(call):
        left = next(each for word, each in limits.items() if word in call.prompt)
        return Act("rate_limit", retry_after=left.pop()) if left else None

    simulator.script = script
    found = batch({"soon": "Soon.", "late": "Late."})
    assert (column("status", found), column("waiting_for", found)) == (["completed", "parked"], [None, "reset"])


def test_again_buys_nothing_and_a_changed_statement_is_a_new_run(batch, simulator, no_programs):
    first = batch({"a": "One.", "b": "Two."}, parallel=1)
    paid = len(simulator.calls)
    assert ["One." in call.prompt for call in simulator.calls] == [True] * (paid // 2) + [False] * (paid // 2)
    assert (batch({"a": "One.", "b": "Two."}), len(simulator.calls)) == (first, paid)

    second = batch({"a": "One.", "b": "Three."})
    assert [old == new for old, new in zip(column("run", first), column("run", second), strict=True)] == [True, False]
    assert len(usage()) == len(simulator.calls) == paid * 3 // 2


def test_a_higher_budget_goes_on_and_adds_no_rounds(batch, simulator, no_programs):
    simulator.script = lambda call: Act(text=critique("partial")) if call.role == "reviewer" else None
    assert column("stopped_by", batch(budget=0.01)) == ["budget"]
    assert (column("stopped_by", batch(budget=50)), len(simulator.of_role("author"))) == (["round limit"], 1)


def test_a_run_is_noted_before_it_is_created(batch, no_programs, monkeypatch):
    noted, create = [], new_run.create

    def watched(conn, run, start, plan):
        noted.append(run in (OUT / ".first-proof.json").read_text() and "no solution" in solutions()["a"])
        create(conn, run, start, plan)

    monkeypatch.setattr(new_run, "create", watched)
    batch()
    assert noted == [True]


def test_a_problem_that_cannot_be_planned_touches_no_other(batch, no_programs):
    small = "openai-chat:small"
    facts = {small: {"context": 20_000, "max_output": 4000, "price": {"input": 0, "output": 0}}}
    found = batch({"long": "word " * 50_000, "short": PROBLEM}, model=small, models=facts)
    assert (column("status", found), "too large" in column("reason", found)[0]) == (["failed", "completed"], True)


def test_a_relayed_batch_goes_on_with_the_same_command(batch, workspace, no_programs):
    (first,) = batch(model="relay:gpt-5.5")["per_problem"]
    assert (first["waiting_for"], usage()) == ("relay", [])
    workspace.reply(first["run"], 1, "It asks for two leaves.")

    def carry(event):
        if "002-author.prompt.md" in event.text:
            workspace.reply(first["run"], 2, revision("Carried by hand."))
        elif "003-" in event.text:
            workspace.stop(first["run"])

    (second,) = batch(model="relay:gpt-5.5", wait=True, on_event=carry)["per_problem"]
    assert (second["run"], len(usage()), "Carried by hand" in solutions()["a"]) == (first["run"], 2, True)


def test_files_of_others_are_never_overwritten(batch, simulator, no_programs):
    OUT.mkdir()
    (OUT / "a.tex").write_text("mine")
    with pytest.raises(LakatosError, match=r"a\.tex exists"):
        batch()
    assert ([file.name for file in OUT.iterdir()], simulator.calls) == (["a.tex"], [])

    (OUT / "a.tex").unlink()
    batch()
    (OUT / "a.tex").write_text("my edit")
    batch()
    assert ((OUT / "a.tex.edited-1").read_text(), (OUT / "a.tex").read_text()) == ("my edit", solutions()["a"])
    with pytest.raises(LakatosError, match="does not have its runs"):
        Workspace("elsewhere").first_proof("input.json", OUT, model=MODEL)


def test_a_dry_run_gives_the_total_and_stores_nothing(cli, simulator, workspace, no_programs):
    write_input({"a": "One.", "b": "Two.", "empty": ""})
    copy = Workspace.copy_workflow("council", "mine")
    plan = cli(*COMMAND, "--dry-run", "--budget", 7, "--strategy", copy).json
    assert (plan["budget_usd"], plan["calls"], plan["margin_seconds"]) == (14, 2 * plan["problems"][0]["calls"], 300)
    assert "the statement is empty" in plan["warnings"][0]
    assert (OUT.exists(), workspace.path.exists(), simulator.calls) == (False, False, [])


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (("--hours", "nan"), "--hours must"),
        (("--parallel", 0), "--parallel must"),
        (("--strategy", "rounds"), "council or a copy"),
        (("--output", "input.json"), "is a file"),
        (("--model", "openai:gpt-5.5"), "needs a key"),
    ],
)
def test_bad_input_names_its_cause(cli, no_programs, flags, said):
    write_input({"a": PROBLEM})
    ran = cli(*COMMAND, *flags)
    assert (ran.code, said in ran.json["error"]) == (2, True)


def test_a_kill_and_then_the_deadline_leave_the_best_draft(spawn, cli, simulator, no_programs):
    write_input({"a": PROBLEM})
    simulator.script = in_turn(author=[revision("The best draft.")], reviewer=[Act("hang")] * 2)
    copy = Workspace.copy_workflow("council", "mine")
    copy.write_text(copy.read_text().replace("\nnodes:\n", "\nnodes:\n  stuck: {block: 'stuck.py:wait'}\n"))
    Path("mine/stuck.py").write_text(BLOCK_THAT_HANGS)
    Path("hang").touch()
    process = spawn(*COMMAND, "--strategy", copy)
    eventually(lambda: simulator.of_role("reviewer") and "critic" in [line["role"] for line in usage()])
    assert "Another `lakatos first-proof`" in cli(*COMMAND).err
    process.kill()
    process.wait()
    assert ("The best draft" in (OUT / "a.tex").read_text(), summary()["finished_at"]) == (True, None)

    started = summary()["started_at"]
    hours = (time.time() + 20 - datetime.fromisoformat(started).timestamp()) / 3600
    process = spawn(*COMMAND, "--hours", hours)
    assert process.wait(90) == 3
    assert (summary()["started_at"], "The best draft" in solutions()["a"]) == (started, True)
    assert {(line["status"], line["cost_usd"]) for line in usage() if line["role"] == "critic"} == {("unknown", None)}

    paid = len(simulator.calls)
    Path("hang").unlink()
    Workspace().first_proof("input.json", OUT, model=MODEL, hours=0.0001)
    assert len(simulator.calls) == paid
    simulator.script = in_turn()
    assert cli(*COMMAND).code == 0
    assert (len(simulator.of_role("author")), len(usage())) == (1, len(simulator.calls))


def test_ctrl_c_lets_calls_finish_and_a_second_leaves_at_once(spawn, simulator, no_programs):
    write_input({"slow": "Slow.", "hung": "Hung.", "queued": "Queued."})
    release = threading.Event()
    simulator.script = lambda call: Act(until=release) if "Slow." in call.prompt else Act("hang")
    process = spawn(*COMMAND, "--parallel", 2)
    eventually(lambda: len(simulator.calls) == 2)
    process.send_signal(signal.SIGINT)
    assert "calls in flight (2)" in read_until(process.stderr, "Stopping")
    release.set()
    read_until(process.stderr, "[slow] stopped")
    process.send_signal(signal.SIGINT)

    assert (process.wait(90), column("status")) == (130, ["stopped", "stopped", "pending"])
    assert Counter(line["status"] for line in usage()) == {"answered": 1, "unknown": 1}


@pytest.mark.parametrize("table", ["", "[inputs]\n"])
def test_lakatos_toml_sets_the_page_limit_and_the_font_size(workspace, simulator, table):
    write_input({"a": PROBLEM})
    workspace.path.mkdir()
    (workspace.path / "lakatos.toml").write_text(f"{table}page_limit = 7\nfont_size = 10\n")
    inputs = workspace.plan_first_proof("input.json", OUT, model=MODEL).tasks["a"].plan.settings.inputs
    assert (inputs["page_limit"], inputs["font_size"]) == (7, 10)


def test_a_stored_run_needs_approval_even_if_the_output_folder_denies_it(workspace, simulator, no_programs):
    write_input({"a": PROBLEM})
    copy = Workspace.copy_workflow("council", "mine")
    copy.write_text(copy.read_text().replace("\nnodes:\n", "\nnodes:\n  own: {block: 'own.py:go'}\n"))
    Path("mine/own.py").write_text("def go() -> None:\n    pass\n")
    simulator.script = lambda call: Act("bad_request")
    workspace.first_proof("input.json", OUT, strategy=str(copy), model=MODEL, verify=False)
    record, asked = OUT / ".first-proof.json", len(simulator.calls)
    record.write_text(json.dumps(json.loads(record.read_text()) | {"runs": {}}))
    workspace.distrust()
    with pytest.raises(LakatosError, match="approved"):
        workspace.first_proof("input.json", OUT, model=MODEL, verify=False)
    assert len(simulator.calls) == asked
