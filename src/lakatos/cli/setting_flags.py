"""The flags that follow from the settings and from a strategy's options, and how their text is read."""

import re
from collections import defaultdict
from collections.abc import Callable
from typing import Annotated, Any, get_args

from typer import Option

from lakatos.cli import output
from lakatos.cli.papers import day
from lakatos.errors import LakatosError
from lakatos.settings import declarations, outlines
from lakatos.settings.outlines import InputSpec, Outline

_FOR_ONE_SEAT = re.compile(r"([a-z][a-z_]+\d*)=(.*)", re.S)
_OPTION = "option_"  # so that an input's name is not taken for a setting's
_OF_MODELS = {
    "price": ("--price M=IN,OUT...", "A model's price in dollars per million tokens."),
    "capable": ("--capable M...", "Add a model to the list of capable checkers."),
}


class SettingFlags:
    def __init__(self, command: str, taken: set[str], own: Outline | None) -> None:
        """An option whose flag is `taken` is left to --set."""
        self.annotations: dict[str, Any] = {}
        self._taken = set(taken)
        self._built_in = declarations.options_for(command)
        own = outlines.searches().get(command, own)  # a command that is named after its strategy
        self._options = self._built_in | (own.options if own else {})
        self.takes_options = bool(self._built_in) or "inputs" in declarations.taken_by(command)
        for name, declared in declarations.taken_by(command).items():
            setting, types = declarations.setting_of(declared), (declared.annotation, *get_args(declared.annotation))
            kind = next((each for each in (bool, int, float) if each in types and name not in _READERS), str)
            for key, (flag, said) in (_OF_MODELS if name == "models" else {name: setting.flag_of(command)}).items():
                self._add(key, flag, said, kind)
        for name, spec in self._options.items():
            word, is_switch = name.replace("_", "-"), spec.kind == "boolean"
            flag = f"--{word}/--no-{word}" if is_switch else f"--{word} {spec.kind.upper().replace('INTEGER', 'N')}"
            self._add(_OPTION + name, flag, _help_of(name, spec, own), bool if is_switch else str)

    def _add(self, name: str, flag: str, said: str, kind: type) -> None:
        spelt, _, value = flag.partition(" ")
        if spelt and self._taken.isdisjoint(spelt.split("/")):
            self._taken.update(spelt.split("/"))
            option = Option(spelt, metavar=value.removesuffix("...") or None, help=said, show_default=False)
            self.annotations[name] = Annotated[(list[str] if value.endswith("...") else kind) | None, option]

    def keywords(self, values: dict[str, Any]) -> dict[str, Any]:
        given = {name: value for name, value in values.items() if value is not None and value not in ((), [])}
        inputs = dict(_pair("--set", each, "NAME=VALUE") for each in given.pop("inputs", ()))
        found = _of_seats(given) | _of_models(given)
        found["inputs"] = {name: self._read(name, text) for name, text in inputs.items()}
        for key, value in given.items():
            if (name := key.removeprefix(_OPTION)) != key:
                is_keyword = name in self._built_in or "inputs" not in self.annotations
                (found if is_keyword else found["inputs"])[name] = self._read(name, value)
            elif name in _READERS:
                found[name] = _READERS[name](value)
            else:
                found[name] = list(value) if isinstance(value, tuple) else value
        return {name: value for name, value in found.items() if value not in (None, {}, [])}

    def _read(self, name: str, value: str | bool) -> Any:
        return value if isinstance(value, bool) else self._options.get(name, InputSpec()).read(value)


def _help_of(name: str, spec: InputSpec, own: Outline | None) -> str:
    holders = {"default": own} if own and name in own.options else outlines.searches()
    usual = [f"{title}: {each.options[name].usual}" for title, each in holders.items() if name in each.options]
    return output.safe(f"{spec.description} [{'; '.join(usual)}]")


def _pair(flag: str, given: str, form: str) -> tuple[str, str]:
    name, equals, value = given.partition("=")
    if not (name and equals and value):
        raise LakatosError(f"{flag} takes {form}, not {given!r}.")
    return name.strip(), value


def _of_seats(given: dict[str, Any]) -> dict[str, Any]:
    """Take those out of `given` that are for the whole run, or as ROLE=VALUE for one role."""
    options: dict[str, Any] = {}
    roles: dict[str, dict[str, str]] = defaultdict(dict)
    for name, model in (_pair("--role", each, "ROLE=MODEL") for each in given.pop("roles", ())):
        roles[name]["model"] = model
    for setting in declarations.SeatOptions.model_fields.keys() - {"model"}:
        for text in given.pop(setting, ()):
            found = _FOR_ONE_SEAT.fullmatch(text)
            target, value = (roles[found[1]], found[2]) if found else (options, text)
            if setting == "instructions" and setting in target:
                value = f"{target[setting]}\n\n{value}"
            target[setting] = value.removeprefix("$") if setting == "budget" else value
    return options | {"roles": dict(roles)}


def _of_models(given: dict[str, Any]) -> dict[str, Any]:
    models = dict(map(_price, given.pop("price", ())))
    return {"models": models | {name: models.get(name, {}) | {"capable": True} for name in given.pop("capable", ())}}


def _price(given: str) -> tuple[str, dict[str, Any]]:
    name, figures = _pair("--price", given, "MODEL=INPUT,OUTPUT")
    if figures.count(",") not in (1, 2):
        raise LakatosError(f"--price takes MODEL=INPUT,OUTPUT or MODEL=INPUT,OUTPUT,CACHED, not {given!r}.")
    return name, {"price": dict(zip(("input", "output", "cached"), figures.split(","), strict=False))}


def _stages(given: str) -> list[dict[str, Any]]:
    stages = [each.strip().partition("=") for each in given.split(",")] if given else []
    if not all(rounds.isdecimal() for rounds, _, _ in stages):
        raise LakatosError(f"--escalate takes rising totals of rounds, like 1,4,8 or 1=MODEL,4; not {given!r}.")
    return [{"rounds": int(rounds)} | ({"model": model} if model else {}) for rounds, _, model in stages]


def _rows(given: list[str]) -> list[int]:
    words = re.findall(r"[^,\s]+", " ".join(given))
    if wrong := [word for word in words if not re.fullmatch(r"\d{1,9}", word)]:
        raise LakatosError(f"--exclude takes the numbers of rows, like 2,18,39; not {wrong[0][:40]!r}.")
    return list(map(int, words))


def _kind_of_file(given: str) -> str:
    if given not in ("problems", "papers"):
        raise LakatosError("--as takes `problems` or `papers`.")
    return given


_READERS: dict[str, Callable[[Any], Any]] = {
    "stages": _stages,
    "exclude": _rows,
    "since": day,
    "read_as": _kind_of_file,
    "strategies": lambda listed: [each.strip() for given in listed for each in given.split(",")],
}
