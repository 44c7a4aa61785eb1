"""open_calls.zip is what `leave_calls_open` left at 48fda83, whose back ends used the providers' libraries."""

import zipfile
from base64 import b64encode
from pathlib import Path

import pytest

from bench.harness import MODELS
from bench.provider import Act
from lakatos import Workspace
from tests.support import PROBLEM, in_turn, statuses


def leave_calls_open(workspace, simulator):
    paused = [Act("pause", text="A long proof."), Act("no_credit")]
    for protocol, acts in (("responses", [Act("failed_polls")]), ("anthropic", paused), ("gemini", paused)):
        simulator.script = in_turn(solver=acts)
        workspace.solve(text=PROBLEM, model=MODELS[protocol], strategy="direct", verify=False, retries=0)


@pytest.mark.usefixtures("every_key")
def test_a_stored_job_is_fetched_and_a_stored_pause_is_continued(simulator, workspace):
    leave_calls_open(Workspace("elsewhere"), simulator)  # so that the provider knows the job and the tokens
    with zipfile.ZipFile(Path(__file__).with_name("open_calls.zip")) as stored:
        stored.extractall()
    runs, asked = {each.call_log[0].model: each for each in workspace.runs()}, len(simulator.calls)
    simulator.script = lambda call: None

    job = runs[MODELS["responses"]]
    done = workspace.resume(job.run, retries=5, retry_wait=0.001)
    assert (statuses(job), statuses(done), len(simulator.calls)) == (["sent"], ["answered"], asked)
    assert workspace.call(job.run, 1).reply == simulator.calls[0].text
    assert (done.cost_usd, done.possibly_billed_usd) == (pytest.approx(simulator.calls[0].billed_usd), 0)

    for protocol, token in (("anthropic", "token2"), ("gemini", b64encode(b"token4").decode())):
        asked, done = len(simulator.calls), workspace.resume(runs[MODELS[protocol]].run)
        body = simulator.calls[asked].body
        assert statuses(done)[:3] == ["paused", "failed", "answered"]
        assert (body.get("continuationToken") or body["resumption"]["token"]) == token
        assert workspace.call(done.run, 3).reply == "A long proof."
