"""Following a gap from review to review, to see when patching has stopped working."""

import re

from lakatos.strategies.council.replies import NamedGap
from lakatos.strategies.council.state import CouncilMemory, Gap

_ALIKE = 0.4


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]{4,}|\d+", text.casefold()))


def _earlier(objection: NamedGap, gaps: list[Gap]) -> Gap | None:
    """A fresh critic has not seen the gaps' names, so its objections are matched by their words."""

    def likeness(gap: Gap) -> float:
        ours, theirs = _words(objection.text), _words(gap.text)
        return len(ours & theirs) / (len(ours | theirs) or 1)

    named = [gap for gap in gaps if gap.id == objection.id.strip().upper()]
    return next(iter(named), None) or max((g for g in gaps if likeness(g) >= _ALIKE), key=likeness, default=None)


def follow(memory: CouncilMemory, of_critic: list[NamedGap], of_fresh: list[NamedGap] | None) -> None:
    """A gap that a fresh critic raised stays open until another fresh critic has looked."""
    found: dict[str, Gap] = {}
    for objection, is_fresh in [*((each, False) for each in of_critic), *((each, True) for each in of_fresh or ())]:
        if old := _earlier(objection.model_copy(update={"id": ""}) if is_fresh else objection, memory.gaps):
            found[old.id] = Gap(id=old.id, text=objection.text, survived=old.survived + 1, is_fresh=is_fresh)
        else:
            memory.gaps_named += 1
            name = f"G{memory.gaps_named}"
            found[name] = Gap(id=name, text=objection.text, is_fresh=is_fresh)
    unseen = [gap for gap in memory.gaps if gap.is_fresh and gap.id not in found and of_fresh is None]
    memory.gaps = [*found.values(), *unseen]
