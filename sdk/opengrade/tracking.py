"""Params and final figures of an experiment."""

import functools
import re
from collections.abc import Mapping
from typing import Any

from opengrade.quiet import never_raises, warn
from opengrade.tracing.destinations import RunningEvaluation, running_evaluation
from opengrade.tracing.spans import current_span
from opengrade.values import finite_number, to_json

_METRIC_KEY = re.compile(r"(?!opengrade\.)[\w./-]{1,200}", re.ASCII)


@never_raises
def log_params(params: Mapping[str, Any]) -> None:
    """Add to the running evaluation's config."""
    if evaluation := _evaluation():
        evaluation.params |= {k: v for k, v in to_json(dict(params)).items() if k.strip()}


@never_raises
def log_metrics(metrics: Mapping[str, float]) -> None:
    """Log figures on the running evaluation. The last value of a key wins."""
    if evaluation := _evaluation():
        for key, value in metrics.items():
            if not _METRIC_KEY.fullmatch(key):
                reason = "A key has letters, digits and _ . - /, and does not start 'opengrade.'."
                warn("a metric was left out for its key", f"It was {key!r:.60}. {reason}")
            elif (number := finite_number(value)) is None:
                warn("a metric was left out for its value", f"'{key}' is not a finite number.")
            else:
                evaluation.figures[key] = number


def _evaluation() -> RunningEvaluation | None:
    return running_evaluation(preferred=current_span().destination) or _say_that_none_runs()


@functools.cache
def _say_that_none_runs() -> None:
    """Only once, because a task is often the very code that runs in production."""
    warn(
        "log_params and log_metrics do nothing outside a running evaluation",
        "Give evaluate() its params, and log later figures with client.experiments.log_metrics().",
    )
