"""Which versions of Lean may give the mark "machine-checked"."""

import re

# Earlier kernels have known ways to a proof of False. Those that 4.34.1 closes take 18 GB, and a step gets 8.
OLDEST_SOUND = (4, 34, 0)


def objection_to(version: str) -> str | None:
    """Why this version gives no mark, and what to do. A release candidate comes before its release."""
    found = re.fullmatch(r"(\d{1,4})\.(\d{1,4})\.(\d{1,4})(-.*)?", version)
    if found and (*map(int, found.groups()[:3]), not found[4]) >= (*OLDEST_SOUND, True):
        return None
    return (
        f"Lean {version} has known soundness bugs in its kernel, so it gives no machine-checked mark. "
        f"Upgrade Lean, and any project's lean-toolchain, to {'.'.join(map(str, OLDEST_SOUND))} or later."
    )
