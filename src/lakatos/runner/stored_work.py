"""What needs approval in the campaigns, studies and runs that a folder holds."""

import contextlib
import json
from collections.abc import Iterable, Iterator
from typing import Any

from pydantic import BaseModel, Field

from lakatos.errors import LakatosError
from lakatos.runner.templates import Template
from lakatos.runs import sensitive_settings
from lakatos.runs.home import Home
from lakatos.runs.option_layers import Options
from lakatos.runs.stored_setup import Settings
from lakatos.store import approvals, campaign_items, runs, studies, texts
from lakatos.store.approvals import Concern


class Stages(BaseModel):
    """The options that a collection of a campaign keeps, to be planned again when they are changed."""

    options: dict[str, Any] = Field(default_factory=dict)  # those of `solve`
    stages: list[dict[str, Any]] = Field(default_factory=list)  # options each, with `rounds` in all

    def by_stage(self) -> list[Options]:
        return [Options.of(self.options).under(Options.of(stage)) for stage in self.stages or [{}]]


def require_trust_in_all(home: Home) -> None:
    """For a campaign or a study, which takes up whatever run has the name that it would give."""
    home.require_trust()
    home.require(in_stored_work(home))


def vouch_for_all(home: Home, templates: Iterable[Template], stages: Iterable[tuple[str, Stages]] = ()) -> None:
    for each in templates:
        home.vouch_for(each.definition, each.usual)
    with contextlib.suppress(LakatosError):
        approvals.approve(in_named_workflows(home, stages))


def stored_stages(home: Home) -> list[tuple[str, Stages]]:
    """Those of every campaign's collections, with the campaign's name."""
    return [(name, Stages.model_validate(setup["config"])) for name, setup in _stored_setups(home)]


def in_named_workflows(home: Home, stages: Iterable[tuple[str, Stages]]) -> Iterator[Concern]:
    """A campaign whose settings are changed loads its workflow from the disk again."""
    for name, own in stages:
        if survey := sensitive_settings.Survey.of(own.by_stage()[0]):
            setting = f"{survey.shown(survey.entry)}, which the campaign {name} names"
            yield Concern(home.configuration.origin, setting, survey.effect, survey.content)


def in_stored_work(home: Home) -> list[Concern]:
    origin, environment = home.configuration.origin, home.configuration.environment()
    setups = _stored_setups(home)
    stored = _stored_work(home, setups)
    found = [each for work in stored for each in sensitive_settings.in_work(origin, *work, environment)]
    for name, setup in setups:
        for options in Stages.model_validate(setup["config"]).by_stage():
            found += sensitive_settings.in_stored_options(origin, f"the campaign {name}", options)
    first = {each.content: each for each in reversed(found)}
    return list(reversed(first.values()))


def _stored_setups(home: Home) -> list[tuple[str, Any]]:
    if not home.is_a_folder_with_work:
        return []
    with home.database.read() as conn:
        keys = {name: campaign_items.setups(conn, name).values() for name in campaign_items.names(conn)}
        return [(name, json.loads(texts.get(conn, key))) for name in keys for key in keys[name]]


def _stored_work(home: Home, setups: list[tuple[str, Any]]) -> Iterator[tuple[str, str, Settings]]:
    """Each holder of a workflow and of settings, with them."""
    if not home.is_a_folder_with_work:
        return
    designs = [(f"the campaign {name}", setup | {"config": None}) for name, setup in setups]
    with home.database.read() as conn:
        designs += [(study.name, json.loads(texts.get(conn, study.design))) for study in studies.oldest_first(conn)]
        for holder, design in designs:
            yield from ((holder, each.definition, each.usual) for each in _templates_in(design))
        every = runs.oldest_first(conn)
        definitions = {key: texts.get(conn, key) for key in {run.definition for run in every}}
        yield from ((f"run {run.id}", definitions[run.definition], Settings.of(conn, run)) for run in every)


def _templates_in(design: Any) -> Iterator[Template]:
    if isinstance(design, dict) and "definition" in design:
        yield Template.model_validate(design)
    if isinstance(design, dict | list):
        for part in design.values() if isinstance(design, dict) else design:
            yield from _templates_in(part)
