"""The Codex client, on a ChatGPT subscription."""

import json
import re
import time
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any

from lakatos.errors import LakatosError
from lakatos.models import faults
from lakatos.models.backends import subscription
from lakatos.models.backends.codex_home import bare_home
from lakatos.models.backends.relay import as_one_prompt
from lakatos.models.exchange import ProviderUse, Reply, Request, Usage
from lakatos.models.listings import UNREADABLE, Listed, levels_among
from lakatos.models.spec import ModelFacts, ModelSpec

_FLAGS = "exec --json -s read-only --ephemeral --skip-git-repo-check --ignore-user-config --ignore-rules"
_TOOL_FEATURES = (
    "shell_tool unified_exec view_image multi_agent apps plugins image_generation browser_use computer_use goals "
    "sleep_tool hooks tool_suggest model_catalog_lookup unbounded_connection_retries memories"
)
_UNKNOWN_RESET_SECONDS = 1800.0
_SETTINGS = {
    "web_search": "disabled",
    "model_verbosity": "high",
    "analytics.enabled": False,
    "check_for_update_on_startup": False,
    "tools.experimental_request_user_input.enabled": False,
    # The working folder is empty, but the folders above it are not ours.
    "project_root_markers": [],
    "project_doc_max_bytes": 0,
    "skills.include_instructions": False,
    "skills.bundled.enabled": False,
}
# No flag turns these off: they come with each entry of the client's list of models.
_NO_TOOLS: dict[str, Any] = {
    "apply_patch_tool_type": None,
    "supports_search_tool": False,
    "tool_mode": None,
    "multi_agent_version": None,
    "experimental_supported_tools": [],
}
# The client reports a failure in words alone, with no code.
_KIND_BY_WORDING: dict[str, faults.Kind] = {
    r"^Quota exceeded|out of credits": "credit",
    r"ran out of room in the model's context": "overflow",
    r"access token could not be refreshed": "key",
}
_BLOCKED = r"flagged for possible|for safety reasons|violating our usage policy"


def _ask(program: str, question: str, *, errors_too: bool = False, seconds: float = 120) -> str:
    with bare_home() as home:
        return subscription.ask([program, *question.split()], home, errors_too=errors_too, seconds=seconds)


def has_login(program: str, seconds: float) -> bool:
    """With a subscription, and not with an API key."""
    return "Logged in using ChatGPT" in _ask(program, "login status", errors_too=True, seconds=seconds)


def _models(program: str) -> list[dict[str, Any]]:
    """Its default first."""
    models = json.loads(_ask(program, "debug models --bundled"))["models"]
    return sorted(models, key=lambda model: (model["visibility"] != "list", model["priority"]))


def listed(model_id: str, stated: ModelFacts) -> Listed | None:
    if (program := subscription.program_at(stated.program or "codex")) is None:
        return None
    try:
        model, *_ = (each for each in _models(program) if model_id in ("", each["slug"]))
        return Listed(
            model_id=model["slug"],
            context=model["context_window"] * model.get("effective_context_window_percent", 100) // 100,
            # Its "ultra" is no higher level: it sends xhigh, and hands work to other agents.
            efforts=levels_among([level["effort"] for level in model["supported_reasoning_levels"]]),
        )
    except UNREADABLE:
        return None


class Codex:
    def __init__(self, spec: ModelSpec) -> None:
        self._spec = spec
        self._program = subscription.find_program(spec, "codex", "@openai/codex")
        login = _ask(self._program, "login status", errors_too=True)
        if "API key" in login:
            raise LakatosError(
                "Codex is logged in with an API key, so its calls would be billed outside the budget. "
                "Run `codex login` with your ChatGPT account, or use an openai: model."
            )
        if "Not logged in" in login and not spec.base_url:
            raise LakatosError(
                "Codex has no login in its auth.json. Run `codex login`. If you keep the login in a keyring, "
                "add `-c cli_auth_credentials_store=file`."
            )
        try:
            models = _models(self._program)
            self._model: str = spec.model_id or models[0]["slug"]
        except UNREADABLE:
            raise LakatosError("This Codex cannot run without tools. Run `npm install -g @openai/codex`.") from None
        self._models = json.dumps({"models": [model | _NO_TOOLS for model in models]})
        # Naming a feature that this version lacks is an error.
        features = _ask(self._program, "features list").split()
        self._features_off = [f"--disable={name}" for name in _TOOL_FEATURES.split() if name in features]

    async def send(self, request: Request) -> Reply:
        with bare_home() as home:
            models = Path(home["HOME"], "models.json")
            models.write_text(self._models, encoding="utf-8")
            command, prompt = self._command(request, models), as_one_prompt(request.messages)
            transcript = await subscription.run(command, prompt, home, partial(_tell_of_search, request))
        return _reply(transcript, self._model)

    def _command(self, request: Request, models: Path) -> list[str]:
        order = subscription.standing_order(request)
        settings = _SETTINGS | {"developer_instructions": order, "model_catalog_json": str(models)}
        if request.tool_server:
            settings |= _server_settings(request)
        if subscription.searches(request):
            settings["web_search"] = "live"
        if request.effort:
            settings["model_reasoning_effort"] = request.effort
        if self._spec.base_url:
            own = {"name": "own", "base_url": self._spec.base_url, "request_max_retries": 0, "stream_max_retries": 0}
            # Most of its models search by a request of the client, which another provider must be said to take.
            own |= {"supports_standalone_web_search": True} if subscription.searches(request) else {}
            settings |= {"model_provider": "own", **{f"model_providers.own.{key}": own[key] for key in own}}
        pairs = (f"--config={name}={json.dumps(value, ensure_ascii=False)}" for name, value in settings.items())
        return [self._program, *_FLAGS.split(), f"--model={self._model}", *self._features_off, *pairs, "-"]


def _server_settings(request: Request) -> dict[str, Any]:
    server = subscription.server_launch(request) | {
        "required": True,
        "startup_timeout_sec": subscription.SERVER_START_SECONDS,
        "tool_timeout_sec": subscription.TOOL_SECONDS,
        "default_tools_approval_mode": "approve",
    }
    return {f"mcp_servers.{subscription.SERVER}.{name}": value for name, value in server.items()}


def _tell_of_search(request: Request, event: dict[str, Any]) -> None:
    if request.witness and event["type"] == "item.completed" and (item := event["item"])["type"] == "web_search":
        request.witness(ProviderUse("web_search", item.get("query") or json.dumps(item.get("action"))))


def _reply(transcript: subscription.Transcript, asked: str) -> Reply:
    items = [event["item"] for event in transcript.of_type("item.completed")]
    last_use = max((n for n, item in enumerate(items) if item["type"] in ("mcp_tool_call", "web_search")), default=-1)
    said = {n: item["text"] for n, item in enumerate(items) if item["type"] == "agent_message"}
    final = [n for n in said if n > last_use and items[n].get("phase") != "commentary"]
    text = "\n\n".join(said[n] for n in final)
    asides = "\n\n".join(said[n] for n in said if n not in final)
    thinking = "\n\n".join(item["text"] for item in items if item["type"] == "reasoning")
    if failed := transcript.of_type("turn.failed"):
        message = failed[-1]["error"]["message"]
        if reason := re.search(r"Incomplete response returned, reason: (\w+)", message):
            problem = None if reason[1] == "max_output_tokens" else f"stopped early: {reason[1]}"
            return Reply(text, "cut_off", None, thinking, problem, asides=asides)
        if re.search(_BLOCKED, message):
            return Reply(text, "refused", None, thinking, f"refused: {message}", asides=asides)
        raise _fault(message, text)
    if not (completed := transcript.of_type("turn.completed")):
        raise transcript.unfinished(text)
    used = completed[-1].get("usage") or {}
    notes = " ".join(item["message"] for item in items if item["type"] == "error")
    rerouted = re.findall(r"model rerouted: \S+ -> (\S+)", notes)
    usage = Usage(
        input_tokens=used.get("input_tokens", 0),
        output_tokens=used.get("output_tokens", 0),
        reasoning_tokens=used.get("reasoning_output_tokens", 0),
        cache_read_tokens=used.get("cached_input_tokens", 0),
        cache_write_tokens=used.get("cache_write_input_tokens", 0),
        served_by=rerouted[-1] if rerouted else asked,
    )
    return Reply(text, "answered", usage, thinking, asides=asides)


def _fault(message: str, text: str) -> faults.Fault:
    if status := re.match(r"(?:unexpected status|exceeded retry limit, last status:) (\d{3})", message):
        return faults.from_response(int(status[1]), message)
    if message.startswith("{"):  # a 400, passed on as it came
        with suppress(ValueError):
            return faults.from_response(400, json.loads(message))
    if "usage limit" in message:
        return faults.Fault("usage_limit", message, retry_after=seconds_to_reset(message, datetime.now()))
    kinds = [kind for wording, kind in _KIND_BY_WORDING.items() if re.search(wording, message)]
    return faults.Fault(kinds[0] if kinds else "server", message, partial=text)


def seconds_to_reset(message: str, now: datetime) -> float:
    """From "Try again at 3:05 PM" or "at Dec 27th, 2026 3:05 PM", in local time and cut to the minute."""
    found = re.search(r"again at (?:(\w{3} \d+)\w\w(, \d{4}) )?(\d+):(\d\d) ([AP])M", message)
    if found is None:
        return _UNKNOWN_RESET_SECONDS
    day = datetime(*time.strptime(found[1] + found[2], "%b %d, %Y")[:3]) if found[1] else now
    reset = day.replace(hour=int(found[3]) % 12 + 12 * (found[5] == "P"), minute=int(found[4]), second=0, microsecond=0)
    return max((reset + timedelta(minutes=1) - now).total_seconds(), 60.0)
