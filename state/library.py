"""What the pages of datasets, evaluators, metrics sets and app configs have in common."""

import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from pydantic import FiniteFloat, TypeAdapter, ValidationError

from opengrade_app import jsontext
from opengrade_app.db.engine import call
from opengrade_app.errors import Invalid, Unprocessable
from opengrade_app.evaluators.grading import EvaluatorType
from opengrade_app.evaluators.kinds import list_kinds
from opengrade_app.evaluators.schemas import EvaluatorListing, EvaluatorView
from opengrade_app.evaluators.service import list_evaluators
from state.content import Reader, Text
from state.parts import Option

_NUMBER = TypeAdapter[int | float](int | FiniteFloat)


@dataclass(frozen=True, kw_only=True)
class Part:
    label: str
    text: Text


class Version(Protocol):
    id: uuid.UUID
    version: int


def version_options(versions: Sequence[Version]) -> list[Option]:
    newest_first = sorted(versions, key=lambda each: -each.version)
    return [
        Option(label=f"v{each.version}{'' if index else ' (newest)'}", value=str(each.id))
        for index, each in enumerate(newest_first)
    ]


def known_parts(reader: Reader, values: Mapping[str, Any]) -> list[Part]:
    return [
        Part(label=label, text=reader.text(value))
        for label, value in values.items()
        if value not in (None, "", {})
    ]


def kind_title(evaluator: EvaluatorView) -> str:
    titles = {kind.kind: kind.title for kind in list_kinds()}
    return titles.get(evaluator.config["kind"], "Your own code")


async def runnable_evaluators(project_id: uuid.UUID) -> list[Option]:
    """The project's own, and the built-in kinds that need no options. Judges cost, so say so."""
    own = await call(list_evaluators, project_id, EvaluatorListing(latest=True))
    types = {k.kind: k.type for k in list_kinds() if not k.config_schema.get("required")}
    types |= {evaluator.name: evaluator.type for evaluator in own}
    is_judge = {
        name: sort == EvaluatorType.LLM_JUDGE
        for name, sort in types.items()
        if sort != EvaluatorType.CUSTOM
    }
    return [
        Option(label=f"{name} (judge)" if is_judge[name] else name, value=name)
        for name in sorted(is_judge, key=lambda name: (is_judge[name], name.casefold()))
    ]


def typed_json(label: str, text: str) -> Any:
    """What was typed in a box for JSON. An empty one is None."""
    try:
        return jsontext.loads(text) if text.strip() else None
    except Unprocessable as error:
        raise Invalid(f"{label}: {error}") from None


def typed_number(label: str, text: str) -> int | float | None:
    try:
        return _NUMBER.validate_python(text) if text.strip() else None
    except ValidationError:
        raise Invalid(f"{label} must be a number, such as 0.5.") from None
