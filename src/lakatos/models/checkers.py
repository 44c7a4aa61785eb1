"""The capable checkers: frontier reasoning models, whose checks may raise a label. What counts is who answered."""

import re
from collections.abc import Container
from typing import NamedTuple

from lakatos.models.almanac import ALMANAC, family_of, plain_name
from lakatos.models.spec import ModelSpec

_CAPABLE = re.compile("|".join(ALMANAC.checkers.capable))
_SILENT_BY_DEFAULT = re.compile("|".join(ALMANAC.checkers.think_only_if_asked))
_SNAPSHOT = re.compile(r"(-preview(-\d\d-\d{2,4})?|-latest|[-@]20\d\d-?\d\d-?\d\d|-00\d)+$")


class Answerer(NamedTuple):
    name: str
    family: str | None
    capable: bool


def _plain(model_id: str) -> str:
    return _SNAPSHOT.sub("", plain_name(model_id))


def is_capable(provider: str, model_id: str) -> bool:
    if provider == "codex" and not model_id:  # its default is OpenAI's strongest model, and each reply names it
        return True
    return bool(_CAPABLE.fullmatch(_plain(model_id or ALMANAC.client_defaults.get(provider, ""))))


def is_capable_at(spec: ModelSpec, effort: str | None) -> bool:
    return spec.capable and _thinks(spec.provider, spec.model_id, effort)


def _thinks(provider: str, model_id: str, effort: str | None) -> bool:
    """In a chat window or a coding client, thinking is not ours to switch on."""
    if effort is None and provider not in ("relay", "codex", "claude-code"):
        return not _SILENT_BY_DEFAULT.fullmatch(_plain(model_id))
    return effort not in ("none", "minimal")


def answerer(spec: ModelSpec, served_by: str | None, effort: str | None, listed: Container[str] = ()) -> Answerer:
    """The model that answered a call to `spec`. A dated snapshot of it is no substitute."""
    if not served_by or _plain(served_by) == _plain(spec.model_id):
        return Answerer(spec.name, spec.family, is_capable_at(spec, effort))
    name = f"{spec.provider}:{served_by}"
    is_strong = (name in listed or is_capable(spec.provider, served_by)) and not spec.toy
    family = family_of(served_by) or (spec.family if spec.server or name in listed else None)
    return Answerer(name, family, is_strong and _thinks(spec.provider, served_by, effort))
