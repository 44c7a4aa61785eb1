"""What this machine has for Lakatos. It calls no provider, and shows no key."""

import importlib.metadata
import platform
import shutil
import sys
from dataclasses import dataclass, field
from datetime import date

from lakatos.errors import LakatosError
from lakatos.models import catalog, own_models, prices
from lakatos.models.almanac import ALMANAC
from lakatos.models.backends import embedded
from lakatos.models.providers import KEY_VARIABLES
from lakatos.runs.home import Home
from lakatos.runs.preparation import strategy_for
from lakatos.tools import advice, lean_toolchain, scripts, tex
from lakatos.tools.sandbox import Sandbox
from lakatos.trust.lean import objection_to

_STALE_DAYS = 60
_PROGRAMS = {
    "codex": "codex: models, on a ChatGPT subscription",
    "claude": "claude-code: models, on a Claude subscription",
    "llama-server": "llamacpp: models",
    "ollama": "ollama: models",
    "vllm": "vllm: models",
}


@dataclass(frozen=True)
class Diagnosis:
    section: str
    name: str
    found: bool
    detail: str
    commands: dict[str, list[str]] = field(default_factory=dict)  # that set it up, by system


@dataclass(frozen=True)
class Choices:
    """What a new run would use, and what else is at hand."""

    strategy: str  # of `solve`
    model: str
    budget: float | None
    is_demonstration: bool  # no key is set, and no model is configured
    models: list[str]
    found: list[own_models.OwnModel]  # logged-in clients and running servers; sought only for a demonstration
    campaign_strategy: str


def choices(home: Home) -> Choices:
    options = home.configured()
    environment = home.environment(options)
    default = ",".join(options.model or [catalog.default_model(environment)])
    keyed = [f"{provider}:{model}" for provider, model in catalog.DEFAULTS.items() if environment.key(provider)]
    clients = [model for model, name in (("codex:", "codex"), ("claude-code:", "claude")) if shutil.which(name)]
    is_demonstration = default.startswith("embedded:")
    found = own_models.find(environment) if is_demonstration else []
    own = [*(each.model for each in found), *clients]
    at_hand = dict.fromkeys([default, *keyed, *options.models, *own, "relay:gpt-5.5-pro", "relay:claude-opus"])
    strategy = strategy_for(options)
    return Choices(strategy, default, options.budget, is_demonstration, list(at_hand), found, options.strategy)


def examine(home: Home) -> list[Diagnosis]:
    """Keys, models and optional programs. It calls no model."""
    options = home.configured()
    environment = home.environment(options)
    version = f"{importlib.metadata.version('lakatos')} on Python {platform.python_version()}"
    findings = [
        Diagnosis("install", "lakatos", True, version),
        Diagnosis(
            "install", "workspace", True, f"{home.path}{'' if home.path.exists() else ', made by the first run'}"
        ),
    ]
    for provider, model in catalog.DEFAULTS.items():
        has_key = environment.key(provider) is not None
        findings.append(
            Diagnosis("keys", " or ".join(KEY_VARIABLES[provider]), has_key, f"for {provider}:{model} and others")
        )
    default = ", ".join(options.model or [catalog.default_model(environment)])
    can_run = embedded.is_installed() or not default.startswith("embedded:")
    findings.append(Diagnosis("models", "default", can_run, default))
    findings.append(Diagnosis("models", "embedded", *_embedded()))
    for each in own_models.find(environment):
        findings.append(Diagnosis("models", each.model, True, f"{each.what}; use it with --model {each.model}"))
    findings += _ages()
    for program, use in _PROGRAMS.items():
        findings.append(Diagnosis("programs", program, shutil.which(program) is not None, f"optional, for {use}"))
    return findings + _tools()


def _ages() -> list[Diagnosis]:
    def aged(name: str, what: str, day: date | None, package: str) -> Diagnosis:
        days = max((date.today() - day).days, 0) if day else None
        is_fresh = days is not None and days <= _STALE_DAYS
        when = f"{day}, {days} day{'s' * (days != 1)} ago" if day else "a day that it does not give"
        return Diagnosis(
            "models", name, is_fresh, f"{what} {when}" + f"; run `pip install -U {package}`" * (not is_fresh)
        )

    listed = f"genai-prices {importlib.metadata.version('genai-prices')}, whose newest model came out on"
    return [
        aged("almanac", "defaults, checkers and limits were checked on", ALMANAC.checked, "lakatos"),
        aged("price list", listed, prices.newest_listed(), "genai-prices"),
    ]


def _tools() -> list[Diagnosis]:
    sandbox = Sandbox.find()
    kind = "bubblewrap, for all that models write"
    if sandbox.deno:
        kind = f"portable (Deno and Pyodide), for Python only. {sandbox.why_portable}"
    only_in_bubblewrap = "" if sandbox.bwrap else "; it needs bubblewrap, or --allow-unsandboxed"
    languages = []
    for name in scripts.SUFFIXES:
        said = scripts.description(sandbox, name)
        said = said if name == "python" else said.partition(" (")[0] + only_in_bubblewrap
        languages.append(Diagnosis("tools", name, name in scripts.runnable(sandbox), said))
    compiles = "drafts and notes" if sandbox.bwrap else f"notes. For drafts{only_in_bubblewrap[1:]}"
    return [
        Diagnosis("tools", "system", sys.platform == "linux", f"{platform.system()}. {advice.TESTED}", advice.SET_UP),
        Diagnosis("tools", "sandbox", sandbox.problem is None, sandbox.problem or kind),
        *languages,
        Diagnosis("tools", "pdflatex", tex.is_installed(), f"optional, to compile {compiles}"),
        Diagnosis("tools", "lean", *_lean(only_in_bubblewrap)),
    ]


def _lean(condition: str) -> tuple[bool, str]:
    try:
        version = lean_toolchain.find(None).version
    except LakatosError:
        return False, f"optional, for `formalise`{condition}"
    objection = objection_to(version)
    return not (objection or condition), objection or f"{version}, for `formalise`{condition}"


def _embedded() -> tuple[bool, str]:
    if not embedded.is_installed():
        return False, embedded.NOT_INSTALLED
    return embedded.is_downloaded(catalog.EMBEDDED_DEFAULT), f"{catalog.EMBEDDED_DEFAULT}; downloaded on first use"
