"""The keywords of the workspace's methods. `python -m tests.settings.keywords` writes this file."""

from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import Any, Literal, TypedDict

from lakatos.settings.declarations import Files, Level


class _EveryKeywords(TypedDict, total=False):
    model: str | Sequence[str] | None
    effort: Level | None
    max_tokens: int | None
    reasoning_mode: Literal["standard", "pro"] | None
    budget: float | None
    roles: Mapping[str, Any] | None
    models: Mapping[str, Any] | None
    offline: bool | None
    hours: float | None
    call_hours: float | None
    retries: int | None
    retry_wait: float | None


class AskKeywords(_EveryKeywords, total=False):
    campaign: str | None


class FormaliseKeywords(AskKeywords, total=False):
    sandbox: Mapping[str, Any] | None
    allow_unsandboxed: bool | None


class PolishKeywords(FormaliseKeywords, total=False):
    pass


class LemmaKeywords(FormaliseKeywords, total=False):
    author: str | Sequence[str] | None
    source: Files


class RefereeKeywords(LemmaKeywords, total=False):
    pass


class RecheckKeywords(LemmaKeywords, total=False):
    data: Files


class RunKeywords(FormaliseKeywords, total=False):
    tools: str | Sequence[str] | None
    instructions: str | None
    data: Files


class ExtractKeywords(FormaliseKeywords, total=False):
    strategy: str | None
    inputs: Mapping[str, Any] | None
    literature: bool | None
    since: date | None
    limit: int | None


class CalibrateKeywords(_EveryKeywords, total=False):
    author: str | Sequence[str] | None
    sandbox: Mapping[str, Any] | None
    allow_unsandboxed: bool | None
    source: Files
    name: str | None
    retry: bool
    sample: int | None
    seed: int
    exclude: Sequence[int]
    plant: int


class CheckKeywords(RecheckKeywords, total=False):
    tools: str | Sequence[str] | None
    instructions: str | None
    literature: bool | None
    interactive: bool | None
    premises: str | Sequence[str]


class ResumeKeywords(_EveryKeywords, total=False):
    verify: bool | None
    literature: bool | None
    interactive: bool | None
    verification_share: float | None
    sandbox: Mapping[str, Any] | None
    allow_unsandboxed: bool | None
    source: Files
    rounds: int | None
    revisions: int | None
    program_seconds: int | None
    cpu_minutes: float | None
    patience: int | None


class ConstructKeywords(RunKeywords, total=False):
    inputs: Mapping[str, Any] | None
    verify: bool | None
    literature: bool | None
    interactive: bool | None
    verification_share: float | None
    context: Files
    source: Files
    scorer: str | Path | None
    start: str | Path | None
    target: float | None
    minimise: bool | None
    rounds: int | None
    programmers: int | None
    program_seconds: int | None
    cpu_minutes: float | None
    patience: int | None


class _SearchKeywords(_EveryKeywords, total=False):
    tools: str | Sequence[str] | None
    instructions: str | None
    inputs: Mapping[str, Any] | None
    verify: bool | None
    verification_share: float | None
    sandbox: Mapping[str, Any] | None
    allow_unsandboxed: bool | None
    rounds: int | None
    provers: int | None
    revisions: int | None
    promote_lemmas: bool | None
    scorer: Path | None
    start: Path | None
    target: float | None
    minimise: bool | None
    programmers: int | None
    program_seconds: int | None
    cpu_minutes: float | None
    patience: int | None
    reset_every: int | None
    members: int | None
    exposition: bool | None
    page_limit: int | None
    font_size: int | None
    explorers: int | None


class FirstProofKeywords(_SearchKeywords, total=False):
    strategy: str | None


class ForkKeywords(FirstProofKeywords, total=False):
    literature: bool | None
    interactive: bool | None
    campaign: str | None


class CompareKeywords(_SearchKeywords, total=False):
    column: str | dict[str, str] | None
    name: str | None
    problem_budget: float | None
    retry: bool
    strategies: str | Sequence[str]
    sample: int | None
    seed: int


class SolveKeywords(ForkKeywords, total=False):
    author: str | Sequence[str] | None
    context: Files
    premises: str | Sequence[str]
    source: Files
    data: Files


class CampaignKeywords(FirstProofKeywords, total=False):
    literature: bool | None
    context: Files
    source: Files
    data: Files
    since: date | None
    limit: int | None
    column: str | dict[str, str] | None
    read_as: Literal["problems", "papers"] | None
    name: str | None
    collection: str | None
    stages: Sequence[Mapping[str, Any]] | None
    problem_budget: float | None
    repeat: bool | None
    retry: bool
    sample: float | None
