"""Gemini, streamed. The SDK is used directly, because through pydantic-ai it buys continuations unseen."""

import json
from dataclasses import dataclass, field

import httpx2
from google import genai
from google.genai import errors, types

from lakatos.models import faults
from lakatos.models.exchange import Reply, Request, Usage
from lakatos.models.spec import ModelSpec

_REFUSALS = ("SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII")


@dataclass
class _Stream:
    text: str
    thinking: str
    reason: str | None = None
    blocked: str | None = None
    token: bytes | None = None
    usage: types.GenerateContentResponseUsageMetadata | None = None
    served_by: str | None = None
    tier: str | None = None
    searches: set[str] = field(default_factory=set)

    def add(self, chunk: types.GenerateContentResponse) -> None:
        self.usage = chunk.usage_metadata or self.usage
        self.served_by = chunk.model_version or self.served_by
        headers = (chunk.sdk_http_response and chunk.sdk_http_response.headers) or {}
        self.tier = headers.get("x-gemini-service-tier", self.tier)
        if chunk.prompt_feedback and chunk.prompt_feedback.block_reason:
            self.blocked = chunk.prompt_feedback.block_reason.value
        for candidate in (chunk.candidates or [])[:1]:
            self.reason = candidate.finish_reason.value if candidate.finish_reason else self.reason
            self.token = candidate.continuation_token or self.token
            self.searches |= set(
                (candidate.grounding_metadata and candidate.grounding_metadata.web_search_queries) or ()
            )
            for part in (candidate.content and candidate.content.parts) or []:
                if part.thought:
                    self.thinking += part.text or ""
                else:
                    self.text += part.text or ""

    def reply(self) -> Reply:
        usage = self._usage()
        if self.blocked or self.reason in _REFUSALS:
            return Reply(self.text, "refused", usage, self.thinking, f"refused: {self.blocked or self.reason}")
        if self.reason is None:
            raise faults.early_end(self.text)
        if self.reason == "STOP":
            return Reply(self.text, "answered", usage, self.thinking)
        if self.reason == "CONTINUATION" and self.token:
            state = json.dumps({"text": self.text, "token": self.token.hex()})
            return Reply(self.text, "paused", usage, self.thinking, continuation=state)
        problem = None if self.reason == "MAX_TOKENS" else f"stopped early: {self.reason}"
        return Reply(self.text, "cut_off", usage, self.thinking, problem)

    def _usage(self) -> Usage | None:
        if self.usage is None:
            return None
        thoughts = self.usage.thoughts_token_count or 0
        tier = self.usage.service_tier.value if self.usage.service_tier else self.tier
        return Usage(
            input_tokens=(self.usage.prompt_token_count or 0) + (self.usage.tool_use_prompt_token_count or 0),
            output_tokens=(self.usage.candidates_token_count or 0) + thoughts,  # thoughts are counted apart
            reasoning_tokens=thoughts,
            cache_read_tokens=self.usage.cached_content_token_count or 0,
            web_searches=len(self.searches),
            tier=tier and tier.lower(),
            served_by=self.served_by,
        )


class Gemini:
    def __init__(self, spec: ModelSpec, key: str, http: httpx2.AsyncClient) -> None:
        self._model = spec.model_id
        options = types.HttpOptions(
            base_url=spec.base_url, httpx_async_client=http, retry_options=types.HttpRetryOptions(attempts=1)
        )
        self._client = genai.Client(vertexai=False, api_key=key, http_options=options)

    async def send(self, request: Request) -> Reply:
        earlier = json.loads(request.continuation or '{"text": "", "token": ""}')
        config = types.GenerateContentConfig(
            max_output_tokens=request.max_tokens,
            automatic_continuation=False,
            automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
            continuation_token=bytes.fromhex(earlier["token"]) or None,
            service_tier=types.ServiceTier.FLEX if request.flex else None,
        )
        if request.effort:
            level = types.ThinkingLevel(request.effort.upper())
            config.thinking_config = types.ThinkingConfig(thinking_level=level, include_thoughts=True)
        if request.web_search:
            config.tools = [types.Tool(google_search=types.GoogleSearch())]
        pdf = [types.Part.from_bytes(data=request.pdf, mime_type="application/pdf")] if request.pdf else []
        contents: list[types.ContentUnion] = [
            types.Content(
                role="user" if message.role == "user" else "model",
                parts=[*(pdf if place == 0 else ()), types.Part(text=message.text)],
            )
            for place, message in enumerate(request.messages)
        ]
        stream = _Stream(earlier["text"], "")
        try:
            chunks = await self._client.aio.models.generate_content_stream(
                model=self._model, contents=contents, config=config
            )
            async for chunk in chunks:
                stream.add(chunk)
        except errors.APIError as error:
            refused_outright = getattr(error.response, "status_code", 200) != 200
            headers = getattr(error.response, "headers", None)
            fault = faults.from_response(error.code if refused_outright else None, error.details, headers)
        except Exception as error:
            fault = faults.from_exception(error)
        else:
            return stream.reply()
        fault.partial = stream.text
        raise fault
