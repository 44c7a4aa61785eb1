"""Where keys come from, and keeping them out of everything that is stored or shown."""

import re
from collections.abc import Iterable, Mapping

from lakatos.models.providers import KEY_VARIABLES, URL_VARIABLES

SECRET_NAME = re.compile(r"(_API_KEY|_TOKEN|_SECRET|^LAKATOS_DATABASE)$")
# Local servers are given keys like "none". Blotting those out of a proof would damage it.
REAL_KEY_LENGTH = 16


class Environment:
    def __init__(self, variables: Mapping[str, str], secret_names: Iterable[str] = ()) -> None:
        self._variables = {name: value.strip() for name, value in variables.items() if value.strip()}
        named = set(secret_names)
        self._secrets = {n: v for n, v in self._variables.items() if n in named or SECRET_NAME.search(n)}

    def get(self, name: str | None) -> str | None:
        return self._variables.get(name) if name else None

    def key(self, provider: str, variable: str | None = None) -> str | None:
        names = (variable,) if variable else KEY_VARIABLES.get(provider, ())
        return next(filter(None, map(self.get, names)), None)

    def base_url(self, provider: str) -> str | None:
        return self.get(URL_VARIABLES.get(provider))

    def secret_in(self, text: str) -> str | None:
        """The name of a variable whose key stands in `text`."""
        return next((n for n, v in self._secrets.items() if len(v) >= REAL_KEY_LENGTH and v in text), None)

    def redact(self, text: str, shortest: int = REAL_KEY_LENGTH) -> str:
        for name, secret in self._secrets.items():
            if len(secret) >= shortest:
                text = text.replace(secret, f"[{name}]")
        return text

    def redact_error(self, text: str) -> str:
        return self.redact(text, shortest=6)
