"""The back ends. Each makes one request at a time and never retries."""

from collections.abc import Callable
from pathlib import Path

from lakatos.errors import LakatosError
from lakatos.events import Observer
from lakatos.models.almanac import ALMANAC
from lakatos.models.backends.anthropic import Anthropic
from lakatos.models.backends.chat import Chat
from lakatos.models.backends.claude_code import ClaudeCode
from lakatos.models.backends.codex import Codex
from lakatos.models.backends.connections import Http
from lakatos.models.backends.embedded import Embedded
from lakatos.models.backends.gemini import Gemini
from lakatos.models.backends.ollama import Ollama
from lakatos.models.backends.relay import Relay
from lakatos.models.backends.responses import Responses
from lakatos.models.exchange import Backend
from lakatos.models.keys import Environment
from lakatos.models.providers import KEY_VARIABLES
from lakatos.models.spec import ModelSpec

_CLIENTS: dict[str, Callable[[ModelSpec], Backend]] = {"codex": Codex, "claude-code": ClaudeCode}
# All other providers speak the chat protocol.
_PROTOCOLS: dict[str, Callable[[ModelSpec, str, Http], Backend]] = {
    "openai": Responses,
    "anthropic": Anthropic,
    "google": Gemini,
}


def api_key(spec: ModelSpec, environment: Environment) -> str:
    key = environment.key(spec.provider, spec.key_variable)
    variable = spec.key_variable or KEY_VARIABLES[spec.provider][0]
    is_keyed = spec.key_variable or spec.provider in ALMANAC.defaults.keys() - {"openai"}
    if key is None and spec.base_url and not is_keyed:
        return "none"  # a server of one's own may need no key
    if key is None:
        raise LakatosError(f"{spec.name} needs a key. Set {variable} in the environment or in a .env file.")
    if not (key.isascii() and key.isprintable()):
        raise LakatosError(f"{variable} holds a character that no key has. Copy the key again.")
    return key


def connect(spec: ModelSpec, environment: Environment, http: Http, relay_folder: Path, observer: Observer) -> Backend:
    """Raises `LakatosError` for whatever is missing, before any call is made."""
    if spec.provider == "embedded":
        return Embedded(spec, observer)
    if spec.provider == "relay":
        return Relay(spec, relay_folder)
    if spec.provider in _CLIENTS:
        return _CLIENTS[spec.provider](spec)
    protocol = _PROTOCOLS.get(spec.provider, Ollama if spec.server == "ollama" else Chat)
    return protocol(spec, api_key(spec, environment), http)
