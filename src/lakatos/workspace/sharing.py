"""Opening a bundle from elsewhere, and checking it here."""

from importlib import resources
from pathlib import Path
from typing import Any

from lakatos import strategies, textfiles
from lakatos.errors import LakatosError
from lakatos.events import Observer, ignore
from lakatos.runs import rechecks
from lakatos.runs.new_run import Start
from lakatos.runs.plans import Plan
from lakatos.runs.report import Report
from lakatos.workspace.base import Base

_EXAMPLE = "examples/recording.lakatos"


class Sharing(Base):
    def open_bundle(self, path: str | Path) -> Report:
        """Verify a bundle, and keep it as a run. Nothing in it is run, and its checks raise no label here."""
        from lakatos.export.bundle import archive, contents, importer, verifier
        from lakatos.runner.hosts import write_files

        try:
            bundle = verifier.read(Path(path).expanduser())
            with self._database.write() as conn:
                run = importer.store(conn, bundle, self.path)
        except archive.Refused as error:
            raise LakatosError(f"{path} is refused: {error}.") from None
        try:
            write_files(self._database, run, self.path, self._environment(self._configured()))
            if bundle.pdf and not (pdf := self._folder(run) / contents.PDF).exists():
                textfiles.write(pdf, bundle.pdf)
        except OSError as error:
            raise LakatosError(f"It is stored as {run}, but its folder cannot be written: {error.strerror}.") from None
        return self.report(run)

    def open_example(self) -> Report:
        """The recording of a real run that comes with Lakatos. It needs no key."""
        with resources.as_file(resources.files("lakatos").joinpath(_EXAMPLE)) as file:
            return self.open_bundle(file)

    def recheck(self, run: str, claim: str | None = None, *, on_event: Observer = ignore, **options: Any) -> Report:
        """Send a bundle's claims up the ladder here, as a run of its own. The labels count for both runs."""
        return self._start(self._recheck(run, claim), options | {"strategy": strategies.RECHECK}, on_event)

    def plan_recheck(self, run: str, claim: str | None = None, **options: Any) -> Plan:
        return self._plan(self._recheck(run, claim), options | {"strategy": strategies.RECHECK})

    def _recheck(self, run: str, claim: str | None) -> Start:
        found, result = self._find(run), self.report(run).claim
        with self._database.read() as conn:
            return rechecks.start(conn, found, result, claim)
