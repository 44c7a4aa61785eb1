"""The capable checkers: frontier reasoning models, whose checks may raise a label."""

import re

# Matched against the end of a name, in lower case, with dashes for dots and spaces.
_CAPABLE = re.compile(
    r"(chat)?gpt-(5(-[1-9])?(-pro|-sol|-thinking)?|[6-9](-\d)?-(astra|sol|pro))"
    r"|(claude-)?(opus(-4-[5-9]|-[5-9](-\d)?)?|(fable|mythos)(-[5-9](-\d)?)?)"
    r"|gemini-([3-9](-\d)?-(pro|deep-think)|[4-9](-\d)?-(argon|carbon))"
)
_SNAPSHOT = re.compile(r"(-preview|-latest|-20\d\d-?\d\d-?\d\d)+$")


def is_capable(provider: str, model_id: str) -> bool:
    if provider == "codex" and not model_id:  # the client's default is OpenAI's strongest model
        return True
    name = re.sub(r"[. _]", "-", model_id.rpartition("/")[2].lower())
    return bool(_CAPABLE.fullmatch(_SNAPSHOT.sub("", name)))
