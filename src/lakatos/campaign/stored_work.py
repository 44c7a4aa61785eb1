"""What needs approval in the campaigns, studies and runs that a folder holds."""

import contextlib
import json
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from lakatos.errors import LakatosError
from lakatos.runs import sensitive_settings
from lakatos.runs.home import Home
from lakatos.runs.settings import Settings
from lakatos.store import approvals, campaign_items, runs, studies, texts
from lakatos.store.approvals import Concern

if TYPE_CHECKING:
    from lakatos.campaign.setup import Setup, Template


def require_trust_in_all(home: Home) -> None:
    """For a campaign or a study, which takes up whatever run has the name that it would give."""
    home.require_trust()
    home.require(in_stored_work(home))


def vouch_for_all(home: Home, templates: Iterable["Template"], setups: Iterable[tuple[str, "Setup"]] = ()) -> None:
    for each in templates:
        home.vouch_for(each.definition, each.usual)
    with contextlib.suppress(LakatosError):
        approvals.approve(in_named_workflows(home, setups))


def stored_setups(home: Home) -> list[tuple[str, "Setup"]]:
    """Those of every campaign's collections, with the campaign's name."""
    from lakatos.campaign import setup

    if not home.is_a_folder_with_work:
        return []
    with home.database.read() as conn:
        keys = [
            (name, key) for name in campaign_items.names(conn) for key in campaign_items.setups(conn, name).values()
        ]
        return [(name, setup.load(conn, key)) for name, key in keys]


def in_named_workflows(home: Home, setups: Iterable[tuple[str, "Setup"]]) -> Iterator[Concern]:
    """A campaign whose settings are changed loads its workflow from the disk again."""
    for name, own in setups:
        if survey := sensitive_settings.Survey.of(own.config.by_stage()[0]):
            setting = f"{survey.shown(survey.entry)}, which the campaign {name} names"
            yield Concern(home.configuration.origin, setting, survey.effect, survey.content)


def in_stored_work(home: Home) -> list[Concern]:
    origin, environment = home.configuration.origin, home.configuration.environment()
    found = [each for work in _stored_work(home) for each in sensitive_settings.in_work(origin, *work, environment)]
    for name, own in stored_setups(home):
        for options in own.config.by_stage():
            found += sensitive_settings.in_stored_options(origin, f"the campaign {name}", options)
    first = {each.content: each for each in reversed(found)}
    return list(reversed(first.values()))


def _stored_work(home: Home) -> Iterator[tuple[str, str, Settings]]:
    """Each holder of a workflow and of settings, with them."""
    if not home.is_a_folder_with_work:
        return
    for name, own in stored_setups(home):
        yield from ((f"the campaign {name}", each.definition, each.usual) for each in own.templates)
    with home.database.read() as conn:
        for study in studies.oldest_first(conn):
            templates = _templates_in(json.loads(texts.get(conn, study.design)))
            yield from ((study.name, each.definition, each.usual) for each in templates)
        every = runs.oldest_first(conn)
        definitions = {key: texts.get(conn, key) for key in {run.definition for run in every}}
        yield from ((f"run {run.id}", definitions[run.definition], Settings.of(conn, run)) for run in every)


def _templates_in(design: Any) -> Iterator["Template"]:
    from lakatos.campaign.setup import Template

    if isinstance(design, dict) and "definition" in design:
        yield Template.model_validate(design)
    if isinstance(design, dict | list):
        for part in design.values() if isinstance(design, dict) else design:
            yield from _templates_in(part)
