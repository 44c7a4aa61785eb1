"""The process that `in_background` starts. It reads one order, answers with one line, and sees the work through."""

import contextlib
import gc
import json
import os
import sys
from typing import Any

from lakatos.errors import LakatosError, RunBusy
from lakatos.events import CampaignProgress, Event, RunStarted
from lakatos.workspace import Report, Workspace


class _Answer:
    def __init__(self, is_campaign: bool) -> None:
        self._is_campaign, self.is_given = is_campaign, False
        self._pipe = os.dup(1)
        os.dup2(2, 1)  # what a block or a library prints goes to the log

    def give(self, **answer: Any) -> None:
        if not self.is_given:
            self.is_given = True
            with contextlib.suppress(BrokenPipeError):  # the asker has gone, and the work goes on
                os.write(self._pipe, json.dumps(answer).encode() + b"\n")

    def __call__(self, event: Event) -> None:
        if isinstance(event, CampaignProgress):
            self.give(started=event.campaign)
        elif isinstance(event, RunStarted) and not self._is_campaign:
            self.give(started=event.run)


def _can_go_on(workspace: Workspace, run: str) -> bool:
    """A reply or an answer that came while this process held the run has nobody else to take it."""
    report = workspace.report(run)
    if report.waiting_for == "reset":
        return workspace.wait(run)
    if report.waiting_for == "answer" and not report.questions:
        return True
    return bool(report.waiting_for) and workspace.has_reply(run)


def main() -> None:
    gc.set_threshold(50_000)
    order = json.loads(sys.stdin.readline())
    workspace, answer = Workspace(order["workspace"], order["database"]), _Answer(order["job"] == "campaign")
    try:
        result = getattr(workspace, order["job"])(*order["arguments"], on_event=answer, **order["options"])
        answer.give(started=result.run if isinstance(result, Report) else result.campaign)
        while isinstance(result, Report) and _can_go_on(workspace, result.run):
            before, result = result, workspace.resume(result.run)
            if result.calls == before.calls and result.reason == before.reason and result.waiting_for != "reset":
                break
    except LakatosError as error:
        if answer.is_given and not isinstance(error, RunBusy):
            raise
        answer.give(error=str(error), is_busy=isinstance(error, RunBusy))


if __name__ == "__main__":
    main()
