"""The metrics that `evaluate` takes: your own functions, and judges that you describe."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, fields
from typing import Any, Literal, overload

from opengrade.errors import BadConfiguration
from opengrade.evaluation.calls import Arguments, name_of
from opengrade.values import finite_number, to_json

Direction = Literal["higher", "lower"]

OFFERED = ("input", "output", "expected", "expected_output", "metadata", "documents", "context")
_LABELS = (None, "PASS", "FAIL", "ERROR", "SKIPPED")
_EXPLANATION_CHARACTERS = 4000


@dataclass(frozen=True)
class Score:
    """What a metric returns when it has more to say than a number."""

    value: float | bool | None
    explanation: str | None = None
    _: KW_ONLY
    label: Literal["PASS", "FAIL", "ERROR", "SKIPPED"] | None = None
    metadata: Mapping[str, Any] | None = None


class Metric:
    """A function that scores one output in this process. It can still be called as before."""

    def __init__(
        self,
        function: Callable[..., Any],
        *,
        name: str | None = None,
        version: int | str = 1,
        threshold: float | None = None,
        direction: Direction = "higher",
        worst: float | None = None,
    ) -> None:
        functools.update_wrapper(self, function, updated=())
        self.function, self.arguments = function, Arguments(function, OFFERED)
        self.name = (name or name_of(function)).strip()
        self.version, self.threshold, self.direction = version, threshold, direction
        self.worst = worst or 0.0
        if self.name == "<lambda>" or not 0 < len(self.name) <= 200:
            raise BadConfiguration("Give the metric a name: metric(function, name='brevity').")
        if direction not in ("higher", "lower"):
            raise BadConfiguration(f"The direction of '{self.name}' must be 'higher' or 'lower'.")
        if any(each is not None and finite_number(each) is None for each in (threshold, worst)):
            raise BadConfiguration(f"The threshold and worst of '{self.name}' must be numbers.")
        if direction == "lower" and worst is None:
            raise BadConfiguration(
                f"Lower is better for '{self.name}', so say what a failed task scores: worst=1."
            )

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return self.function(*arguments, **options)

    def submission(self, results: list[dict[str, Any]], failures: list[dict[str, Any]]) -> Any:
        """The body of a client result. A failed task never scores better than an answer did."""
        scores = [self.worst, *(result["score"] for result in results if "score" in result)]
        worst = min(scores) if self.direction == "higher" else max(scores)
        # Among verdicts that have no value, the failures' scores alone would make up the mean.
        labels = {result.get("label") for result in results}
        only_verdicts = len(scores) == 1 and labels & {"PASS", "FAIL"}
        failed = {"label": "FAIL"} if only_verdicts else {"score": worst, "label": "FAIL"}
        return {
            "name": self.name,
            "threshold": finite_number(self.threshold),
            "direction": self.direction,
            "config": {"version": to_json(self.version)},
            "results": results + [each | failed for each in failures],
        }


@overload
def metric(
    function: Callable[..., Any],
    /,
    *,
    name: str | None = None,
    version: int | str = 1,
    threshold: float | None = None,
    direction: Direction = "higher",
    worst: float | None = None,
) -> Metric: ...
@overload
def metric(
    *,
    name: str | None = None,
    version: int | str = 1,
    threshold: float | None = None,
    direction: Direction = "higher",
    worst: float | None = None,
) -> Callable[[Callable[..., Any]], Metric]: ...
def metric(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Make a metric of a function that returns a number, a boolean, a `Score`, or None to skip.

    Raise `version` when its meaning changes: scores of two versions are never compared.
    """
    return functools.partial(Metric, **options) if function is None else Metric(function, **options)


def result_of(returned: Any) -> dict[str, Any]:
    """The fields of a client result. Raises ValueError for what is no score."""
    score = returned if isinstance(returned, Score) else Score(returned)
    value = finite_number(score.value)
    if score.value is not None and (value is None or abs(value) > 1e100):
        raise ValueError(f"It returned {score.value!r:.100}, which is not a usable number.")
    if score.label not in _LABELS:
        raise ValueError(f"Its label {score.label!r:.100} is not PASS, FAIL, ERROR or SKIPPED.")
    result = {
        "score": value,
        "label": score.label,
        "explanation": score.explanation and clipped(str(score.explanation)),
        "metadata": score.metadata and dict(score.metadata),
    }
    return {key: to_json(each) for key, each in result.items() if each is not None}


def clipped(explanation: str) -> str:
    return explanation[:_EXPLANATION_CHARACTERS]


@dataclass(frozen=True)
class LlmJudge:
    """A model that grades each output against your criteria, on the server."""

    name: str
    criteria: str
    _: KW_ONLY
    scale: Literal["1-5", "binary"] | None = None
    levels: Mapping[int, str] | Mapping[str, str] | None = None
    fields: Sequence[Literal["input", "output", "expected", "documents", "metadata"]] | None = None
    examples: Sequence[Mapping[str, Any]] | None = None
    model: str | None = None
    temperature: float | None = None
    threshold: float | None = None
    live: bool | None = None

    def as_config(self) -> dict[str, Any]:
        """What is left out takes the server's default."""
        given = {each.name: getattr(self, each.name) for each in fields(self)}
        return {"kind": "custom_judge"} | {k: v for k, v in given.items() if v is not None}
