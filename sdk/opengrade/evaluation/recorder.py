"""Collects what an evaluation produces, and uploads it as it goes."""

import collections
import functools
import statistics
import time
from collections.abc import Callable
from typing import Any, TypeVar

from opentelemetry.sdk.trace import ReadableSpan

from opengrade.client import Client
from opengrade.errors import CouldNotRun
from opengrade.evaluation.metrics import Metric, clipped
from opengrade.evaluation.trials import Trial
from opengrade.tracing import sending
from opengrade.tracing.outbox import BATCH_ENTRIES, send_all_but_refused, take_batch
from opengrade.values import dumps

Json = dict[str, Any]
Result = TypeVar("Result")

_SECONDS_BETWEEN_UPLOADS = 2
_OUTPUT_BATCH_BYTES = 4 * 2**20
# A run can be long and costly, so it sits out a restart of the server.
_SECONDS_BETWEEN_TRIES = (1, 2, 4, 8, 15, 30)
_METRICS_PER_REQUEST = 1000


class Recorder:
    """The task's threads add spans, scores and figures. One thread adds trials and uploads."""

    def __init__(self, client: Client, experiment: Json, metrics: list[Metric]) -> None:
        self.attributes = {"opengrade.experiment_id": experiment["id"]}
        self.params: Json = {}
        self.figures: dict[str, float] = {}
        self.errors: collections.Counter[str] = collections.Counter()
        self._client, self._experiment, self._metrics = client, experiment, metrics
        self._spans: collections.deque[tuple[ReadableSpan, int]] = collections.deque()
        self._scores: collections.deque[tuple[Json, int]] = collections.deque()
        self._outputs: collections.deque[tuple[Json, int]] = collections.deque()
        self._results: list[list[Json]] = [[] for _ in metrics]
        self._failures: list[Json] = []
        self._latencies: list[float] = []
        self._waiting_bytes = 0
        self._uploaded_at = time.monotonic()

    @property
    def n_failed(self) -> int:
        return len(self._failures)

    def add_span(self, span: ReadableSpan) -> None:
        self._spans.append((span, sending.span_size(span)))

    def add_score(self, score: Json) -> None:
        self._scores.append((score, sending.score_size(score)))

    def add_trial(self, trial: Trial) -> None:
        output = trial.output
        self._latencies.append(output["context"]["latency_ms"])
        if error := output.get("error"):
            self.errors[error] += 1
            slot = {key: output[key] for key in ("dataset_item_id", "repeat")}
            self._failures.append(slot | {"explanation": clipped(f"The task failed: {error}")})
        for results, result in zip(self._results, trial.results, strict=False):
            results.append(result)
        self._outputs.append((output, len(dumps(output))))
        self._waiting_bytes += self._outputs[-1][1]
        if (
            len(self._outputs) >= BATCH_ENTRIES
            or self._waiting_bytes >= _OUTPUT_BATCH_BYTES
            or time.monotonic() - self._uploaded_at >= _SECONDS_BETWEEN_UPLOADS
        ):
            patiently(self.upload)

    def upload(self) -> None:
        """Send what waits. A batch that is not stored stays, for the next call."""
        client, project = self._client, self._experiment["project_id"]
        for what, send, waiting, size in (
            ("spans", sending.send_spans, self._spans, sending.SPAN_BATCH_BYTES),
            ("scores", sending.send_scores, self._scores, sending.SCORE_BATCH_BYTES),
        ):
            to_project = functools.partial(send, client, project)
            _drain(waiting, size, functools.partial(send_all_but_refused, what, to_project))
        put_outputs = functools.partial(client.experiments.put_outputs, self._experiment["id"])
        _drain(self._outputs, _OUTPUT_BATCH_BYTES, put_outputs)
        self._waiting_bytes, self._uploaded_at = 0, time.monotonic()

    def finish(self) -> None:
        """Outputs and params must be whole before scoring: a later change makes scores stale."""
        experiments, experiment_id = self._client.experiments, self._experiment["id"]
        patiently(self.upload)
        if self.params:
            patiently(lambda: experiments.log_params(experiment_id, self.params))
        figures = list((self.figures | self._reserved_figures()).items())
        for start in range(0, len(figures), _METRICS_PER_REQUEST):
            some = dict(figures[start : start + _METRICS_PER_REQUEST])
            patiently(functools.partial(experiments.log_metrics, experiment_id, some))

    def submit_results(self) -> None:
        for metric, results in zip(self._metrics, self._results, strict=True):
            body = [metric.submission(results, self._failures)]
            submit = self._client.experiments.submit_results
            patiently(functools.partial(submit, self._experiment["id"], body))

    def _reserved_figures(self) -> dict[str, float]:
        # It needs two points, and one point twice has the same percentiles.
        points = self._latencies * (2 if len(self._latencies) == 1 else 1)
        percentiles = statistics.quantiles(points, n=100, method="inclusive")
        return {
            "opengrade.error_rate": self.n_failed / len(self._latencies),
            "opengrade.latency_p50_ms": round(percentiles[49], 3),
            "opengrade.latency_p95_ms": round(percentiles[94], 3),
        }


def patiently(request: Callable[[], Result]) -> Result:
    """For requests that are safe to repeat."""
    for seconds in _SECONDS_BETWEEN_TRIES:
        try:
            return request()
        except CouldNotRun:
            time.sleep(seconds)
    return request()


def _drain(
    waiting: collections.deque[tuple[Any, int]], size: int, send: Callable[[list[Any]], Any]
) -> None:
    # Only what is there now, or a busy task would keep the uploader here.
    left = len(waiting)
    while left > 0:
        batch = take_batch(waiting, size)
        try:
            send([entry for entry, _size in batch])
        except BaseException:
            waiting.extendleft(reversed(batch))
            raise
        left -= len(batch)
