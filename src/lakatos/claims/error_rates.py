"""The measured error rate that stands beside a label. It is that of the very setup that gave the label, or none."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from lakatos.flow.seats import Seating
from lakatos.models.spec import Seat
from lakatos.runs.model_assignment import has_referee
from lakatos.runs.stored_setup import Settings
from lakatos.store import calls, journal, runs, studies, texts
from lakatos.store.claim_records import Case
from lakatos.trust import labels
from lakatos.trust.facts import BY_CODE, Check, Fidelity

Setup = dict[str, Any]

_ROLES = ("splitter", "reader", "judge", "auditor", "reconstructor", "comparer", "referee")
# These have a part only in some labels. Each is given with its prompt.
OCCASIONAL = {
    "collator": "@quotations/prompts/collator.md",
    "recaller": "@quotations/prompts/recaller.md",
    "arbiter": "@verify/prompts/arbiter.md",
}
_BY_THE_LADDER = re.compile(r"level\[\d+\]/step\[\d+\]/record$")
_SETUPS_IN_MEMORY = 256


@dataclass(frozen=True)
class ErrorRates:
    in_words: str
    is_calibrated: bool = False
    name: str | None = None  # of the calibration
    corpus: str | None = None
    sample: int | None = None
    false_accept_rate: dict[str, Any] | None = None  # count, of, rate, low and high
    false_reject_rate: dict[str, Any] | None = None


def _uncalibrated(why: str) -> ErrorRates:
    return ErrorRates(f"This label is not calibrated: {why}.")


UNCHECKED = _uncalibrated("no check of this workspace's ladder is behind it")
_UNMEASURED = _uncalibrated("`lakatos calibrate` has not measured these checkers, efforts, tools and prompts here")


def _prompts(files: dict[str, str], workflow: str) -> str:
    """A digest of the prompts that one of the ladder's files names, and of those that they include."""
    names = [workflow]
    for name in names:
        named = (f"@verify/prompts/{each}" for each in re.findall(r"\w+\.md", files.get(name, "")))
        names += sorted({each for each in named if each in files and each not in names})
    return texts.digest(texts.to_json({name: files[name] for name in sorted(names[1:])}))


def _as_set(seat: Seat) -> Setup:
    """Tools and modes are named only if it has any, as stored calibrations have none."""
    more = {"tools": sorted(seat.tools), "pro": [each.model for each in seat.choices if each.mode == "pro"]}
    usual = {"choices": [[each.model, each.effort] for each in seat.choices], "told": seat.instructions}
    return usual | {name: value for name, value in more.items() if value}


def auditors_tools(conn: sa.Connection, run: str) -> set[str]:
    """What they really had, in each climb: a machine may lack the sandbox."""
    return {" ".join(each.get("tools", ())) for each in journal.records_of(conn, run, "climb")}


def setup_of(seating: Seating, definition: str) -> Setup | None:
    """None for a workflow that has no ladder, or has put one together itself."""
    files = json.loads(definition)["files"]
    own = (text for name, text in files.items() if not name.startswith("@"))
    if "@verify/climb.yaml" not in files or any("verify.checks" in text for text in own):
        return None
    seats = (seating.seats[role] for role in (*_ROLES, *OCCASIONAL) if role in seating.seats)
    setup: Setup = {seat.role: _as_set(seat) for seat in seats if seat.role != "referee" or has_referee(seating)}
    for role in setup.keys() & OCCASIONAL.keys():
        setup[role]["prompts"] = texts.digest(files.get(OCCASIONAL[role], ""))
    if "splitter" in setup:  # `routes` has none: its explorers write claims
        setup["splitter"]["prompts"] = _prompts(files, "@verify/workflow.yaml")
    return setup | {"prompts": _prompts(files, "@verify/climb.yaml")}


_setups: dict[tuple[str, str], Setup | None] = {}


def setup_behind(conn: sa.Connection, run_id: str) -> Setup | None:
    """None also if a run has changed its checkers on the way."""
    run = runs.get(conn, run_id)
    if (key := (run.settings, run.definition)) not in _setups:
        if len(_setups) >= _SETUPS_IN_MEMORY:
            _setups.clear()
        _setups[key] = setup_of(Settings.of(conn, run).seating, texts.get(conn, run.definition))
    setup = _setups.get(key)
    used = [(role, seat) for role, *seat in calls.seats_used(conn, run_id) if role in (*_ROLES, *OCCASIONAL)]
    if not (setup and all(role in setup and seat in setup[role]["choices"] for role, seat in used)):
        return None
    return {role: each for role, each in setup.items() if role not in OCCASIONAL or role in dict(used)}


def is_within(setup: Setup | None, measured: Setup | None) -> bool:
    """Whether every checker that a run has used was set as in the measurement."""
    return bool(setup and measured and all(measured.get(key) == setup.get(key) for key in {*setup, "referee"}))


def _is_measured_by(conn: sa.Connection, run: str, measured: dict[str, Any]) -> bool:
    setup, answered = setup_behind(conn, run), measured["answered"]
    if not is_within(setup, measured["setup"]) or auditors_tools(conn, run) - {*measured.get("tools", [""])}:
        return False
    roles = {role for role, _, _ in answered}  # a fallback that never answered there has not been measured
    return all(list(seat) in answered for seat in calls.seats_used(conn, run) if seat[0] in roles)


def of_claims(conn: sa.Connection, case: Case, claims: Collection[str]) -> ErrorRates:
    """`claims` has their premises too, since each check on those has a part in the label."""
    wanted = set(claims)
    if any(labels.rests_on_a_person(case.book, case.book.entries[claim]) for claim in wanted):
        return _uncalibrated("it rests on a person's ruling")
    behind = [
        row
        for row in case.rows
        if isinstance(fact := row.item, Check | Fidelity) and fact.claim in wanted
        if not (
            fact.by.is_person
            or fact.by.imported
            or (isinstance(fact, Check) and fact.kind in ("self-audit", "quotation", *BY_CODE))
        )
    ]
    if not behind:
        return UNCHECKED
    if not all(_BY_THE_LADDER.search(row.path) for row in behind):
        return _uncalibrated("a check outside the ladder, such as a campaign's audit, has a part in it")
    known = [(each.name, each.measured) for each in reversed(studies.oldest_first(conn)) if each.measured]
    for run in dict.fromkeys(row.run for row in behind):
        known = [(name, measured) for name, measured in known if _is_measured_by(conn, run, measured)]
    # A provider may have answered with another model than the one that it was asked for.
    heard = {row.item.by.name for row in behind if isinstance(row.item, Check | Fidelity) and row.item.by.call}
    known = [
        (name, each) for name, each in known if heard <= {*each.get("heard", ()), *(s[1] for s in each["answered"])}
    ]
    if not known:
        return _UNMEASURED
    # By size and then by age, and never by how it came out.
    name, measured = max(known, key=lambda each: each[1]["sample"] - each[1]["undecided"])
    said = _in_words(name, measured) + f" It is the largest of {len(known)} calibrations." * (len(known) > 1)
    shown = ("corpus", "sample", "false_accept_rate", "false_reject_rate")
    return ErrorRates(said, True, name, **{key: measured[key] for key in shown})


def _in_words(name: str, measured: dict[str, Any]) -> str:
    accepts, rejects = (
        "{count} of {of} {0} (95% interval {low:.1%} to {high:.1%})".format(what, **measured[key])
        for key, what in (("false_accept_rate", "incorrect ones"), ("false_reject_rate", "correct ones"))
    )
    lost = f" Proofs that got no verdict: {measured['undecided']}." * bool(measured["undecided"])
    if (hedged := measured.get("conditional")) and any(hedged):
        lost += " Of the incorrect ones {} came out conditional, and of the correct ones {}.".format(*hedged)
    return (
        f"Calibrated on {measured['sample']} graded proofs from {measured['corpus']} ({name}): these checkers accepted "
        f"{accepts} and rejected {rejects}.{lost} On other mathematics the rates may differ."
    )
