"""Who trained a model. Two models of one family share blind spots, so they are not independent checks."""

import re

_PATTERNS = {
    # Distilled and fine-tuned models carry their base's name too, so their makers come first.
    "deepseek": r"deepseek",
    "anthropic": r"anthropic|claude|opus|sonnet|haiku|fable",
    "openai": r"openai|chatgpt|gpt|o[134](?![a-z0-9])|codex",
    "google": r"google|gemini|gemma",
    "xai": r"x-?ai|grok",
    "qwen": r"qwen|qwq",
    "moonshot": r"moonshot|kimi",
    "zhipu": r"z-ai|glm",
    "mistral": r"mistral|mixtral|magistral",
    "meta": r"meta|llama",
    "smollm": r"smollm",
}


def family_of(model_id: str) -> str | None:
    name = model_id.lower()
    return next(
        (family for family, words in _PATTERNS.items() if re.search(rf"(?<![a-z])({words})(?![a-z])", name)), None
    )
