"""Calibrations and comparisons as text."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from lakatos.cli.output import table
from lakatos.events import dollars
from lakatos.plurals import counted

if TYPE_CHECKING:
    from lakatos.workspace import Calibration, Comparison

_TROUBLES_SHOWN = 10
_CAUSES = {
    "failed": "failed",
    "cut_off": "cut off or unusable",
    "altered": "altered by hand",
    "budget": "stopped by the budget",
    "waiting": "waiting",
    "stopped": "stopped",
    "running": "running",
    "not_started": "not started",
}


def _tally(undecided: dict[str, int]) -> str:
    return ", ".join(f"{count} {_CAUSES[cause]}" for cause, count in undecided.items()) or "-"


def _troubles(found: Iterable[tuple[str, Any]]) -> list[str]:
    """From what each is about, and its verdict. That a prompt waits, or the budget is short, is said once."""
    lines = {
        f"  {about}, {_CAUSES[each.verdict]}: {each.reason} See: lakatos show {each.run}": None
        for about, each in found
        if each.verdict in ("failed", "cut_off", "altered", "waiting") and each.reason
    }
    return [*lines][:_TROUBLES_SHOWN] + ["  --json lists them all."] * (len(lines) > _TROUBLES_SHOWN)


def _rows(found: Any) -> list[tuple[str, Any]]:
    return [
        ("ladder", found.ladder),
        *((f"- {rung}", each) for rung, each in found.rungs.items()),
        ("single critic", found.critic),
    ]


def _calibration(found: "Calibration") -> list[str]:
    rows = [(who, each.false_accept_rate, each.false_reject_rate, _tally(each.undecided)) for who, each in _rows(found)]
    rows.insert(1, ("conditional", found.ladder.conditional_incorrect, found.ladder.conditional_correct, ""))
    lines = [
        "",
        table([("", "false accepts", "false rejects", "no verdict"), *rows]),
        "The row `conditional` counts the incorrect and the correct proofs that passed on an unconfirmed quotation.",
        "Intervals are exact, at 95%. A rung is measured on the proofs that reached it.",
        *(
            f"In {errors.replace('_', ' ')}, ladder minus critic: {each}."
            + " This sample cannot tell them apart." * (not each.is_clear)
            for errors, each in found.ladder_minus_critic.items()
        ),
    ]
    if planted := found.planted:
        missed = [(who, each.false_accept_rate, _tally(each.undecided)) for who, each in _rows(planted)]
        missed.insert(1, ("conditional", planted.ladder.conditional_incorrect, ""))
        lines += [
            "",
            "Planted errors are model-labelled, and no part of the figures above.",
            table([("", "passed", "no verdict"), *missed]),
        ]
        if planted.originals_rejected:
            lines.append(f"The ladder also rejected {planted.originals_rejected} of them without the error.")
    proofs = [*found.proofs, *(planted.proofs if planted else ())]
    if found.ladder.undecided or found.critic.undecided:
        lines.append("A proof with no verdict counts neither way. Those that end first are mostly rejected ones.")
    return [
        *lines,
        *_troubles((f"row {p.row}", each) for p in proofs for each in (p.ladder, p.critic)),
        "",
        "Cost: "
        + "; ".join(f"{part} {dollars(s.cost_usd)} in {s.calls} calls" for part, s in found.spend.items())
        + ".",
        f"Plot: {found.plot}",
    ]


def _comparison(found: "Comparison") -> list[str]:
    rows = [
        (
            who,
            side.accepted_rate,
            side.claimed,
            side.calls,
            dollars(side.cost_usd),
            dollars(side.cost_per_result_usd) if side.accepted else "-",
            rest,
        )
        for each in found.strategies
        for who, side, rest in (
            (each.strategy, each.own, _tally(each.undecided)),
            (f"- baseline, {counted(each.baseline.samples, 'sample')}", each.baseline, ""),
        )
    ]
    return [
        "",
        table([("", "accepted", "claimed", "calls", "cost", "per result", "no verdict"), *rows]),
        "Acceptance is model-labelled. Intervals are at 95%. A problem counts once both sides have a verdict.",
        *(each.in_words for each in found.strategies),
        *(each.in_words for each in found.between),
        *_troubles((pair.problem, pair.holdup) for each in found.strategies for pair in each.problems if pair.holdup),
        "",
        f"The judge, counted for no side: {dollars(found.judge.cost_usd)} in {found.judge.calls} calls.",
    ]


def in_words(found: Any) -> str:
    possibly = f" + up to {dollars(found.possibly_billed_usd)} possibly billed" * bool(found.possibly_billed_usd)
    lines = [
        f"{found.name}: " + "\n  ".join(found.design),
        *(_calibration if found.kind == "calibration" else _comparison)(found),
        f"{found.name}: {found.state} (calls: {found.calls}; {dollars(found.cost_usd)}{possibly} of "
        f"{dollars(found.budget_usd)}). {found.reason or ''}".rstrip(),
    ]
    if found.relay:
        lines.append("Use a new chat for each prompt, and save its reply beside it as .reply.md:")
        lines += [f"  {each.prompt_file}" for each in found.relay]
    if found.state not in ("completed", "running"):
        command = "calibrate" if found.kind == "calibration" else "compare"
        lines.append(f"To go on: lakatos {command} --name {found.name}" + " --retry" * (found.state == "failed"))
    return "\n".join(lines)
