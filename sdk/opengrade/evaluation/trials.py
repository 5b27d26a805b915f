"""One run of the task on one item, with its trace and the scores of local metrics."""

import copy
import functools
import inspect
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from opengrade.errors import BadConfiguration
from opengrade.evaluation.calls import Arguments, Caller, name_of
from opengrade.evaluation.metrics import Metric, clipped, result_of
from opengrade.tracing.attributes import documents_of
from opengrade.tracing.destinations import Destination
from opengrade.tracing.spans import Span
from opengrade.values import describe_error, finite_number, to_json

Json = dict[str, Any]


@dataclass(frozen=True)
class Output:
    """What a task returns when it has more to report than its answer."""

    value: Any
    _: KW_ONLY
    documents: Sequence[Any] | None = None
    tool_calls: Sequence[Mapping[str, Any]] | None = None
    total_tokens: int | None = None
    cost_usd: float | None = None
    metadata: Mapping[str, Any] | None = None

    def context(self) -> Json:
        context = {
            "documents": documents_of("", {"documents": to_json(self.documents)}),
            "tool_calls": to_json(self.tool_calls),
        }
        for name in ("total_tokens", "cost_usd"):
            if (given := getattr(self, name)) is not None:
                if (figure := finite_number(given)) is None or figure < 0:
                    raise ValueError(f"{name} must be a number, 0 or more.")
                context[name] = int(figure) if name == "total_tokens" else figure
        return {name: value for name, value in context.items() if value is not None}


class NoOutput(Exception):
    pass


@dataclass(frozen=True)
class Trial:
    # As the server takes them. There is a result for each local metric, or none after an error.
    output: Json
    results: list[Json]


class Runner:
    def __init__(
        self, task: Callable[..., Any], metrics: list[Metric], caller: Caller, timeout: float | None
    ) -> None:
        try:
            inspect.signature(task).bind_partial("an input")
        except (TypeError, ValueError):
            raise BadConfiguration(
                "The task must be a function, and take an item's input."
            ) from None
        self._task, self._metrics, self._caller, self._timeout = task, metrics, caller, timeout
        self._arguments = Arguments(task, ("metadata", "context"), skip=1)

    def run(self, destination: Destination, job: tuple[Json, int]) -> Trial:
        item, repeat = job
        slot = {"dataset_item_id": item["id"], "repeat": repeat}
        answer, output = self._answer(destination, item, repeat)
        if answer is None:
            return Trial(slot | output, [])
        given = item["context"]
        given_documents = given.get("documents") if isinstance(given, dict) else given
        values = {
            "input": item["input"],
            "expected": item["expected_output"],
            "expected_output": item["expected_output"],
            "metadata": output.get("metadata", {}) | item["metadata"],
            "documents": output["context"].get("documents", given_documents),
            "context": output["context"],
        }
        results = [slot | self._score(metric, answer.value, values) for metric in self._metrics]
        return Trial(slot | output, results)

    def _answer(
        self, destination: Destination, item: Json, repeat: int
    ) -> tuple[Output | None, Json]:
        # Copies, so that a task that changes its arguments changes no other repeat or metric.
        given = copy.deepcopy(item["input"])
        extras = self._arguments.pick({"metadata": item["metadata"], "context": item["context"]})
        call = functools.partial(self._task, given, **copy.deepcopy(extras))
        root = Span(name_of(self._task), input=given, expected_output=item["expected_output"])
        root.start(new_trace_in=destination)
        root.resume()
        answer, failure, context = None, None, {}
        started = time.perf_counter()
        try:
            try:
                returned = self._caller.call(call, self._timeout)
            finally:
                context["latency_ms"] = round((time.perf_counter() - started) * 1000, 3)
            answer, output = _read(returned, root)
            root.update(output=output["actual_output"])
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            failure = error if isinstance(error, Exception) else RuntimeError(describe_error(error))
            output: Json = {"error": clipped(describe_error(error))}
        finally:
            root.suspend()
            binding = {"opengrade.dataset_item_id": item["id"], "opengrade.repeat": repeat}
            root.end(failure, binding)
        context |= output.get("context", {})
        return answer, output | {"context": context, "trace_id": root.trace_id}

    def _score(self, metric: Metric, answer: Any, values: Json) -> Json:
        arguments = copy.deepcopy(metric.arguments.pick(values))
        arguments |= metric.arguments.pick({"output": answer})
        try:
            call = functools.partial(metric.function, **arguments)
            return result_of(self._caller.call(call, self._timeout))
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            explanation = clipped(f"The metric failed: {describe_error(error)}")
            return {"label": "ERROR", "explanation": explanation}


def _read(returned: Any, root: Span) -> tuple[Output, Json]:
    if returned is None:
        raise NoOutput("The task returned None.")
    answer = returned if isinstance(returned, Output) else Output(returned)
    each_once = {(found["id"], found["text"]): found for found in root.retrieved or ()}
    retrieved = {} if root.retrieved is None else {"documents": list(each_once.values())}
    return answer, {
        "actual_output": to_json(answer.value),
        "context": retrieved | answer.context(),
        "metadata": to_json(dict(answer.metadata or {})),
    }
