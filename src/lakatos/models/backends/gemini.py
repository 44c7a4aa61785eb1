"""Gemini's generateContent, streamed."""

import base64
import json
from dataclasses import dataclass, field
from urllib.parse import quote

import httpx2

from lakatos.models import faults
from lakatos.models.backends import wire
from lakatos.models.backends.wire import Json
from lakatos.models.exchange import Reply, Request, Usage
from lakatos.models.spec import ModelSpec

_REFUSALS = ("SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII")


class Gemini:
    def __init__(self, spec: ModelSpec, key: str, http: httpx2.AsyncClient) -> None:
        model = spec.model_id if spec.model_id.startswith(("models/", "tunedModels/")) else f"models/{spec.model_id}"
        self._url = wire.url_of(spec, f"/v1/{quote(model)}:streamGenerateContent?alt=sse")
        self._http, self._headers = http, {"x-goog-api-key": key}

    async def send(self, request: Request) -> Reply:
        earlier = json.loads(request.continuation or '{"text": "", "token": ""}')
        contents: list[Json] = [
            {"role": "user" if message.role == "user" else "model", "parts": [{"text": message.text}]}
            for message in request.messages
        ]
        config: Json = {"maxOutputTokens": request.max_tokens}
        body: Json = {"contents": contents, "generationConfig": config}
        if request.pdf:
            pdf = {"mimeType": "application/pdf", "data": wire.encoded(request.pdf)}
            contents[0]["parts"].insert(0, {"inlineData": pdf})
        if request.effort:
            config["thinkingConfig"] = {"thinkingLevel": request.effort.upper(), "includeThoughts": True}
        if request.web_search:
            body["tools"] = [{"googleSearch": {}}]
        if request.flex:
            body["serviceTier"] = "flex"
        if earlier["token"]:
            body["continuationToken"] = wire.encoded(bytes.fromhex(earlier["token"]))
        return await wire.read_into(_Stream([earlier["text"]]), self._http, self._url, self._headers, body)


@dataclass
class _Stream:
    text: list[str]
    thinking: list[str] = field(default_factory=list)
    reason: str | None = None
    blocked: str | None = None
    token: str | None = None
    usage: Json | None = None
    served_by: str | None = None
    searches: set[str] = field(default_factory=set)

    def add(self, chunk: Json) -> None:
        self.usage = chunk.get("usageMetadata") or self.usage
        self.served_by = chunk.get("modelVersion") or self.served_by
        self.blocked = (chunk.get("promptFeedback") or {}).get("blockReason") or self.blocked
        candidate = (chunk.get("candidates") or [{}])[0]
        self.reason = candidate.get("finishReason") or self.reason
        self.token = candidate.get("continuationToken") or self.token
        self.searches.update((candidate.get("groundingMetadata") or {}).get("webSearchQueries") or ())
        for part in (candidate.get("content") or {}).get("parts") or ():
            (self.thinking if part.get("thought") else self.text).append(part.get("text") or "")

    def reply(self, headers: httpx2.Headers) -> Reply:
        text, thinking = "".join(self.text), "".join(self.thinking)
        usage = self._usage(headers.get("x-gemini-service-tier"))
        if self.blocked or self.reason in _REFUSALS:
            return Reply(text, "refused", usage, thinking, f"refused: {self.blocked or self.reason}")
        if self.reason is None:
            raise faults.early_end()
        if self.reason == "STOP":
            return Reply(text, "answered", usage, thinking)
        if self.reason == "CONTINUATION" and self.token:
            token = base64.urlsafe_b64decode(self.token + "==").hex()  # either alphabet, padded or not
            return Reply(text, "paused", usage, thinking, continuation=json.dumps({"text": text, "token": token}))
        problem = None if self.reason == "MAX_TOKENS" else f"stopped early: {self.reason}"
        return Reply(text, "cut_off", usage, thinking, problem)

    def _usage(self, tier: str | None) -> Usage | None:
        if (used := self.usage) is None:
            return None
        thoughts, tier = used.get("thoughtsTokenCount") or 0, used.get("serviceTier") or tier
        return Usage(
            input_tokens=(used.get("promptTokenCount") or 0) + (used.get("toolUsePromptTokenCount") or 0),
            output_tokens=(used.get("candidatesTokenCount") or 0) + thoughts,  # thoughts are counted apart
            reasoning_tokens=thoughts,
            cache_read_tokens=used.get("cachedContentTokenCount") or 0,
            web_searches=len(self.searches),
            tier=tier and tier.lower(),
            served_by=self.served_by,
        )
