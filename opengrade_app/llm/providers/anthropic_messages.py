"""Anthropic's Messages API."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import anthropic

from opengrade_app.llm.exchange import Completion, Prompt
from opengrade_app.llm.providers import base
from opengrade_app.llm.structured import system_text

_UNFINISHED = ("max_tokens", "model_context_window_exceeded", "schema_enforcement_failed")


class AnthropicMessages(base.Wire):
    optional: ClassVar[Mapping[str, Sequence[str]]] = {
        "temperature": ("temperature",),
        "output_config": ("output_config", "output format", "structured output", "grammar"),
    }

    def __init__(self, address: str, key: str) -> None:
        self._client = anthropic.AsyncAnthropic(
            base_url=address,
            api_key=key,
            max_retries=0,
            timeout=None,
            open_telemetry=False,
            http_client=base.http_client(),
        )

    def body(
        self, request: Prompt, model: str, repair: Sequence[base.Turn], refused: set[str]
    ) -> base.Body:
        body = {
            "model": model,
            "max_tokens": request.max_tokens,
            "messages": [{"role": "user", "content": request.user}, *repair],
        }
        if system := system_text(request):
            body["system"] = system
        if request.temperature is not None and "temperature" not in refused:
            body["temperature"] = request.temperature
        if request.shape and "output_config" not in refused:
            shape = {"type": "json_schema", "schema": request.shape.schema}
            body["output_config"] = {"format": shape}
        return body

    async def post(self, body: base.Body) -> base.Response:
        return await base.post_json(anthropic, self._client, "/v1/messages", body)

    def completion(self, reply: Any, text: str) -> Completion:
        usage, ending = reply.get("usage"), reply.get("stop_reason")
        uncached = base.count(usage, "input_tokens")
        read = base.count(usage, "cache_read_input_tokens") or 0
        written = base.count(usage, "cache_creation_input_tokens") or 0
        return Completion(
            text="".join(block["text"] for block in reply["content"] if block["type"] == "text"),
            model=base.model_of(reply),
            input_tokens=None if uncached is None else uncached + read + written,
            output_tokens=base.count(usage, "output_tokens"),
            cache_read_tokens=read,
            cache_write_tokens=written,
            is_refusal=ending == "refusal",
            is_cut_off=ending in _UNFINISHED,
        )
