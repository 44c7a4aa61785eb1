"""Following a run's best draft, and typesetting it."""

import contextlib
import threading
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path

from lakatos import textfiles
from lakatos.first_proof import submission_tex
from lakatos.first_proof.output_files import ProblemOutput, short_hash
from lakatos.first_proof.submission_tex import Document
from lakatos.runs.stored_setup import Settings
from lakatos.tools import tex
from lakatos.tools.sandbox import Sandbox

Draft = tuple[str, str]  # the answer and its references


@dataclass
class Drafts:
    entry: ProblemOutput
    shelf: Path  # of drafts that TeX has seen
    settings: Settings | None  # None if the problem could not be planned
    typesetting: tuple[Draft, Future[Document]] | None = None
    _draft: Draft = ("", "")

    def take(self, draft: Draft) -> None:
        """Until TeX has run, it is in place with plain references."""
        if draft != self._draft:
            self._draft = draft
            try:
                self.entry.document = Document.model_validate_json(self._shelved(draft).read_bytes())
            except (OSError, ValueError):
                self.entry.document = submission_tex.at_once(*draft)

    def typeset(self) -> bool:
        """In the background, since TeX may take minutes. True if the entry has changed."""
        if self.typesetting:
            draft, future = self.typesetting
            if not future.done():
                return False
            self.typesetting = None
            if draft == self._draft:
                self.entry.document = future.result()
                return True
        if self.settings and self.entry.document.problems is None:
            sandbox = Sandbox.find(self.settings.options.allow_unsandboxed)
            if sandbox.runs_programs and tex.is_installed():
                self.typesetting = self._draft, Future()
                arguments = (sandbox, self.settings.inputs["page_limit"], *self.typesetting)
                # An executor's threads are joined at exit, and one that hangs would hold the process past the deadline.
                threading.Thread(target=self._compile, args=arguments, daemon=True).start()
        return False

    def _shelved(self, draft: Draft) -> Path:
        return self.shelf / f"{short_hash(*draft)}.json"

    def _compile(self, sandbox: Sandbox, page_limit: int | None, draft: Draft, result: Future[Document]) -> None:
        try:
            document = submission_tex.typeset(sandbox, *draft, page_limit)
            with contextlib.suppress(OSError):
                textfiles.write(self._shelved(draft), document.model_dump_json())
        except Exception as error:
            document = Document(latex=submission_tex.at_once(*draft).latex, problems=[f"TeX could not be run: {error}"])
        result.set_result(document)
