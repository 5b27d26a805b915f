"""The application that every program traces: a question, one tool call and an answer."""

import json

MODEL = "gpt-4.1"
INSTRUCTIONS = "Be brief."
QUESTION = "What is the weather in Oslo?"
REPORT = "Snow, -3 C"
ANSWER = "It is snowing in Oslo."
_CITY = {"type": "object", "properties": {"city": {"type": "string"}}}
_TOOLS = [{"type": "function", "function": {"name": "get_weather", "parameters": _CITY}}]


def get_weather(city: str) -> str:
    return REPORT


def answer(client, question, tool=get_weather):
    """The second call streams, since instrumentations gather a stream by other code."""
    messages = [{"role": "system", "content": INSTRUCTIONS}, {"role": "user", "content": question}]
    reply = client.chat.completions.create(model=MODEL, messages=messages, tools=_TOOLS)
    (call,) = reply.choices[0].message.tool_calls
    report = tool(**json.loads(call.function.arguments))
    messages = [
        *messages,
        {"role": "assistant", "tool_calls": [call.model_dump()]},
        {"role": "tool", "tool_call_id": call.id, "content": report},
    ]
    chunks = client.chat.completions.create(
        model=MODEL, messages=messages, stream=True, stream_options={"include_usage": True}
    )
    return "".join(choice.delta.content or "" for chunk in chunks for choice in chunk.choices)
