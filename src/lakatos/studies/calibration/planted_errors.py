"""An error in a correct proof. A model words one line, and code changes that line and no other."""

import re
from typing import Any

from lakatos.trust.facts import fingerprint


def altered(proof: str, planted: dict[str, Any]) -> str | None:
    """None if the planter has named no line of the proof, or changed nothing."""
    lines, number = proof.split("\n"), planted["line"]
    if number > len(lines):
        return None
    lines[number - 1] = re.sub(rf"\A{number}\| ", "", planted["replacement"])
    changed = "\n".join(lines)
    return None if fingerprint(changed) == fingerprint(proof) else changed
