"""OpenAI's chat completions, which Azure, gateways, Ollama, vLLM and llama.cpp also speak."""

import contextlib
import math
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import openai

from opengrade_app.llm.exchange import Completion, Prompt, Token
from opengrade_app.llm.providers import base
from opengrade_app.llm.structured import system_text

_RIVALS = 10


class OpenAiChat(base.Wire):
    optional: ClassVar[Mapping[str, Sequence[str]]] = {
        "max_tokens": ("max_completion_tokens",),
        "temperature": ("temperature",),
        "logprobs": ("logprobs",),
        "json_schema": ("response_format", "json_schema"),
        "json_object": ("response_format", "json_object"),
    }

    def __init__(self, address: str, key: str) -> None:
        self._client = openai.AsyncOpenAI(
            base_url=address,
            api_key=key,
            max_retries=0,
            timeout=None,
            http_client=base.http_client(),
        )

    def body(
        self, request: Prompt, model: str, repair: Sequence[base.Turn], refused: set[str]
    ) -> base.Body:
        system = system_text(request)
        opening = [{"role": "system", "content": system}] if system else []
        # The newer name is the only one for some models, and silently ignored by some servers.
        length = "max_completion_tokens" if "max_tokens" in refused else "max_tokens"
        body = {
            "model": model,
            "messages": [*opening, {"role": "user", "content": request.user}, *repair],
            length: request.max_tokens,
        }
        if request.temperature is not None and "temperature" not in refused:
            body["temperature"] = request.temperature
        if request.shape is None:
            return body
        if request.shape.wants_logprobs and "logprobs" not in refused:
            body |= {"logprobs": True, "top_logprobs": _RIVALS}
        if "json_schema" not in refused:
            schema = {"name": "reply", "strict": True, "schema": request.shape.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        elif "json_object" not in refused:
            body["response_format"] = {"type": "json_object"}
        return body

    async def post(self, body: base.Body) -> base.Response:
        return await base.post_json(openai, self._client, "/chat/completions", body)

    def completion(self, reply: Any, text: str) -> Completion:
        choice, usage = reply["choices"][0], reply.get("usage") or {}
        content, refusal = choice["message"].get("content"), choice["message"].get("refusal")
        if isinstance(content, list):
            content = "".join(part["text"] for part in content if part["type"] == "text")
        return Completion(
            text=str(refusal or content or ""),
            model=base.model_of(reply),
            input_tokens=base.count(usage, "prompt_tokens"),
            output_tokens=base.count(usage, "completion_tokens"),
            cache_read_tokens=base.count(usage.get("prompt_tokens_details"), "cached_tokens") or 0,
            is_refusal=bool(refusal) or choice.get("finish_reason") == "content_filter",
            is_cut_off=choice.get("finish_reason") == "length",
            tokens=_tokens(choice),
        )


def _tokens(choice: Any) -> list[Token]:
    with contextlib.suppress(LookupError, TypeError):
        return [_token(place) for place in choice["logprobs"]["content"]]
    return []


def _token(place: Any) -> Token:
    # With no rivals listed, the chosen token alone would pass for a certainty.
    listed = [place, *place["top_logprobs"]] if place["top_logprobs"] else []
    rivals = {str(each["token"]): math.exp(min(each["logprob"], 0)) for each in listed}
    return Token(str(place["token"]), rivals)
