"""From a model's name to its `ModelSpec`."""

import re
from typing import Any
from urllib.parse import urlsplit

from lakatos.errors import LakatosError, suggest
from lakatos.models import efforts, pricing, servers
from lakatos.models.checkers import is_capable
from lakatos.models.families import family_of
from lakatos.models.keys import KEY_VARIABLES, Environment
from lakatos.models.spec import ModelFacts, ModelSpec, Price

EMBEDDED_DEFAULT = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
DEFAULTS = {
    "openai": "gpt-6.2-astra",
    "anthropic": "claude-opus-5-5",
    "google": "gemini-3.1-pro-preview",
    "openrouter": "openai/gpt-5.5",
}
LOCAL_URLS = {
    "llamacpp": "http://127.0.0.1:9931/v1",
    "vllm": "http://127.0.0.1:8000/v1",
    "ollama": "http://127.0.0.1:11434/v1",
}
PROVIDERS = (*KEY_VARIABLES, "embedded", "relay", "codex", "claude-code")
_WITH_SEARCH = ("openai", "anthropic", "google")
_WITH_PDF = (*DEFAULTS, "openai-chat")
_ALIASES = {"openai-responses": "openai", "google-gla": "google", "gemini": "google"}

_TOY_PARAMETERS = 3e9
_TOY_OUTPUT = 720
_ASSUMED_CONTEXT = 128_000
_ASSUMED_OUTPUT = 16_000
# Pattern, context, output cap. A context in the price list goes before these.
_LIMITS = (
    (r"gpt-[5-9]", 400_000, 128_000),
    (r"o[134]\b", 200_000, 100_000),
    (r"claude-(opus-4-[6-9]|(opus|sonnet|fable|mythos)-[5-9])", 1_000_000, 128_000),
    (r"claude-(opus|sonnet|haiku)-4", 200_000, 32_000),
    (r"gemini-[4-9]", 1_048_576, 131_072),
    (r"gemini-(2-5|3)", 1_048_576, 65_536),
)
_UNLISTED_PRICES = {"anthropic:claude-opus-5-6": Price(input=4, output=20, cached=0.2, cache_write=8)}


def default_model(environment: Environment) -> str:
    """A strong reasoning model of the first provider with a key. A subscription is used only when it is named."""
    with_key = (f"{provider}:{model}" for provider, model in DEFAULTS.items() if environment.key(provider))
    return next(with_key, f"embedded:{EMBEDDED_DEFAULT}")


def full_name(name: str) -> str:
    provider, colon, model_id = name.strip().partition(":")
    provider = _ALIASES.get(provider, provider)
    if provider not in PROVIDERS:
        hint = suggest(provider, PROVIDERS) if colon else "write it as PROVIDER:MODEL, like openai:gpt-5.5"
        raise LakatosError(f"The model {name!r} has no known provider; {hint}")
    model_id = model_id or {"embedded": EMBEDDED_DEFAULT, **DEFAULTS}.get(provider, "")
    if not model_id and provider not in ("codex", "claude-code"):
        raise LakatosError(f"Name a model after {provider}:, like {provider}:gpt-5.5.")
    return f"{provider}:{model_id}"


def describe(name: str, stated: ModelFacts, environment: Environment) -> ModelSpec:
    provider, _, model_id = name.partition(":")
    facts: dict[str, Any] = {"name": name, "family": family_of(model_id), "capable": is_capable(provider, model_id)}
    if provider == "embedded":
        facts |= {"billing": "free", "toy": True, "context": 8192, "efforts": ()}
    elif provider == "relay":
        facts |= {"billing": "subscription", "context": 200_000, "max_output": 32_000}
    elif provider in ("codex", "claude-code"):
        facts |= _subscription(provider, model_id)
    else:
        facts |= _over_http(provider, model_id, stated, environment)
    for fact, providers in (("reads_pdf", _WITH_PDF), ("searches_web", _WITH_SEARCH)):
        if getattr(stated, fact) and provider not in providers:
            raise LakatosError(f"{name}: {fact} works only with {', '.join(providers)}.")
    facts |= stated.model_dump(exclude_none=True)
    if stated.price is not None:
        # Anthropic's one-hour cache, which is the one used, costs double to write; OpenAI's a quarter more.
        written = stated.price.input * (2 if facts["family"] == "anthropic" else 1.25)
        facts |= {"billing": "metered", "price": {"cache_write": written} | facts["price"]}
    if facts.get("context") is None:
        facts |= {"context": _ASSUMED_CONTEXT, "limits_assumed": True}
    if facts.get("toy"):
        facts |= {"capable": False, "max_output": stated.max_output or _TOY_OUTPUT}
    if stated.family is not None:  # "OpenAI" must not pass for another family than "openai"
        facts["family"] = family_of(stated.family) or stated.family.strip().casefold() or None
    if facts.get("max_output") is None:
        # A self-hosted model's output is limited only by its window, which the prompt has to share.
        facts["max_output"] = (
            facts["context"] // 4 if facts.get("server") else min(_ASSUMED_OUTPUT, facts["context"] // 4)
        )
    return ModelSpec.model_validate(facts)


def _subscription(provider: str, model_id: str) -> dict[str, Any]:
    claude = provider == "claude-code"
    usual = efforts.known_efforts("claude-opus-5") if claude else ("low", "medium", "high", "xhigh")
    return {
        "billing": "subscription",
        "family": "anthropic" if claude else "openai",
        "context": 200_000,
        "max_output": 32_000,
        "efforts": efforts.known_efforts(model_id) or usual,
    }


def checked_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        _ = parts.port
    except ValueError:
        parts = urlsplit("")
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise LakatosError("A base URL must look like http://HOST:PORT/v1.")
    if parts.username or parts.password or parts.query:
        raise LakatosError("A base URL is stored with the run, so it cannot carry a password or a query.")
    return url


def _over_http(provider: str, model_id: str, stated: ModelFacts, environment: Environment) -> dict[str, Any]:
    base_url = stated.base_url or environment.base_url(provider) or LOCAL_URLS.get(provider)
    if base_url is not None:
        base_url = checked_url(base_url)
    listed = pricing.listing(provider, model_id)
    price = None if listed else _UNLISTED_PRICES.get(f"{provider}:{model_id}")
    plain_name = model_id.rpartition("/")[2].replace(".", "-")
    context, output = next((limits for pattern, *limits in _LIMITS if re.match(pattern, plain_name)), (None, None))
    facts = {
        "base_url": base_url,
        "billing": "metered" if listed or price else "unknown",
        "price": price,
        "context": (listed and listed.context_window) or context,
        "max_output": output,
        "efforts": efforts.known_efforts(model_id),
        "flex": pricing.offers_flex(provider, model_id),
    }
    if context is not None:  # one of the frontier families
        facts |= {"reads_pdf": provider in DEFAULTS, "searches_web": provider in _WITH_SEARCH}
    if base_url and (provider in LOCAL_URLS or (provider == "openai-chat" and not (listed and context))):
        facts |= _self_hosted(base_url, model_id, environment.key(provider, stated.key_variable))
    return facts


def _self_hosted(base_url: str, model_id: str, key: str | None) -> dict[str, Any]:
    served = servers.probe(base_url, model_id, key)
    if served.server is None:
        return {}
    # The same programs also run behind paid services, and Ollama forwards its "cloud" models.
    free = servers.is_private(base_url) and not model_id.endswith("cloud")
    return {
        "server": served.server,
        "context": served.context,
        "max_output": None,
        "billing": "free" if free else "unknown",
        "toy": served.parameters is not None and served.parameters < _TOY_PARAMETERS,
    }
