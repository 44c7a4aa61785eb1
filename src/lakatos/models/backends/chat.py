"""The chat protocol, streamed: OpenRouter, llama.cpp, vLLM and any other OpenAI-compatible server."""

from dataclasses import dataclass, field

import httpx2

from lakatos.models import faults, grammar, prices
from lakatos.models.backends import wire
from lakatos.models.backends.wire import Json
from lakatos.models.exchange import Finish, Message, Reply, Request, Usage, split_thinking
from lakatos.models.spec import ModelSpec


@dataclass
class _Stream:
    states_cost: bool
    text: list[str] = field(default_factory=list)
    thinking: list[str] = field(default_factory=list)
    refusal: list[str] = field(default_factory=list)
    reason: str | None = None
    about: Json = field(default_factory=dict)  # the last word on usage, model and tier

    def add(self, chunk: Json) -> None:
        choice = (chunk.get("choices") or [{}])[0]
        if error := choice.get("error"):
            raise faults.from_response(None, {"error": error})
        delta = choice.get("delta") or choice.get("message") or {}
        self.text.append(delta.get("content") or "")
        self.thinking.append(delta.get("reasoning") or delta.get("reasoning_content") or "")
        self.refusal.append(delta.get("refusal") or "")
        self.reason = choice.get("finish_reason") or self.reason
        self.about |= {name: chunk[name] for name in ("usage", "model", "service_tier") if chunk.get(name)}

    def reply(self, headers: httpx2.Headers) -> Reply:
        if self.reason is None:
            raise faults.early_end()
        if self.reason == "error":
            raise faults.from_response(None, "the model stopped with an error")
        text, thinking, refusal = map("".join, (self.text, self.thinking, self.refusal))
        finish: Finish = "answered" if self.reason == "stop" else "cut_off"
        problem = None if self.reason in ("stop", "length") else f"stopped early: {self.reason}"
        if refusal or self.reason == "content_filter":
            finish, problem = "refused", f"refused: {refusal or self.reason}"
        text, thinking = (text, thinking) if thinking else split_thinking(text)
        return Reply(text, finish, self._usage(), thinking, problem)

    def _usage(self) -> Usage | None:
        used = self.about.get("usage") or {}
        cost = used.get("cost") if self.states_cost else None
        if cost is not None and used.get("is_byok"):  # the user's own key pays the model's maker on top
            cost += (used.get("cost_details") or {}).get("upstream_inference_cost") or 0
        return wire.openai_usage(self.about, "prompt", "completion", reported_cost_usd=cost)


class Chat:
    def __init__(self, spec: ModelSpec, key: str, http: httpx2.AsyncClient) -> None:
        self._spec, self._http = spec, http
        self._routed = spec.provider == "openrouter"
        self._url = wire.url_of(spec, "/chat/completions")
        self._headers = {"authorization": f"Bearer {key}"}

    def _content(self, message: Message, pdf: bytes | None) -> str | list[Json]:
        if pdf:
            return [{"type": "file", "file": wire.pdf_file(pdf)}, {"type": "text", "text": message.text}]
        is_claude = self._routed and self._spec.family == "anthropic"
        return (wire.cached_parts(message) if is_claude else None) or message.text

    def _body(self, request: Request) -> Json:
        # OpenAI's reasoning models take only the new name of the cap; other servers may know only the old.
        is_openais = self._spec.family == "openai" and not (self._spec.server or self._routed)
        body: Json = {
            "model": self._spec.model_id,
            "messages": [
                {"role": message.role, "content": self._content(message, None if place else request.pdf)}
                for place, message in enumerate(request.messages)
            ],
            "max_completion_tokens" if is_openais else "max_tokens": request.max_tokens,
            "stream": True,
            "stream_options": {"include_usage": True},
        }
        if self._routed:
            body["transforms"] = []  # or the middle of a long prompt may be dropped
            if rates := prices.dearest_rates(self._spec):
                body["provider"] = {"max_price": rates}
        if request.effort:
            body |= {"reasoning": {"effort": request.effort}} if self._routed else {"reasoning_effort": request.effort}
        if self._spec.toy and self._spec.server == "llama.cpp":
            body["grammar"] = grammar.as_gbnf(request.form, request.max_tokens)
        return body

    async def send(self, request: Request) -> Reply:
        return await wire.read_into(_Stream(self._routed), self._http, self._url, self._headers, self._body(request))
