"""What lakatos.toml and .env say, in the current folder and in the workspace, less what is not approved."""

import io
import os
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

from dotenv import dotenv_values

from lakatos import textfiles
from lakatos.errors import LakatosError
from lakatos.models.keys import SECRET_NAME, Environment
from lakatos.models.providers import KEY_VARIABLES, URL_VARIABLES
from lakatos.runs import sensitive_settings
from lakatos.runs.option_layers import Options
from lakatos.store import approvals, git
from lakatos.store.approvals import Concern

DATABASE = "LAKATOS_DATABASE"
_SERVICES = ("ARXIV", "OPENALEX", "SEMANTIC_SCHOLAR")
_KEYS = {name for names in KEY_VARIABLES.values() for name in names} | {f"{each}_API_KEY" for each in _SERVICES}
_ADDRESSES = {
    **dict.fromkeys(URL_VARIABLES.values(), "your key and your prompts go to this address"),
    **{
        f"{each}_BASE_URL": "searches go to this address, and its answers count as the literature" for each in _SERVICES
    },
    DATABASE: "your runs are kept in this database, and the workflows that it holds run here",
}


@dataclass(frozen=True)
class Configuration:
    """The files are read anew each time, so that a server sees an edit."""

    workspace: Path

    @property
    def origin(self) -> str:
        """Of what the workspace's database holds."""
        return str(self.workspace.resolve())

    @property
    def origins(self) -> list[str]:
        return [self.origin, *map(str, (*self._files("lakatos.toml"), *self._files(".env")))]

    def options(self) -> Options:
        files, both = self._files("lakatos.toml"), dict[str, Any]()
        for file in files:
            if clash := _add(both, _read_options(file)[0]):
                raise LakatosError(f"{files[0]} and {file} differ on {'.'.join(clash)}. Keep it in one of them.")
        return Options.of(both)

    def environment(self, secret_names: Collection[str] = ()) -> Environment:
        """The process's variables over those of the files. The process's own are left as they are."""
        variables: dict[str, str] = {}
        for file in self._files(".env"):
            variables |= (own := _read_variables(file)[0])
            if any(name in secret_names or SECRET_NAME.search(name) for name in own):
                git.ignore_keys(file)
        return Environment(variables | {name: value for name, value in os.environ.items() if value}, secret_names)

    def pending(self) -> list[Concern]:
        return [each for file in self._files("lakatos.toml") for each in _read_options(file)[1]] + self._in_variables()

    def pending_database(self) -> list[Concern]:
        """With it, not even reading can go on: another database would be shown."""
        found = self._in_variables()
        files = {each.origin for each in found if each.setting.startswith(f"{DATABASE}=")}
        return [each for each in found if each.origin in files]

    def _in_variables(self) -> list[Concern]:
        return [each for file in self._files(".env") for each in _read_variables(file)[1]]

    def _files(self, name: str) -> list[Path]:
        return [folder / name for folder in dict.fromkeys([Path.cwd(), self.workspace.resolve()])]


def _add(known: dict[str, Any], more: dict[str, Any]) -> tuple[str, ...]:
    """Returns the first setting on which they differ, if any."""
    for name, value in more.items():
        if isinstance(value, dict) and isinstance(known.get(name), dict):
            if clash := _add(known[name], value):
                return name, *clash
        elif known.setdefault(name, value) != value:
            return (name,)
    return ()


def _read_options(file: Path) -> tuple[dict[str, Any], list[Concern]]:
    """What is in force, and what waits for approval. A file's sensitive settings are approved as one."""
    options = Options.from_file(file)
    stated, found, files = options.stated(), list(sensitive_settings.in_options(options)), ""
    if survey := sensitive_settings.Survey.of(options):
        found.insert(0, sensitive_settings.Sensitive(("strategy",), options.strategy, survey.effect))
        files = survey.content
    content = approvals.digest([each.content for each in found], files)
    pending = approvals.pending(Concern(str(file), str(each), each.effect, content) for each in found)
    for each in found if pending else ():
        del reduce(getitem, each.place[:-1], stated)[each.place[-1]]
    return stated, pending


def _read_variables(file: Path) -> tuple[dict[str, str], list[Concern]]:
    if not file.is_file():
        return {}, []
    text = textfiles.read(file)
    written = dotenv_values(stream=io.StringIO(text), interpolate=False)
    values = {name: value for name, value in dotenv_values(stream=io.StringIO(text)).items() if value}
    effects = dict(_effects(written, values))
    content = approvals.digest({name: values[name] for name in effects})
    found = [
        Concern(str(file), f"{name}={_without_password(written[name] or '')}", effect, content)
        for name, effect in effects.items()
    ]
    if not (pending := approvals.pending(found)):
        return values, []
    is_overridden = all(os.environ.get(name) for name in effects)
    return {name: value for name, value in values.items() if name not in effects}, [] if is_overridden else pending


def _effects(written: dict[str, str | None], values: dict[str, str]) -> Iterator[tuple[str, str]]:
    for name, value in values.items():
        if name in _ADDRESSES:
            yield name, _ADDRESSES[name]
        elif value != written[name] and (name in _KEYS or name.startswith(_SERVICES)):
            yield name, "the value of another variable is sent in its place"


def _without_password(address: str) -> str:
    """Only where it is plainly one, so that no host can hide behind the stars."""
    return re.sub(r"^(\w[\w+]*://[\w.-]+):[^/?#@\\]+@", r"\1:***@", address)
