"""First Proof's output folder: what its files say, and replacing them without harm to anyone else's."""

import contextlib
import hashlib
import itertools
import json
import os
import re
import secrets
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from pydantic import BaseModel, Field, ValidationError

from lakatos import textfiles
from lakatos.errors import LakatosError
from lakatos.events import Notice, Observer
from lakatos.first_proof.submission_tex import PLACEHOLDER, Document
from lakatos.runs.report import Report
from lakatos.store.tables import Call

SOLUTIONS, USAGE, SUMMARY = "solutions.json", "token_usage.jsonl", "run_summary.json"
RECORD = ".first-proof.json"
_LOCK = ".first-proof.lock"
_SAFE_NAME = re.compile(r"(?!(con|prn|aux|nul|com\d|lpt\d)(\.|$))\w[\w.-]{0,99}", re.ASCII | re.I)
_TOKENS = ("input_tokens", "output_tokens", "reasoning_tokens", "total_tokens")


class BatchRecord(BaseModel):
    """What one batch has done in its folder. Each thing is noted before it is done, so a kill loses no track."""

    batch: str = Field(default_factory=lambda: secrets.token_hex(8), pattern=r"^[0-9a-f]+$")
    workspace: str = ""
    started_at: float = 0.0
    finished_at: float | None = None
    files: dict[str, str] = {}  # by problem
    runs: dict[str, str] = {}  # the problem of each, also of those whose statement has changed since
    written: dict[str, list[str]] = {}  # by file, the hashes of its last text and of the one that replaces it


@dataclass
class ProblemOutput:
    """One problem as it stands."""

    id: str
    run: str
    report: Report | None = None
    calls: list[Call] = field(default_factory=list)
    document: Document = field(default_factory=lambda: PLACEHOLDER)
    is_edited: bool = False  # by a person, so the outcome is about another text
    error: str | None = None


def short_hash(*parts: str) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:10]


def slug(id_: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", id_.lower())[:30].strip("-") or "problem"


class OutputFolder:
    def __init__(self, path: Path, ids: Sequence[str]) -> None:
        """Writes nothing. Raises `LakatosError` if another's file is in the way."""
        self.path, self._ids = path, ids
        self._load()

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        lock = FileLock(self.path / _LOCK, timeout=0)
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except Timeout:
            raise LakatosError(f"Another `lakatos first-proof` is writing to {self.path}.") from None
        except OSError as error:
            raise LakatosError(f"{self.path} cannot be written: {error.strerror}.") from None
        try:
            self._load()  # the last holder may have added to it
            yield
        finally:
            lock.release()

    def publish(self, entries: Sequence[ProblemOutput], earlier: Sequence[Call], observer: Observer) -> None:
        """`earlier` are the calls of runs whose problem has changed or left the input. They were paid for too."""
        texts = {self.record.files[each.id]: each.document.latex for each in entries}
        texts[SOLUTIONS] = _json({"solutions": [{"id": each.id, "latex": each.document.latex} for each in entries]})
        texts[USAGE] = "".join(f"{json.dumps(line)}\n" for line in self._usage(entries, earlier))
        texts[SUMMARY] = _json(self.summary(entries, earlier))
        changed = {}
        for name, text in texts.items():
            data, known = text.encode(), self.record.written.get(name, [])
            old, new = _hash_of(self.path / name), hashlib.sha256(data).hexdigest()
            if old not in (None, new, *known):
                observer(Notice(f"Your {name} is kept as {_set_aside(self.path / name).name}."))
                old = None
            self.record.written[name] = sorted({old or new, new})
            if old != new:
                changed[name] = data
        textfiles.write(self.path / RECORD, self.record.model_dump_json(indent=1))
        for name, data in changed.items():
            textfiles.write(self.path / name, data)

    def summary(self, entries: Sequence[ProblemOutput], earlier: Sequence[Call]) -> dict[str, Any]:
        record, lines = self.record, self._usage(entries, earlier)
        per_problem = [
            _standing(each, record.files[each.id]) | _totals([line for line in lines if line["problem_id"] == each.id])
            for each in entries
        ]
        return {
            "started_at": _moment(record.started_at),
            "finished_at": _moment(record.finished_at),
            "duration_seconds": round((record.finished_at or time.time()) - record.started_at, 3),
            "problem_count": len(entries),
            "completed_count": sum(each["status"] == "completed" for each in per_problem),
            "totals": _totals(lines),
            "per_problem": per_problem,
        }

    def _usage(self, entries: Sequence[ProblemOutput], earlier: Sequence[Call]) -> list[dict[str, Any]]:
        every_call = itertools.chain(earlier, *(each.calls for each in entries))
        made = (call for call in every_call if call.status not in ("waiting", "withdrawn"))  # never sent to a model
        return [_line(self.record.runs[call.run], call) for call in sorted(made, key=lambda call: call.started_at)]

    def _load(self) -> None:
        if self.path.exists() and not self.path.is_dir():
            raise LakatosError(f"{self.path} is a file. Name a folder for the outputs.")
        file = self.path / RECORD
        try:
            self.record = BatchRecord.model_validate_json(textfiles.read(file)) if file.exists() else BatchRecord()
        except ValidationError:
            raise LakatosError(f"{file} is damaged, so the runs cannot be found. Name another --output.") from None
        self.record.files = _file_names(self._ids, self.record.files)
        for name in (SOLUTIONS, USAGE, SUMMARY, *(self.record.files[id_] for id_ in self._ids)):
            if os.path.lexists(self.path / name) and name not in self.record.written:
                raise LakatosError(
                    f"{self.path / name} exists, and this batch did not write it. Move it, or name another --output."
                )


def _file_names(ids: Iterable[str], earlier: dict[str, str]) -> dict[str, str]:
    """Distinct even where case is ignored. A problem keeps the name that it was first given."""
    names = {id_: name for id_, name in earlier.items() if re.fullmatch(r"\w[\w.-]*\.tex", name)}
    taken = {name.lower() for name in names.values()}
    for id_ in (each for each in ids if each not in names):
        made_up = (f"{slug(id_)}-{short_hash(id_, str(attempt))}" for attempt in itertools.count())
        stems = itertools.chain([id_] if _SAFE_NAME.fullmatch(id_) else [], made_up)
        names[id_] = next(f"{stem}.tex" for stem in stems if f"{stem.lower()}.tex" not in taken)
        taken.add(names[id_].lower())
    return names


def _hash_of(file: Path) -> str | None:
    if not os.path.lexists(file):
        return None
    return hashlib.sha256(file.read_bytes()).hexdigest() if file.is_file() else "not a file"


def _set_aside(file: Path) -> Path:
    names = (file.with_name(f"{file.name}.edited-{number}") for number in itertools.count(1))
    return file.rename(next(name for name in names if not os.path.lexists(name)))


def _json(value: Any) -> str:
    return f"{json.dumps(value, indent=1)}\n"


def _moment(seconds: float | None) -> str | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")


def _line(problem: str, call: Call) -> dict[str, Any]:
    provider, _, model = call.model.partition(":")
    tokens: dict[str, Any] = dict.fromkeys(_TOKENS)
    if call.usage is not None or call.status == "failed":  # a failed call was refused before any work was done
        tokens = {kind: (call.usage or {}).get(kind, 0) for kind in _TOKENS}
        tokens["total_tokens"] = tokens["input_tokens"] + tokens["output_tokens"]  # output includes reasoning
    return {
        "problem_id": problem,
        "model": model,
        "provider": provider,
        **tokens,
        "cost_usd": call.cost_usd,
        "possibly_billed_usd": call.held_usd if call.priced or call.cost_usd is not None else None,
        "run": call.run,
        "call": call.number,
        "role": call.role,
        "status": call.status,
    }


def _totals(lines: list[dict[str, Any]]) -> dict[str, Any]:
    def known(name: str) -> Any:
        return round(sum(line[name] or 0 for line in lines), 9)

    def whole(name: str) -> Any:
        return None if any(line[name] is None for line in lines) else known(name)

    return {
        **{kind: known(kind) for kind in _TOKENS},
        "cost_usd": whole("cost_usd"),
        "known_cost_usd": known("cost_usd"),
        "possibly_billed_usd": whole("possibly_billed_usd"),
        "calls": len(lines),
    }


def _standing(entry: ProblemOutput, file: str) -> dict[str, Any]:
    report, has_draft = entry.report, entry.document is not PLACEHOLDER
    is_settled = report is not None and report.outcome in ("proved", "refuted")
    return {
        "id": entry.id,
        "status": "failed" if entry.error else report.state if report else "pending",
        "solved": is_settled and has_draft and not entry.is_edited,
        "file": file,
        "has_draft": has_draft,
        "edited": entry.is_edited,
        "tex_problems": entry.document.problems,
        "run": report and report.run,
        "outcome": report and report.outcome,
        "label": report and report.label,
        "conditions": [each.source for each in report.conditions] if report else [],
        "in_words": report and report.in_words,
        "stopped_by": report and report.stopped_by,
        "waiting_for": report and report.waiting_for,
        "reason": entry.error or (report and report.reason),
        "relay": [vars(each) for each in report.relay] if report else [],
    }
