"""A run goes to a referee in one file, and counts there only as the sender's word."""

import json
import re
import sys
from pathlib import Path

import pytest

from bench.provider import Act
from bench.provider.replies import audit, judgement, revision, script
from lakatos import LakatosError, Workspace
from lakatos.export import api
from lakatos.export.bundle import archive
from tests.bundles import edited, members, packed
from tests.support import MODEL, in_turn
from tests.tree_proof import CLAUDE, GAP, PROOF, SPLIT, WHOLE, labels, roles

KEY = "sk-" + "secret" * 5


@pytest.fixture
def referee(tmp_path):
    return Workspace(tmp_path / "referee")


@pytest.fixture
def sent(check, simulator):
    simulator.script = in_turn(splitter=[SPLIT])
    return check(PROOF, author=["person:Carl"])


@pytest.fixture
def bundle(workspace, tmp_path):
    return lambda report, **how: workspace.export(report.run, tmp_path / "sent.zip", **how).files["bundle"]


def test_an_opened_bundle_shows_everything_and_makes_nothing_citable(either_database, sent, workspace, referee, cli):
    workspace.endorse(sent.run, "Theorem", "Ada")
    workspace.endorse(sent.run, "Lemma 1", "Ada")
    file = cli("export", sent.run, "--format", "bundle", "--json").json["files"]["bundle"]
    run = cli("open", file, "-w", referee.path, "--json").json["run"]
    opened, checks = referee.report(run), referee.claim(run, "Theorem").checks

    assert (opened.outcome, labels(opened)) == ("claimed_proof", ["candidate"] * 2)
    assert (opened.imported.outcome, opened.imported.label) == ("proved", "independently audited")
    assert (opened.cost_usd, opened.imported.cost_usd, opened.imported.recording) == (0, sent.cost_usd, False)
    assert [(each.kind, each.imported) for each in checks] == [
        (kind, True) for kind in ("audit", "reconstruction", "endorsement")
    ]
    assert "endorsement by Ada (the sender's word)" in cli("show", run, "--claim", "Theorem", "-w", referee.path).out
    assert "The sender's word (outcome: proved)" in cli("show", run, "-w", referee.path).out
    assert "Theorem" not in Path(opened.folder, "PROVED.md").read_text()
    assert referee.document(run, "proofs.md") == Path(opened.folder, "proofs.md").read_text() == PROOF
    for number in range(1, sent.calls + 1):
        ours, theirs = referee.call(run, number), workspace.call(sent.run, number)
        assert (ours.prompt, ours.reply) == (theirs.prompt, theirs.reply)
    note = referee.export(run, formats=["md"]).files["md"].read_text()
    assert "No person is on record" in note
    assert "**Theorem" not in note

    before = len(referee.runs())
    assert (referee.open_bundle(file).run, len(referee.runs())) == (run, before)
    assert labels(workspace.report(sent.run)) == ["independently audited"] * 2


@pytest.mark.usefixtures("every_key")
def test_checks_that_are_run_again_here_count_and_are_paid_for_here(sent, bundle, referee, simulator, cli):
    run = referee.open_bundle(bundle(sent)).run
    assert "no history" in str(referee.plan_recheck(run, model=MODEL))
    assert f"lakatos recheck {run}" in referee.claim(run, "Theorem").standing.to_raise
    simulator.calls.clear()
    how = ("-w", referee.path, "--model", MODEL, "--role", f"referee={CLAUDE}", "--json")
    again = cli("recheck", run, *how).json

    assert sorted(roles(simulator)) == sorted(["reader", "judge", *["auditor"] * 4, *["reconstructor", "comparer"] * 2])
    now = referee.report(run)
    assert (again["outcome"], now.outcome, now.label, now.cost_usd) == ("proved", "proved", "promoted", 0)
    assert again["cost_usd"] > 0
    assert "Theorem" in Path(now.folder, "PROVED.md").read_text()
    # Who wrote it was only the sender's word.
    assert cli("recheck", run, "--author", "person:Carl", *how).json["label"] == "independently audited"
    assert cli("recheck", again["run"], *how).code == 2


def test_a_person_here_can_endorse_it_and_the_next_referee_has_only_that_word(sent, bundle, referee, tmp_path):
    run = referee.open_bundle(bundle(sent)).run
    assert [each.after for each in referee.endorse(run, "Theorem", "Emmy")] == ["verifier-backed"]
    third = Workspace(tmp_path / "third")
    onward = third.open_bundle(referee.export(run, formats=["bundle"]).files["bundle"])
    assert [(each.label, each.senders_label) for each in onward.claims] == [
        ("candidate", "candidate"),
        ("candidate", "verifier-backed"),
    ]
    referee.endorse(run, "Lemma 1", "Emmy")
    assert (referee.report(run).label, referee.report(run).outcome) == ("promoted", "claimed_proof")


def test_a_bundle_never_mixes_with_a_local_record_of_its_problem(sent, bundle, workspace, referee, simulator, problem):
    file = bundle(sent)
    run = referee.open_bundle(file).run
    simulator.script = in_turn(auditor=[audit(GAP)])
    referee.recheck(run, model=MODEL)
    assert referee.report(run).outcome == "flawed"
    simulator.script = in_turn(splitter=[SPLIT])
    local = referee.check(problem, "proof.md", model=MODEL)
    assert (local.outcome, local.calls) == ("proved", sent.calls)

    workspace.retract(sent.run, "Lemma 1", "It is wrong.", "Carl")
    later = referee.open_bundle(bundle(sent))
    assert labels(later) == ["retracted", "candidate"]
    assert (later.run != run, referee.report(local.run)) == (True, local)


def test_a_finding_that_the_sender_had_closed_is_put_to_the_auditor_here(check, bundle, referee, simulator):
    simulator.script = in_turn(splitter=[WHOLE, WHOLE], auditor=[audit(GAP)])
    check(PROOF)
    opened = referee.open_bundle(bundle(check(PROOF.replace("further", "second"))))
    assert (opened.outcome, opened.imported.outcome, len(opened.findings)) == ("claimed_proof", "proved", 1)
    assert referee.recheck(opened.run, model=MODEL).outcome == "proved"
    assert GAP[1] in simulator.of_role("auditor")[-1].prompt


def test_a_recorded_council_run_travels_with_its_pdf_and_scripts_and_none_is_run(
    solve, simulator, bundle, referee, cli, program, monkeypatch
):
    program("bwrap"), program("pdflatex")

    def author(call):
        if call.role == "author":
            cited = re.search(r"The script (S-\w+)", call.prompt)
            return Act(text=revision(f"False, by {cited[1]}.") if cited else revision(ready=False, compute="Try."))
        return Act(text=judgement(side="refutes")) if call.role in ("judge", "examiner") else None

    programmer = in_turn(programmer=[script("import sympy\nprint(sympy.factorint(1681), sympy)"), "It is composite."])
    simulator.script = lambda call: programmer(call) or author(call)
    sent = solve(strategy="council", rounds=2, verify=True, inputs={"exposition": False})
    monkeypatch.setattr(api, "_EXAMPLE", str(bundle(sent, recording=True)))
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        patch.setattr("lakatos.flow.load", None)
        said = cli("open", "--example", "-w", referee.path).out
    (opened,) = referee.runs()

    assert f"A RECORDING of a run made elsewhere, with {MODEL}" in said
    assert (opened.outcome, opened.imported.outcome, opened.label) == ("claimed_refutation", "refuted", "candidate")
    assert Path(opened.folder, "answer.pdf").read_bytes() == Path(sent.folder, "answer.pdf").read_bytes()
    assert (opened.computations, opened.rounds) == (sent.computations, sent.rounds)
    assert "scripts were run again" not in opened.claims[-1].in_words
    (replay,) = referee.rerun(opened.run)
    assert replay.earlier_output == "{41: 2} <module 'sympy' from '[path]/__init__.py'>\n"
    assert (replay.output == replay.earlier_output, replay.same) == (False, True)
    again = referee.recheck(opened.run, model=MODEL)
    assert (again.outcome, "its scripts were run again" in again.in_words) == ("refuted", True)


def test_a_run_of_routes_travels_and_cannot_go_on(solve, bundle, referee, cli, problem):
    sent = solve(strategy="routes", provers=1, verify=True)
    opened = referee.open_bundle(bundle(sent))
    assert (opened.claim, opened.imported.outcome, opened.outcome) == (sent.claim, "proved", "claimed_proof")
    assert [each.mechanism for each in opened.routes] == [each.mechanism for each in sent.routes]
    for command in (["resume"], ["fork"], ["steer", "Go on."], ["amend", problem]):
        assert "came in a bundle" in cli(command[0], opened.run, *command[1:], "-w", referee.path).err
    assert referee.recheck(opened.run, model=MODEL).outcome == "proved"


def test_no_key_and_no_path_travels(check, simulator, bundle, workspace, monkeypatch, tmp_path):
    telling = f"See {workspace.path}/old/notes.md, {sys.prefix}/lib/core.py and /Users/ada/x. {KEY}"
    simulator.script = in_turn(splitter=[SPLIT], auditor=[audit(report=telling)])
    sent = check(PROOF)
    monkeypatch.setenv("LATER_API_KEY", KEY)
    everything = b"".join(members(bundle(sent)).values()).decode()
    assert "See [path]/notes.md, [path]/core.py and [path]/x. [LATER_API_KEY]" in everything
    assert [each for each in (KEY, str(tmp_path), sys.prefix, simulator.url, "/Users") if each in everything] == []

    simulator.script = in_turn(splitter=[WHOLE])
    with pytest.raises(LakatosError, match="contains the path /home/carl/cases"):
        bundle(check(PROOF.replace("the zookeeper.", "/home/carl/cases.txt")))


def test_an_altered_or_malformed_bundle_is_refused_and_leaves_nothing(sent, bundle, referee, tmp_path, monkeypatch):
    file, other = bundle(sent), tmp_path / "other.zip"
    files = members(file)

    def run(**changes):
        return edited(files, "run.json", lambda about: about.update(changes))

    def altered(name):
        return files | {name: files[name].replace(b"close a cycle", b"close a cyclE")}

    def refusal(path):
        with pytest.raises(LakatosError, match="is refused") as error:
            referee.open_bundle(path)
        return str(error.value)

    for name in ("claims.json", "documents/proofs.md", "calls/0001.json", "index.html"):
        assert f"{name} does not match its hash" in refusal(packed(altered(name), other))
    assert "was added" in refusal(packed(files | {"blocks.py": b""}, other))
    about = json.loads(files["run.json"])
    escaping = {"name": "../outside.md", "author": "", "file": "index.html"}
    route = {"id": "R1", "kind": "proof", "mechanism": "", "claim": "", "test": "", "goal": "none"}
    for said, forged in {
        "do not fit its claims": altered("claims.json"),
        "by its own checks that is promoted": run(labels=dict.fromkeys(about["labels"], "independently audited")),
        "cannot name a document": run(documents=[*about["documents"], escaping]),
        "malformed at workflow": run(workflow="blocks.py"),
        "no calls/0010.json": run(calls=10),
        "a round record is malformed": run(records={"round": [{}]}),
        "do not fit together": run(strategy="routes", records={"route": [route]}),
        "unknown kind 'Link'": edited(files, "claims.json", lambda facts: facts[0].update(kind="Link")),
        "nested more than 20": run(records=json.loads("[" * 30 + "]" * 30)),
        "is not JSON": files | {"run.json": b"[" * 100_000},
    }.items():
        assert said in refusal(packed(forged, other, rehash=True))
    whole = file.read_bytes()
    at = whole.index(b"claims.json") + 200
    for data in (b"", PROOF.encode(), whole[:-30], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]):
        other.write_bytes(data)
        assert "damaged" in refusal(other)
    assert "no such file" in refusal(tmp_path / "absent.zip")
    assert "larger than 50 MB" in refusal(packed({"run.json": bytes(archive.LARGEST_FILE + 1)}, other))
    assert (referee.runs(), {each.name for each in referee.path.iterdir()}) == ([], {".lakatos", ".gitignore"})

    spoof = {"name": "proved.md", "author": "", "file": "index.html"}
    opened = referee.open_bundle(packed(run(run="../..", documents=[*about["documents"], spoof]), other, rehash=True))
    assert (Path(opened.folder).parent, "sender/proved.md" in opened.documents) == (referee.path, True)


def test_exporting_is_repeatable_and_keeps_a_file_that_is_no_bundle(sent, bundle, workspace, tmp_path, cli):
    (tmp_path / "sent.zip").write_text("Mine.")
    assert bundle(sent).read_bytes() == bundle(sent).read_bytes()
    assert [each.read_text() for each in tmp_path.glob("sent.kept-*")] == ["Mine."]
    both = workspace.export(sent.run, "out", formats=["md", "bundle"]).files
    assert {kind: path.name for kind, path in both.items()} == {"md": f"{sent.run}.md", "bundle": f"{sent.run}.zip"}
    assert "Only a bundle" in cli("export", sent.run, "--format", "md", "--recording").err


def test_a_senders_verdict_that_it_is_another_problem_stands(check, simulator, bundle, referee):
    simulator.script = in_turn(splitter=[SPLIT], judge=[judgement("different")])
    opened = referee.open_bundle(bundle(check(PROOF)))
    again = referee.recheck(opened.run, model=MODEL)
    assert (again.outcome, again.label) == ("different_problem", "promoted")


def test_the_example_is_a_named_recording_whose_counterexample_holds_here(cli, workspace, sandbox_here):
    opened = cli("open", "--example", "--json").json
    sent = opened["imported"]
    assert (sent["recording"], sent["models"]) == (True, ["relay:claude-opus"])
    assert (sent["outcome"], sent["label"], opened["label"]) == ("refuted", "promoted", "candidate")
    (replay,) = workspace.rerun(opened["run"], "S-f0cedb5e")
    assert "Verified: 37934 and 80467 are composite and each divides u_n - 1.\n" in replay.output


def test_judges_who_take_opposite_sides_settle_nothing(sent, simulator, bundle, referee):
    simulator.script = in_turn(judge=[judgement(side="refutes")])
    again = referee.recheck(referee.open_bundle(bundle(sent)).run, model=MODEL)
    assert (again.outcome, "disagree" in again.in_words) == ("claimed_refutation", True)
