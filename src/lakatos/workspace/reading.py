"""Looking at runs, and handing their results on."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, cast

from lakatos.errors import LakatosError, suggest
from lakatos.runs import pages, report, script_replay, tool_setup, transcripts
from lakatos.runs.report import Exchange, Report
from lakatos.runs.script_replay import Replay
from lakatos.runs.settings import Settings
from lakatos.store import calls, campaign_items, claim_records, documents, journal, runs, texts
from lakatos.store.folder import can_write_in
from lakatos.store.runs import Run
from lakatos.tools.sandbox import Sandbox
from lakatos.workspace.base import Base

if TYPE_CHECKING:
    from lakatos.export.note_files import Exported, Format

_BUNDLE_SUFFIXES = (".zip", ".lakatos")


class Reading(Base):
    def runs(self) -> list[Report]:
        """Oldest first, without those of campaigns: see `campaign_items`."""
        if not self._exists:
            return []
        with self._database.read() as conn:
            return [
                report.build(conn, runs.get(conn, run), self._folder(run)) for run in campaign_items.other_runs(conn)
            ]

    def call(self, run: str, number: int) -> Exchange:
        found = self._find(run)
        with self._database.read() as conn:
            call = calls.get(conn, found.id, number) if 0 < number < 2**31 else None
            if call is None:
                raise LakatosError(f"Run {found.id} has no call {number}. `lakatos show {found.id}` lists its calls.")
            return report.exchange_of(conn, call, found.is_live)

    def document(self, run: str, name: str, version: int | None = None) -> str:
        found = self._find(run)
        with self._database.read() as conn:
            versions = documents.history(conn, found.id, name)
            if not versions:
                views = pages.render(conn, found, self._folder(found.id))
                if name in views and version is None:
                    return views[name]
                known = [*documents.latest(conn, found.id), *(views if version is None else ())]
                raise LakatosError(
                    f"Run {found.id} has no {'versions of ' * bool(version)}{name!r}; {suggest(name, known)}"
                )
            if version is not None and not 1 <= version <= len(versions):
                raise LakatosError(f"{name} has versions 1 to {len(versions)}.")
            return texts.get(conn, versions[version - 1 if version else -1].text)

    def export(
        self,
        run: str,
        to: str | Path | None = None,
        *,
        formats: Sequence[str] = (),
        recording: bool = False,
        allow_unsandboxed: bool | None = None,
    ) -> "Exported":
        """The run's result as a note, or the whole run as a bundle.

        `to` is a folder, or a file, whose suffix is then the format. `recording` marks a bundle as one.
        """
        from lakatos.export import note_files
        from lakatos.export.bundle import packer

        found, place = self._find(run), Path(to).expanduser().absolute() if to else None
        if place is None and not can_write_in(self._folder(found.id)):
            place = Path.cwd()
        names_a_bundle = place is not None and place.suffix.lower() in _BUNDLE_SUFFIXES
        formats = formats or ["bundle"] * (names_a_bundle or recording)
        if not set(formats) <= {*note_files.FORMATS, "bundle"}:
            raise LakatosError(f"Choose one or more of these formats: {', '.join(note_files.FORMATS)}, bundle.")
        if "bundle" not in formats:
            if recording:
                raise LakatosError("Only a bundle can be marked as a recording. Add --format bundle.")
            return self._export_note(found, place, formats, allow_unsandboxed)
        done = note_files.Exported({}, [])
        if notes := [each for each in formats if each != "bundle"]:
            beside = place.with_suffix(f".{notes[0]}") if place and names_a_bundle else place
            done = self._export_note(found, beside, notes, allow_unsandboxed)
        file = (place or self._folder(found.id)) / f"{found.id}.zip"
        if place and (names_a_bundle or place.suffix.lower()[1:] in note_files.FORMATS):
            file = place if names_a_bundle else place.with_suffix(".zip")
        with self._database.read() as conn:
            transcripts.require_done(found.id, settings := Settings.of(conn, found))
            environment = self._environment(self._configured().under(settings.options))
            bundle = packer.export(conn, found, self._folder(found.id), file, environment, recording=recording)
        return note_files.Exported(done.files | bundle.files, done.warnings + bundle.warnings)

    def _export_note(
        self, found: Run, to: Path | None, formats: Sequence[str], allow_unsandboxed: bool | None
    ) -> "Exported":
        from lakatos.export import note, note_files

        folder = self._folder(found.id)
        with self._database.read() as conn:
            composed, own = note.compose(conn, found, folder), [*documents.latest(conn, found.id), *pages.NAMES]
        stem = to or folder / "note"
        if (suffix := stem.suffix.lower()[1:]) in note_files.FORMATS and not stem.is_dir():
            stem, formats = stem.with_suffix(""), formats or [suffix]
        elif to and suffix in ("doc", "docx", "odt", "rtf", "html", "txt") and not to.is_dir():
            raise LakatosError(
                f"A note cannot be written as .{suffix}. Choose one of: {', '.join(note_files.FORMATS)}."
            )
        elif to:
            stem /= "note" if stem == folder else found.id
        if stem.resolve() in {(folder / name).with_suffix("").resolve() for name in own}:
            raise LakatosError(f"{stem.name} is one of the run's own files. Give the note another name.")
        allowed = allow_unsandboxed or self._configured().allow_unsandboxed
        return note_files.export(
            composed, stem, cast("Sequence[Format]", formats or note_files.FORMATS), Sandbox.find(allowed)
        )

    def rerun(self, run: str, script: str | None = None) -> list[Replay]:
        """Run one of a run's scripts again, or all in their order, under the stored limits. Nothing is changed."""
        found = self._find(run)
        self._require_trust(found)
        with self._database.read() as conn:
            options = Settings.of(conn, found).options
            stored = journal.records_of(conn, found.id, "computation")
        # A sender does not set this machine's limits, and those in a script's own record were never approved.
        limits = self._configured().sandbox if found.book.startswith(claim_records.IMPORTED) else options.sandbox
        stored = [each | {"limits": limits} for each in stored]
        return script_replay.replay(stored, script, tool_setup.workbench(options, self._folder(found.id)).sandbox)
