"""What the model that asked for a computation is told of it."""

from lakatos.flow import AgentResult
from lakatos.strategies.verify.scripts import cited

_ROOM = 24_000


def in_words(task: str, result: AgentResult) -> str:
    """The programmer's report is a model's word. The outputs beside it are what the sandbox printed."""
    report = f"The programmer reports:\n{result.text}" if result.ok else f"There is no report: {result.problem}."
    named = cited(result.text)
    parts, room = [f"The task: {task}", report], _ROOM
    newest_first = result.scripts[::-1]
    for each in sorted(newest_first, key=lambda each: each.id not in named):
        shown = each.in_full() if each.id in named or each is result.scripts[-1] else each.output_in_words()
        if len(shown) <= room:
            parts.append(shown)
            room -= len(shown)
    if not result.scripts:
        parts.append("No script was run, so nothing in the report was computed.")
    return "\n\n".join(parts)
