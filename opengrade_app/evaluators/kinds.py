"""The table of kinds, and how a stored config becomes a grader."""

import dataclasses
import functools
import inspect
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from opengrade_app import limits
from opengrade_app.errors import Invalid, PastLimit
from opengrade_app.evaluators.checks import matching, overlap, patterns, retrieval, usage
from opengrade_app.evaluators.checks.base import quote
from opengrade_app.evaluators.grading import Grader, Kind
from opengrade_app.evaluators.models import Evaluator
from opengrade_app.evaluators.schemas import EvaluatorView, KindView
from opengrade_app.judges import builtin, custom, questions
from opengrade_app.llm.occasion import Occasion, Purpose
from opengrade_app.schemas import is_too_long

# Its scores are computed by the caller, so it has no config class and no grader.
CLIENT_KIND = "client"

KINDS: dict[str, type[Kind]] = {
    kind.kind: kind
    for kind in (
        matching.ExactMatch,
        matching.Contains,
        matching.MustContain,
        matching.NumericMatch,
        patterns.Regex,
        patterns.JsonSchema,
        retrieval.HitAtK,
        retrieval.RecallAtK,
        retrieval.ReciprocalRank,
        retrieval.PrecisionAtK,
        retrieval.Ndcg,
        overlap.SourceOverlap,
        usage.Latency,
        usage.TokenUsage,
        usage.Cost,
        usage.ToolCallSuccess,
        builtin.Groundedness,
        builtin.Correctness,
        builtin.AnswerRelevance,
        builtin.ContextPrecision,
        builtin.ContextRecall,
        custom.CustomJudge,
        questions.Questions,
    )
}


@functools.cache
def list_kinds() -> list[KindView]:
    """Each kind, with the JSON Schema of its config to draw a form from."""
    return [
        KindView(
            kind=name,
            type=kind.type,
            group=kind.group,
            title=kind.model_config.get("title") or name,
            description=inspect.getdoc(kind) or "",
            config_schema=kind.model_json_schema(),
        )
        for name, kind in KINDS.items()
    ]


def parse_config(config: Mapping[str, Any]) -> Kind:
    options = dict(config)
    name = options.pop("kind", None)
    if name == CLIENT_KIND:
        raise Invalid(
            "A client evaluator's scores are computed by your own code, not by the server. "
            "Send them to /experiments/{id}/client-results."
        )
    kind = KINDS.get(name) if isinstance(name, str) else None
    if kind is None:
        problem = "The config has no kind" if name is None else f"There is no kind {quote(name)}"
        raise Invalid(f"{problem}. Set config.kind to one of: {', '.join(KINDS)}.")
    try:
        return kind.model_validate(options)
    except ValidationError as error:
        refusal = PastLimit if _is_past_limit(kind, error) else Invalid
        raise refusal(f"The {name} config is not valid. {_first_problem(kind, error)}") from None


def build_grader(evaluator: Evaluator | EvaluatorView, occasion: Occasion | None = None) -> Grader:
    """Raises `Invalid` for a client evaluator. With no occasion, model calls count as live."""
    own = dataclasses.replace(
        occasion or Occasion(purpose=Purpose.LIVE),
        project_id=evaluator.project_id,
        evaluator_id=evaluator.id,
    )
    return parse_config(evaluator.config).grader(evaluator.name, own)


def _is_past_limit(kind: type[Kind], error: ValidationError) -> bool:
    problem = error.errors()[0]
    too_deep = problem.get("ctx") == {"le": limits.RETRIEVAL_DEPTH}
    # The REST contract counts a custom judge's bounds among the rules of its config, with 400.
    return (is_too_long(problem) or too_deep) and kind is not custom.CustomJudge


def _first_problem(kind: type[Kind], error: ValidationError) -> str:
    problem = error.errors()[0]
    field = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden" and len(problem["loc"]) == 1:
        known = ", ".join(info.alias or name for name, info in kind.model_fields.items())
        return f"It has no option {quote(field)}; its options are: {known}."
    message = problem["msg"].removeprefix("Value error, ").rstrip(".")
    return f"{field}: {message}." if field else f"{message}."
