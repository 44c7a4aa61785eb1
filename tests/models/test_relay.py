import json
from pathlib import Path

import pytest

from bench.provider.replies import review
from lakatos import LakatosError
from tests.support import MODEL, files_of, read_until, statuses

GOOD_REVIEW = review(edits=(("proofs.md", "append", "A proof, naïvely."),))


def end_line(prompt):
    return Path(prompt.prompt_file).read_text().strip().rpartition(": ")[2]


def answer(prompt, text, encoding="utf-8"):
    Path(prompt.reply_file).write_bytes(f"{text}\n{end_line(prompt)}\n".replace("\n", "\r\n").encode(encoding))


def test_several_prompts_wait_and_each_reply_moves_the_run_on(solve, workspace):
    report = solve(model="relay:ChatGPT", provers=2)
    assert (report.state, report.waiting_for, len(report.relay), report.calls) == ("parked", "relay", 2, 0)
    first, second = sorted(report.relay, key=lambda prompt: prompt.prompt_file[-11:])

    answer(second, "SECOND", "utf-16")
    assert workspace.resume(report.run).relay == [first]
    answer(first, "FIRST")
    (verifier,) = workspace.resume(report.run).relay
    assert "<attempt_by_prover2>\nSECOND\n</attempt_by_prover2>" in Path(verifier.prompt_file).read_text()
    answer(verifier, GOOD_REVIEW, "cp1252")
    (summarizer,) = workspace.resume(report.run).relay
    answer(summarizer, "Done.")

    done = workspace.resume(report.run)
    assert (done.state, done.calls, done.cost_usd) == ("completed", 4, 0)
    assert files_of(done)["proofs.md"] == "A proof, naïvely.\n"
    assert {call.family for call in done.call_log} == {"openai"}


def test_no_half_saved_reply_is_taken(solve, workspace):
    report = solve(model="relay:claude")
    (prompt,) = report.relay
    whole = f"It is naïve.\n{end_line(prompt)}".encode()
    for size in (0, 9, 13, len(whole) - 1):
        Path(prompt.reply_file).write_bytes(whole[:size])
        parked = workspace.resume(report.run)
        assert (statuses(parked), "may be half saved" in parked.reason or size == 0) == (["waiting"], True)


def test_a_reply_to_another_prompt_or_the_prompt_itself_is_refused(solve, workspace):
    report = solve(model="relay:claude", provers=2)
    first, second = report.relay
    with pytest.raises(LakatosError, match="answers another prompt"):
        workspace.reply(report.run, first.call, f"A proof.\n{end_line(second)}")
    with pytest.raises(LakatosError, match="itself, not the model's reply"):
        workspace.reply(report.run, first.call, Path(first.prompt_file).read_text())


@pytest.mark.usefixtures("every_key")
def test_a_pasted_reply_goes_on_and_a_repair_carries_the_whole_exchange(solve, cli, workspace):
    solve(model=MODEL, roles={"verifier": "relay:gemini"})
    (repair,) = cli("reply", "--json", stdin=b"Looks fine to me.").json["relay"]
    asked = Path(repair["prompt_file"]).read_text()
    assert all(text in asked for text in ("<problem>", "Looks fine to me.", "could not be used"))

    done = cli("reply", "--json", stdin=GOOD_REVIEW.encode())
    assert (done.code, done.json["outcome"]) == (0, "claimed_proof")


def test_a_waiting_run_goes_on_when_the_reply_is_saved_and_the_wait_is_off_the_clock(
    simulator, spawn, problem, workspace
):
    process = spawn(
        "solve",
        problem,
        "--model",
        MODEL,
        "--role",
        "verifier=relay:claude",
        "--rounds",
        1,
        "--wait",
        "--no-verify",
        "--json",
    )
    read_until(process.stderr, "Waiting. Ctrl-C")
    (parked,) = workspace.runs()
    Path(parked.relay[0].reply_file).write_text("Half")
    read_until(process.stderr, "may be half saved")
    assert workspace.report(parked.run).active_seconds == parked.active_seconds
    answer(parked.relay[0], GOOD_REVIEW)

    assert json.loads(process.communicate()[0])["state"] == "completed"


def test_a_waiting_prompt_is_withdrawn_when_another_model_takes_the_seat(solve, workspace):
    report = workspace.resume(solve(model="relay:claude").run, model=MODEL)
    assert (report.state, report.relay, statuses(report)[0]) == ("completed", [], "withdrawn")
