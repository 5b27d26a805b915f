"""What the loopback model says to the weather application, in OpenAI's protocol."""

import json

from tests.clients.programs import weather
from tests.model_server import Fault

VERSION = "gpt-4.1-2025-04-14"
# At $2 a million for input, $0.50 for cached input and $8 for output.
COST_OF_A_CALL = 0.0016
_USAGE = {
    "prompt_tokens": 1000,
    "completion_tokens": 100,
    "total_tokens": 1100,
    "prompt_tokens_details": {"cached_tokens": 800},
}
_HEAD = {"id": "chatcmpl-1", "created": 1772452800, "model": VERSION}
_FUNCTION = {"name": "get_weather", "arguments": '{"city": "Oslo"}'}
_CALL = {"id": "call_1", "type": "function", "function": _FUNCTION}


def forecast(call):
    if call.body.get("stream"):
        return _stream(weather.ANSWER)
    if call.body["messages"][-1]["role"] == "tool":
        return _whole({"content": weather.ANSWER}, "stop")
    return _whole({"content": None, "tool_calls": [_CALL]}, "tool_calls")


def _whole(message, ending):
    choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": ending}
    return Fault(200, {**_HEAD, "object": "chat.completion", "choices": [choice], "usage": _USAGE})


def _stream(text):
    parts = [
        {"choices": [{"index": 0, "delta": {"role": "assistant", "content": text[:5]}}]},
        {"choices": [{"index": 0, "delta": {"content": text[5:]}, "finish_reason": "stop"}]},
        {"choices": [], "usage": _USAGE},
    ]
    chunks = [json.dumps({**_HEAD, "object": "chat.completion.chunk", **part}) for part in parts]
    body = "".join(f"data: {chunk}\n\n" for chunk in [*chunks, "[DONE]"])
    return Fault(200, body, {"content-type": "text/event-stream"})
