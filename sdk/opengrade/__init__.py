"""The OpenGrade client: trace an application, evaluate it, and gate its releases."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from opengrade.client import Client as Client
    from opengrade.errors import OpenGradeError as OpenGradeError
    from opengrade.evaluation.metrics import LlmJudge as LlmJudge
    from opengrade.evaluation.metrics import Score as Score
    from opengrade.evaluation.metrics import metric as metric
    from opengrade.evaluation.run import aevaluate as aevaluate
    from opengrade.evaluation.run import evaluate as evaluate
    from opengrade.evaluation.summary import Evaluation as Evaluation
    from opengrade.evaluation.trials import Output as Output
    from opengrade.tracing.decorator import trace as trace
    from opengrade.tracing.destinations import flush as flush
    from opengrade.tracing.destinations import init as init
    from opengrade.tracing.destinations import tracer_provider as tracer_provider
    from opengrade.tracing.interactions import log_interaction as log_interaction
    from opengrade.tracing.scores import log_feedback as log_feedback
    from opengrade.tracing.scores import log_score as log_score
    from opengrade.tracing.spans import Span as Span
    from opengrade.tracing.spans import current_span as current_span
    from opengrade.tracing.spans import expected_output as expected_output
    from opengrade.tracing.spans import span as span
    from opengrade.tracking import log_metrics as log_metrics
    from opengrade.tracking import log_params as log_params

__version__ = "0.1.0"

# Each is imported on first use, so that an application pays only for what it uses.
_NAMES_IN = {
    "client": ("Client",),
    "errors": ("OpenGradeError",),
    "evaluation.metrics": ("LlmJudge", "Score", "metric"),
    "evaluation.run": ("aevaluate", "evaluate"),
    "evaluation.summary": ("Evaluation",),
    "evaluation.trials": ("Output",),
    "tracing.decorator": ("trace",),
    "tracing.destinations": ("flush", "init", "tracer_provider"),
    "tracing.interactions": ("log_interaction",),
    "tracing.scores": ("log_feedback", "log_score"),
    "tracing.spans": ("Span", "current_span", "expected_output", "span"),
    "tracking": ("log_metrics", "log_params"),
}
_MODULE_OF = {name: module for module, names in _NAMES_IN.items() for name in names}

# Hidden from type checkers, which would otherwise accept any misspelt name.
if not TYPE_CHECKING:
    __all__ = sorted(_MODULE_OF)

    def __getattr__(name: str) -> Any:
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'opengrade' has no attribute '{name}'")
        globals()[name] = getattr(importlib.import_module(f"opengrade.{_MODULE_OF[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
