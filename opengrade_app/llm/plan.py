"""A request made ready for one connection: its model, cache key, size and price."""

import dataclasses
from dataclasses import dataclass
from typing import Any

from opengrade_app import jsontext, limits
from opengrade_app.llm.chat_questions import as_prompt
from opengrade_app.llm.connection import Connection
from opengrade_app.llm.exchange import (
    Completion,
    Inquiry,
    Prompt,
    Reply,
    Request,
    Status,
    Unreadable,
)
from opengrade_app.llm.occasion import Occasion
from opengrade_app.llm.questions import Basis, Noul, answer_from, distribution
from opengrade_app.llm.structured import read_shaped, system_text

_BYTES_A_TOKEN = 3.5
_USUAL_REPLY_TOKENS = 200
_SHORTEST_REPLY_TOKENS = 512


@dataclass(frozen=True, slots=True)
class Plan:
    request: Request
    model: str
    cache_key: str
    n_bytes: int
    # The limit on the reply's length is the server's setting, and not part of the request.
    is_elastic: bool

    def with_shorter_reply(self) -> "Plan | None":
        """For a model that has less room than the setting asks for."""
        request = self.request
        if not self.is_elastic or not isinstance(request, Prompt):
            return None
        half = (request.max_tokens or 0) // 2
        shorter = dataclasses.replace(self, request=dataclasses.replace(request, max_tokens=half))
        return shorter if half >= _SHORTEST_REPLY_TOKENS else None

    def likely_tokens(self) -> tuple[int, int]:
        """In and out, for rate limits and forecasts."""
        written = _USUAL_REPLY_TOKENS if isinstance(self.request, Prompt) else 0
        return round(self.n_bytes / _BYTES_A_TOKEN), written

    def read(self, completion: Completion) -> Any:
        """The reply's value. Raises `Unreadable`."""
        request = self.request
        if isinstance(request, Inquiry):
            return _read_answers(request, jsontext.loads(completion.text)["answers"])
        if request.shape is None:
            return completion.text
        return read_shaped(request, request.shape, completion)


def plan_for(request: Request, connection: Connection, occasion: Occasion) -> Plan | Reply:
    """A reply, if the request cannot be sent."""
    options = connection.options
    model = request.model or occasion.model or options.model
    problem = connection.problem(model)
    if problem or model is None:
        return Reply(status=Status.NO_MODEL, error=problem)
    if isinstance(request, Inquiry) and connection.writes_text:
        request = as_prompt(request)
    is_elastic = isinstance(request, Prompt) and request.max_tokens is None
    if isinstance(request, Inquiry):
        content = [request.state, request.questions]
    elif connection.writes_text:
        content = [system_text(request), request.user, request.temperature, request.max_tokens]
        request = dataclasses.replace(
            request, max_tokens=request.max_tokens or options.max_output_tokens
        )
    else:
        problem = "This needs a chat model, and System One writes no text."
        return Reply(status=Status.NO_MODEL, error=problem)
    written = jsontext.dumps(content)
    n_bytes = len(written.encode())
    if n_bytes > limits.MODEL_INPUT_BYTES:
        size = limits.MODEL_INPUT_BYTES // limits.MIB
        return Reply(status=Status.TOO_LONG, error=f"The input is too long: over {size} MiB.")
    owner = [occasion.project_id, occasion.evaluator_id, request.cache_scope]
    key = jsontext.digest([owner, options.provider, connection.address, model, written])
    return Plan(request, model, key, n_bytes, is_elastic)


def cost_of(connection: Connection, model: str, completion: Completion) -> float | None:
    given, written = completion.input_tokens, completion.output_tokens
    if given is None or written is None:
        return None
    # A deployment's own name has no price, but the model that answers for it may.
    rates = connection.rates(model, given) or connection.rates(completion.model or model, given)
    cached = (completion.cache_read_tokens, completion.cache_write_tokens)
    return rates and rates.cost(given, written, *cached)


def _read_answers(inquiry: Inquiry, answers: dict[str, Any]) -> dict[str, Any]:
    read = {}
    for name, question in inquiry.questions.items():
        given = answers.get(name)
        given = given if isinstance(given, dict) else {}
        shares = given.get("probabilities")
        if isinstance(question, Noul) and type(yes := given.get("noul")) in (int, float):
            shares = {"yes": yes, "no": 1 - given["noul"]}
        weights = distribution(question, shares)
        if weights is None:
            raise Unreadable(f"It has no usable probabilities for the question '{name}'.")
        read[name] = answer_from(question, weights, Basis.MEASURED).model_dump(mode="json")
    return read
