"""The table of kinds, and how a stored config becomes a grader."""

import functools
import inspect
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from opengrade_app.errors import Invalid
from opengrade_app.evaluators.checks import matching, overlap, patterns, retrieval, usage
from opengrade_app.evaluators.checks.base import quote
from opengrade_app.evaluators.grading import Grader, Kind
from opengrade_app.evaluators.models import Evaluator
from opengrade_app.evaluators.schemas import EvaluatorView, KindView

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
        raise Invalid(f"The {name} config is not valid. {_first_problem(kind, error)}") from None


def build_grader(evaluator: Evaluator | EvaluatorView) -> Grader:
    """Raises `Invalid` for a client evaluator."""
    return parse_config(evaluator.config).grader(evaluator.name)


def _first_problem(kind: type[Kind], error: ValidationError) -> str:
    problem = error.errors()[0]
    field = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        known = ", ".join(info.alias or name for name, info in kind.model_fields.items())
        return f"It has no option {quote(field)}; its options are: {known}."
    return f"{field}: {problem['msg'].removeprefix('Value error, ').rstrip('.')}."
