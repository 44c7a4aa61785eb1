"""Translation to and from pydantic-ai, for OpenAI's Responses API."""

import hashlib
import os

os.environ.setdefault("PYDANTIC_AI_NO_VERSION_CHECK", "1")
os.environ.setdefault("PYDANTIC_AI_NO_BANNER", "1")

from pydantic_ai.exceptions import ModelAPIError, ModelConnectionError, ModelHTTPError
from pydantic_ai.messages import (
    BinaryContent,
    ModelMessage,
    ModelRequest,
    ModelResponse,
    TextPart,
    ThinkingPart,
    UserPromptPart,
)

from lakatos.models import faults
from lakatos.models.exchange import Finish, Message, Reply, Request, Usage


def to_messages(request: Request) -> list[ModelMessage]:
    def convert(message: Message) -> ModelMessage:
        if message.role == "assistant":
            return ModelResponse([TextPart(message.text)])
        if request.pdf and message is request.messages[0]:
            return ModelRequest(
                [UserPromptPart([BinaryContent(request.pdf, media_type="application/pdf"), message.text])]
            )
        return ModelRequest([UserPromptPart(message.text)])

    return [convert(message) for message in request.messages]


def cache_key(request: Request) -> str:
    """Prompts that start alike are routed to the same cache."""
    first = request.messages[0]
    return hashlib.sha256(first.text[: first.stable or 4096].encode()).hexdigest()[:32]


def text_of(response: ModelResponse) -> str:
    parts = (part for part in response.parts if isinstance(part, TextPart))
    return "".join(part.content for part in parts if (part.provider_details or {}).get("phase") != "commentary")


def to_reply(response: ModelResponse) -> Reply:
    details = response.provider_details or {}
    reason = details.get("finish_reason")
    finish: Finish = "answered"
    problem = None
    if response.finish_reason == "content_filter" or details.get("refusal"):
        finish, problem = "refused", f"refused: {details.get('refusal') or reason}"
    elif response.finish_reason == "length":
        finish = "cut_off"
    elif response.finish_reason != "stop" or response.state != "complete":
        finish, problem = "cut_off", f"stopped early: {reason}"
    thinking = "\n\n".join(part.content for part in response.parts if isinstance(part, ThinkingPart) and part.content)
    return Reply(text_of(response), finish, _usage(response), thinking, problem)


def _usage(response: ModelResponse) -> Usage | None:
    used = response.usage
    if not (used.input_tokens or used.output_tokens):
        return None
    details = response.provider_details or {}
    return Usage(
        input_tokens=used.input_tokens,
        output_tokens=used.output_tokens,
        reasoning_tokens=used.output_reasoning_tokens or used.details.get("reasoning_tokens", 0),
        cache_read_tokens=used.cache_read_tokens,
        cache_write_tokens=used.cache_write_tokens,
        web_searches=getattr(used, "web_searches", 0),
        tier=details.get("service_tier"),
        served_by=response.model_name,
    )


def to_fault(error: Exception) -> faults.Fault:
    if isinstance(error, ModelConnectionError) and error.__cause__ is None:
        return faults.early_end()
    if not isinstance(error, ModelAPIError) or (isinstance(error, ModelConnectionError) and error.body is None):
        return faults.from_exception(error)
    status = error.status_code if isinstance(error, ModelHTTPError) else None
    said = {"code": error.provider_error_code, "type": error.provider_error_type, "status": status}
    body = [error.body if isinstance(error.body, dict) else {"message": error.body or error.message}, said]
    headers = error.headers if isinstance(error, ModelHTTPError) else None
    return faults.from_response(None if error.in_stream else status, body, headers)
