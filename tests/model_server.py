"""A model on loopback that follows OpenAI's, Anthropic's and System One's protocols.

By default it gives the best answer that a request's schema or questions allow. To change that,
`queue` replies for the next calls, or set `script` to a function of the `Call`. A reply is a dict
(JSON; for System One, its `answers`), a string, a `Said`, a `Fault`, or None for the default.
Import the `model` fixture into a conftest to point the test server at one.
"""

import asyncio
import json
import math
import socket
import threading
import time
from collections import deque
from dataclasses import dataclass, field

import pytest
import uvicorn

KEY = "sk-loopback-0123456789abcdef"
MODELS = {"openai": "gpt-4o-mini", "anthropic": "claude-haiku-4-5", "typesafe": "jev-latest"}
INPUT_TOKENS, OUTPUT_TOKENS = 1000, 100
_PROTOCOLS = {
    "/v1/chat/completions": "openai",
    "/v1/messages": "anthropic",
    "/v1/systemone": "typesafe",
}
_VERSIONS = {"gpt-4o-mini": "gpt-4o-mini-2024-07-18", "jev-latest": "jev-1.13.0"}
_ENDINGS = {
    "openai": {"done": "stop", "cut off": "length", "refused": "stop"},
    "anthropic": {"done": "end_turn", "cut off": "max_tokens", "refused": "refusal"},
}


@dataclass
class Call:
    protocol: str
    headers: dict
    body: dict
    at: float = field(default_factory=time.monotonic)

    @property
    def key(self):
        return self.headers.get("authorization", "").removeprefix("Bearer ")

    @property
    def system(self):
        return self.body.get("system") or "".join(self._said_by("system"))

    @property
    def user(self):
        return self._said_by("user")[0]

    @property
    def data(self):
        """What is being graded."""
        return self.body["state"] if self.protocol == "typesafe" else json.loads(self.user)

    @property
    def is_repair(self):
        return bool(self._said_by("assistant"))

    @property
    def schema(self):
        _, marker, written = self.system.rpartition("Its schema: ")
        return json.loads(written) if marker else None

    def _said_by(self, role):
        return [turn["content"] for turn in self.body.get("messages", ()) if turn["role"] == role]


@dataclass
class Said:
    """`tokens` are pairs of a token and its rivals' probabilities, sent if logprobs are asked."""

    content: object = None
    ending: str = "done"
    delay: float = 0
    tokens: list | None = None


@dataclass
class Fault:
    status: int
    body: object = field(default_factory=lambda: {"error": {"message": "Try again later"}})
    headers: dict = field(default_factory=dict)


class ModelServer:
    def __init__(self, delay=0, key=KEY):
        """With `key=None` it lets anyone in."""
        self.delay, self.key = delay, key
        self.script = lambda call: None
        self.calls = []
        self.in_flight = self.most_in_flight = 0
        self._queued = deque()

    def queue(self, *replies):
        self._queued.extend(replies)

    def settings(self, provider="openai", **more):
        """A body for `PUT /settings/llm`."""
        base = {"provider": provider, "model": MODELS[provider], "api_base": f"{self.url}/v1"}
        return {**base, "api_key": self.key, **more}

    def __enter__(self):
        listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        config = uvicorn.Config(self._serve, interface="asgi3", lifespan="off", log_config=None)
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=[[listener]], daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_details):
        self._server.should_exit = self._server.force_exit = True
        self._thread.join()

    async def _serve(self, scope, receive, send):
        content, more = b"", True
        while more:
            part = await receive()
            content, more = content + part.get("body", b""), part.get("more_body")
        reply = Fault(404, {"error": {"message": "Unknown route"}})
        if protocol := _PROTOCOLS.get(scope["path"]):
            headers = {name.decode(): value.decode() for name, value in scope["headers"]}
            reply = await self._answer(Call(protocol, headers, json.loads(content)))
        body = (reply.body if isinstance(reply.body, str) else json.dumps(reply.body)).encode()
        headers = {"content-type": "application/json", "content-length": len(body), **reply.headers}
        pairs = [(name.encode(), str(value).encode()) for name, value in headers.items()]
        await send({"type": "http.response.start", "status": reply.status, "headers": pairs})
        await send({"type": "http.response.body", "body": body})

    async def _answer(self, call):
        self.calls.append(call)
        if self.key and call.key != self.key:
            return Fault(401, {"error": {"message": f"Incorrect API key provided: {call.key}"}})
        if breach := _breach(call):
            return Fault(400, {"error": {"message": f"Not of this protocol: {breach}"}})
        reply = self._queued.popleft() if self._queued else self.script(call)
        if isinstance(reply, Fault):
            return reply
        said = reply if isinstance(reply, Said) else Said(reply)
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        await asyncio.sleep(self.delay + said.delay)
        self.in_flight -= 1
        return Fault(200, _body(call, said))


@pytest.fixture
def model(api):
    """A loopback model that the test server uses, over OpenAI's protocol, for one test."""
    with ModelServer() as running:
        api.put("/settings/llm", json=running.settings()).raise_for_status()
        yield running
        api.put("/settings/llm", json={"api_key": None}).raise_for_status()
        api.post("/settings/llm/reset").raise_for_status()


def best_for(schema, data=None):
    """The best grade, the first verdict or option, and one claim or every document."""
    if "enum" in schema:
        options = schema["enum"]
        return options[-1] if options[-1] in (5, "pass") else options[0]
    if schema["type"] == "array":
        entry = best_for(schema["items"])
        if "number" not in entry:
            return [entry]
        return [entry | {"number": number} for number in range(1, len(data))]
    if schema["type"] != "object":
        return "Because." if schema["type"] == "string" else 0
    best = {name: best_for(part, data) for name, part in schema["properties"].items()}
    if "probabilities" in best:
        best["probabilities"][best["answer"]] = 1
    return best


def _breach(call):
    body = call.body
    if call.protocol == "typesafe":
        questions = body.get("questions") or {"": {}}
        fields = {"type", "instructions", "criteria"}
        fits = all({"type", "instructions"} <= each.keys() <= fields for each in questions.values())
        return None if fits and {"model", "state"} <= body.keys() else "questions"
    if call.protocol == "anthropic":
        if "anthropic-version" not in call.headers or not body.get("max_tokens"):
            return "version or length"
        if any(turn["role"] == "system" or not turn["content"] for turn in body["messages"]):
            return "messages"
    shape = body.get("response_format", {}).get("json_schema")
    shape = shape or body.get("output_config", {}).get("format")
    return None if shape is None or _is_strict(shape["schema"]) else "a loose shape"


def _is_strict(schema):
    if schema["type"] != "object":
        return schema["type"] != "array" or _is_strict(schema["items"])
    parts = schema["properties"]
    is_closed = schema.get("additionalProperties") is False and schema["required"] == list(parts)
    return is_closed and all(map(_is_strict, parts.values()))


def _body(call, said):
    content, name = said.content, _VERSIONS.get(call.body["model"], call.body["model"])
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
    if call.protocol == "typesafe":
        best = {key: _best_answer(question) for key, question in call.body["questions"].items()}
        return {"model": name, "answers": best if content is None else content, "usage": usage}
    if said.tokens:
        content = "".join(token for token, _ in said.tokens)
    if content is None:
        content = best_for(call.schema, call.data) if call.schema else "Hello."
    text = content if isinstance(content, str) else json.dumps(content)
    ending = _ENDINGS[call.protocol][said.ending]
    if call.protocol == "anthropic":
        blocks = [{"type": "text", "text": text}]
        message = {"id": "msg_1", "type": "message", "role": "assistant", "content": blocks}
        return {**message, "model": name, "stop_reason": ending, "usage": usage}
    message = {"content": None, "refusal": text} if said.ending == "refused" else {"content": text}
    choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": ending}
    if said.tokens and call.body.get("logprobs"):
        choice["logprobs"] = {"content": [_place(*token) for token in said.tokens]}
    usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
    return {"object": "chat.completion", "model": name, "choices": [choice], "usage": usage}


def _place(token, rivals):
    listed = [{"token": text, "logprob": math.log(share)} for text, share in rivals.items()]
    return {"token": token, "logprob": math.log(rivals.get(token, 1)), "top_logprobs": listed}


def _best_answer(question):
    kind = question["type"]
    if kind == "noul":
        return {"type": kind, "noul": 0.97}
    criteria = question["criteria"]
    options = list(criteria) if kind == "choice" else [str(n) for n in range(len(criteria))]
    best = options[0] if kind == "choice" else options[-1]
    shares = {option: float(option == best) for option in options}
    value = best if kind == "choice" else float(best)
    return {"type": kind, kind: value, "confidence": 1.0, "probabilities": shares}
