"""The chat protocol, streamed: OpenRouter, llama.cpp, vLLM and any other OpenAI-compatible server."""

from dataclasses import replace
from typing import Any

import httpx2
from openai import AsyncOpenAI
from pydantic_ai.direct import model_request_stream
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.models.openrouter import OpenRouterModel
from pydantic_ai.profiles.openai import OpenAIModelProfile
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_ai.providers.openrouter import OpenRouterProvider

from lakatos.models import faults, grammar
from lakatos.models.backends import translate
from lakatos.models.exchange import Reply, Request, split_thinking
from lakatos.models.spec import ModelSpec

_OPENROUTER_URL = "https://openrouter.ai/api/v1"


class Chat:
    def __init__(self, spec: ModelSpec, key: str, http: httpx2.AsyncClient) -> None:
        self._spec = spec
        self._routed = spec.provider == "openrouter"
        base_url = spec.base_url or (_OPENROUTER_URL if self._routed else None)
        client = AsyncOpenAI(api_key=key, base_url=base_url, http_client=http, max_retries=0)
        profile = OpenAIModelProfile(openai_chat_streaming_requires_finish_reason=True)
        self._model: OpenAIChatModel
        if self._routed:
            provider = OpenRouterProvider(openai_client=client)
            self._model = OpenRouterModel(spec.model_id, provider=provider, profile=profile)
        else:
            # OpenAI's reasoning models take only the new name of the cap; other servers may know only the old.
            profile["openai_chat_supports_max_completion_tokens"] = spec.family == "openai" and not spec.server
            self._model = OpenAIChatModel(spec.model_id, provider=OpenAIProvider(openai_client=client), profile=profile)

    def _extra_body(self, request: Request) -> dict[str, Any]:
        """Set past pydantic-ai, which would swap an effort that it does not know for another."""
        body: dict[str, Any] = {}
        if self._routed:
            body["transforms"] = []  # or the middle of a long prompt may be dropped
        if request.effort:
            body |= {"reasoning": {"effort": request.effort}} if self._routed else {"reasoning_effort": request.effort}
        if self._spec.toy and self._spec.server == "llama.cpp":
            body["grammar"] = grammar.as_gbnf(request.form, request.max_tokens)
        return body

    async def send(self, request: Request) -> Reply:
        messages = translate.to_messages(request, cache_points=self._routed and self._spec.family == "anthropic")
        stream = None
        try:
            async with model_request_stream(
                self._model,
                messages,
                model_settings={"max_tokens": request.max_tokens, "extra_body": self._extra_body(request)},
            ) as stream:
                async for _ in stream:
                    pass
        except Exception as error:
            fault = translate.to_fault(error)
            if stream is not None:
                fault.partial, fault.maybe_billed = translate.text_of(stream.get()), True
            raise fault from error
        response = stream.get()
        if response.finish_reason == "error":
            fault = faults.from_response(None, "the model stopped with an error")
            fault.partial = translate.text_of(response)
            raise fault
        reply = translate.to_reply(response)
        if reply.thinking:
            return reply
        text, thinking = split_thinking(reply.text)
        return replace(reply, text=text, thinking=thinking)
