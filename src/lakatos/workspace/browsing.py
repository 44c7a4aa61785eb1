"""What a reader looks through: many runs, a document's versions, the graph of claims."""

import re
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from lakatos import textfiles
from lakatos.claims import claim_graph
from lakatos.claims.claim_graph import ClaimNode, Paragraph
from lakatos.doctor import machine
from lakatos.errors import LakatosError
from lakatos.runs import report
from lakatos.runs.report import Report
from lakatos.store import calls, campaign_items, claim_records, documents, runs, texts
from lakatos.store.folder import can_write_in
from lakatos.workspace.claims import Claims

_ROUND = re.compile(r"\[(\d+)\]")
_VERSIONS_SEARCHED = 50


@dataclass(frozen=True)
class Version:
    number: int
    origin: str  # the node that wrote it, "researcher" or "lakatos"
    round: int | None
    created_at: float


class Browsing(Claims):
    def find_runs(self, search: str = "", *, skip: int = 0, limit: int = 20) -> tuple[list[Report], int]:
        """Some of `runs()`, newest first, and how many have all these words in their id or title."""
        if not self._exists:
            return [], 0
        with self._database.read() as conn:
            found = campaign_items.other_runs(conn)[::-1]
            if words := search.split():
                matching = runs.with_words(conn, words[:10])
                found = [run for run in found if run in matching]
            shown = [report.build(conn, runs.get(conn, run), self._folder(run)) for run in found[skip : skip + limit]]
        return shown, len(found)

    def choices(self) -> machine.Choices:
        options = self._configured()
        return machine.choices(options, self._environment(options))

    def versions(self, run: str, name: str) -> list[Version]:
        found = self._find(run)
        with self._database.read() as conn:
            history = documents.history(conn, found.id, name)
        rounds = (_ROUND.search(each.author) for each in history)
        return [
            Version(each.version, each.author, int(turn[1]) if turn else None, each.created_at)
            for each, turn in zip(history, rounds, strict=True)
        ]

    def claim_graph(self, run: str) -> list[ClaimNode]:
        found = self._find(run)
        with self._database.read() as conn:
            return claim_graph.graph(claim_records.load(conn, found.id))

    def paragraphs(self, run: str, claim: str) -> list[Paragraph]:
        """A claim's statement and then its proof, with each open finding at the paragraph that it quotes."""
        found, run = self.claim(run, claim), self._find(run).id
        with self._database.read() as conn:
            versions = documents.history(conn, run, "proofs.md")[-_VERSIONS_SEARCHED:]
            proof = claim_graph.with_paragraphs(
                found.proof, (texts.get(conn, each.text) for each in reversed(versions))
            )
        return claim_graph.annotated(found.standing.statement, proof, found.standing.findings)

    def relay_prompt(self, run: str, call: int) -> str:
        """The text to carry to a chat window."""
        found = self._find(run)
        with self._database.read() as conn:
            slips = report.slips_of(calls.of_run(conn, found.id), self._folder(found.id))
        if call not in slips:
            raise LakatosError(f"Call {call} of {found.id} waits for no reply.")
        return textfiles.read(slips[call].prompt_file, 50_000_000)

    def run_file(self, run: str, name: str) -> Path:
        """A file at the top of a run's folder, such as a note or answer.pdf. A link is not followed."""
        folder = self._folder(self._find(run).id)
        for each in (self.export_folder(run), folder) if re.fullmatch(r"\w[\w.-]{0,200}", name) else ():
            if (file := each / name).is_file() and not file.is_symlink():
                return file
        raise LakatosError(f"Run {folder.name} has no file {name[:200]!r}.")

    def export_folder(self, run: str) -> Path:
        """The run's folder or, if that cannot be written, one that lasts as long as this object."""
        folder = self._folder(self._find(run).id)
        return folder if can_write_in(folder) else Path(self._scratch.name, folder.name)

    @cached_property
    def _scratch(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(prefix="lakatos-")
