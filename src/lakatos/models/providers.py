"""The providers that are reached over HTTP."""

from typing import NamedTuple


class Provider(NamedTuple):
    key_variables: str  # the first that is set counts
    url_variable: str
    url: str
    price_list: str | None = None  # its name in genai-prices


_OPENAI = Provider("OPENAI_API_KEY", "OPENAI_BASE_URL", "https://api.openai.com/v1", "openai")
HOSTED = {
    "openai": _OPENAI,
    "openai-chat": _OPENAI,
    "anthropic": Provider("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "https://api.anthropic.com", "anthropic"),
    "google": Provider(
        "GOOGLE_API_KEY GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL", "https://generativelanguage.googleapis.com", "google"
    ),
    "openrouter": Provider("OPENROUTER_API_KEY", "OPENROUTER_BASE_URL", "https://openrouter.ai/api/v1", "openrouter"),
}
LOCAL = {
    "vllm": Provider("VLLM_API_KEY", "VLLM_BASE_URL", "http://127.0.0.1:8000/v1"),
    "llamacpp": Provider("LLAMA_API_KEY", "LLAMACPP_BASE_URL", "http://127.0.0.1:9931/v1"),
    "ollama": Provider("OLLAMA_API_KEY", "OLLAMA_BASE_URL", "http://127.0.0.1:11434/v1"),
}

KEY_VARIABLES = {name: each.key_variables.split() for name, each in (HOSTED | LOCAL).items()}
URL_VARIABLES = {name: each.url_variable for name, each in (HOSTED | LOCAL).items()}
OWN_URLS = {name: each.url for name, each in HOSTED.items()}
LOCAL_URLS = {name: each.url for name, each in LOCAL.items()}
PRICE_LISTS = {name: each.price_list for name, each in HOSTED.items() if each.price_list}
