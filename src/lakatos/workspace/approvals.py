"""Approving what a folder holds. As with direnv, that is done once for each content, and kept outside the folder."""

import contextlib
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from lakatos.errors import LakatosError
from lakatos.runs import sensitive_settings
from lakatos.runs.settings import Settings
from lakatos.store import approvals, campaign_items, runs, studies, texts
from lakatos.store.approvals import Concern
from lakatos.workspace.editing import Editing

if TYPE_CHECKING:
    from lakatos.campaign.setup import Setup, Template


class Approvals(Editing):
    def untrusted(self) -> list[Concern]:
        """What waits for approval: in lakatos.toml and .env, in saved workflows, and in stored work."""
        found = self._configuration.pending()
        found += (each for name in self.saved_workflows() for each in self._in_saved_workflow(name))
        if self._given_database or not self._configuration.pending_database():
            found += (*self._in_stored_work(), *self._in_named_workflows(self._setups()))
        return approvals.pending(found)

    def trust(self, seen: str | None = None) -> list[Concern]:
        """Approve all that waits, and return it. With `seen`, only if it still has that `fingerprint`."""
        found = self.untrusted()
        if seen not in (None, fingerprint(found)):
            raise LakatosError("What waits for approval has changed meanwhile. Read it again.")
        approvals.approve(found)
        return found

    def distrust(self) -> None:
        """Withdraw every approval of this workspace and of the current folder."""
        approvals.revoke(self._configuration.origins)

    def _require_trust_in_all(self) -> None:
        """For a campaign or a study, which takes up whatever run has the name that it would give."""
        self._require_trust()
        self._require(self._in_stored_work())

    def _vouch_for_all(self, templates: Iterable["Template"], setups: Iterable[tuple[str, "Setup"]] = ()) -> None:
        for each in templates:
            self._vouch_for(each.definition, each.usual)
        with contextlib.suppress(LakatosError):
            approvals.approve(self._in_named_workflows(setups))

    def _setups(self) -> list[tuple[str, "Setup"]]:
        """Those of every campaign's collections, with the campaign's name."""
        from lakatos.campaign import setup

        if not self._is_a_folder_with_work:
            return []
        with self._database.read() as conn:
            keys = [
                (name, key) for name in campaign_items.names(conn) for key in campaign_items.setups(conn, name).values()
            ]
            return [(name, setup.load(conn, key)) for name, key in keys]

    def _in_named_workflows(self, setups: Iterable[tuple[str, "Setup"]]) -> Iterator[Concern]:
        """A campaign whose settings are changed loads its workflow from the disk again."""
        for name, own in setups:
            if survey := sensitive_settings.Survey.of(own.config.by_stage()[0]):
                setting = f"{survey.shown(survey.entry)}, which the campaign {name} names"
                yield Concern(self._configuration.origin, setting, survey.effect, survey.content)

    def _in_stored_work(self) -> list[Concern]:
        origin, environment = self._configuration.origin, self._configuration.environment()
        found = [
            each for work in self._stored_work() for each in sensitive_settings.in_work(origin, *work, environment)
        ]
        for name, own in self._setups():
            for options in own.config.by_stage():
                found += sensitive_settings.in_stored_options(origin, f"the campaign {name}", options)
        first = {each.content: each for each in reversed(found)}
        return list(reversed(first.values()))

    def _stored_work(self) -> Iterator[tuple[str, str, Settings]]:
        """Each holder of a workflow and of settings, with them."""
        from lakatos.studies.calibration.design import Design as Calibration
        from lakatos.studies.comparison.design import Design as Comparison

        if not self._is_a_folder_with_work:
            return
        for name, own in self._setups():
            yield from ((f"the campaign {name}", each.definition, each.usual) for each in own.templates)
        with self._database.read() as conn:
            for study in studies.oldest_first(conn):
                kind = Calibration if study.kind == "calibration" else Comparison
                design = kind.model_validate_json(texts.get(conn, study.design))
                yield from ((study.name, each.definition, each.usual) for each in design.templates)
            every = runs.oldest_first(conn)
            definitions = {key: texts.get(conn, key) for key in {run.definition for run in every}}
            yield from ((f"run {run.id}", definitions[run.definition], Settings.of(conn, run)) for run in every)


def fingerprint(found: list[Concern]) -> str:
    return approvals.digest([(each.origin, each.content) for each in found])
