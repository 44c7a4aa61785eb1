"""Constants and small helpers that the tests share."""

import time
from pathlib import Path

from bench.provider import Act
from bench.provider.replies import audit

ROOT = Path(__file__).parent.parent
FAULTS = ROOT / "tests" / "faults"
MODEL = "openai-chat:gpt-5.5"
PROBLEM = "# Leaves\n\nProve that every finite tree with an edge has two leaves.\n"
DOCUMENTS = ("notes.md", "proofs.md", "output.md")


def in_turn(**by_role):
    """A script that answers each role's calls with these, in order, and then as usual. A string is a reply's text."""
    queues = {role: iter(acts) for role, acts in by_role.items()}

    def script(call):
        act = next(queues.get(call.role, iter(())), None)
        return Act(text=act) if isinstance(act, str) else act

    return script


def faulting(*findings, then=lambda call: None, times=None):
    """A script whose auditors fault each proof that has a finding's words. Claims are audited in no fixed order."""
    left = iter(range(10**6 if times is None else times))

    def script(call):
        proof = call.prompt.partition("<proof>")[2].partition("</proof>")[0] if call.role == "auditor" else ""
        if findings[0][0] in proof and next(left, None) is not None:
            return Act(text=audit(*findings))
        return then(call)

    return script


def eventually(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "what the test waits for did not happen"
        time.sleep(0.02)
    return value


def files_of(report):
    return {name: Path(report.folder, name).read_text() for name in DOCUMENTS}


def statuses(report):
    return [call.status for call in report.call_log]


def read_until(stream, words):
    seen = ""
    while words not in seen:
        line = stream.readline()
        assert line, f"the process ended without saying {words!r}:\n{seen}"
        seen += line
    return seen
