"""Creating, finding, listing and trying out evaluators."""

import dataclasses
import uuid
from collections.abc import Mapping
from typing import Any

from sqlmodel import Session, col, select

from opengrade_app import jsontext, limits
from opengrade_app.db.families import is_newest
from opengrade_app.db.locks import take_turn
from opengrade_app.db.tables import fetch
from opengrade_app.errors import Conflict, Invalid, TooLarge
from opengrade_app.evaluators.grading import EvaluatorType
from opengrade_app.evaluators.kinds import CLIENT_KIND, parse_config
from opengrade_app.evaluators.models import Evaluator
from opengrade_app.evaluators.sample import sample_from
from opengrade_app.evaluators.schemas import (
    EvaluatorCreate,
    EvaluatorListing,
    EvaluatorView,
    Preview,
    PreviewRequest,
    ScorePreview,
)
from opengrade_app.evaluators.verdict import Metric
from opengrade_app.judges.base import Judge
from opengrade_app.llm.occasion import Occasion


def create_evaluator(
    session: Session, project_id: uuid.UUID, new: EvaluatorCreate
) -> EvaluatorView:
    """The version that has this name and config, made now if there is none."""
    kind = parse_config(_bounded(new.config))
    if new.type not in (None, kind.type):
        raise Invalid(f"The kind {kind.kind} has the type {kind.type}. Use that, or give no type.")
    # With its defaults written out, a version means the same whatever later defaults are.
    config = {"kind": kind.kind, **kind.model_dump(mode="json")}
    return _ensure_version(session, project_id, new.name, kind.type, config, kind.metrics(new.name))


def ensure_client_evaluator(
    session: Session,
    project_id: uuid.UUID,
    metric: Metric,
    config: Mapping[str, Any] | None = None,
) -> EvaluatorView:
    """The evaluator under which a caller's own scores for this metric are stored."""
    stored = {"kind": CLIENT_KIND, "config": _bounded(config or {})}
    return _ensure_version(session, project_id, metric.name, EvaluatorType.CUSTOM, stored, [metric])


def get_evaluator(
    session: Session, evaluator_id: uuid.UUID | str, *, project_id: uuid.UUID | None = None
) -> EvaluatorView:
    found = fetch(session, Evaluator, evaluator_id, project_id=project_id)
    return EvaluatorView.model_validate(found)


def list_evaluators(
    session: Session, project_id: uuid.UUID, listing: EvaluatorListing
) -> list[EvaluatorView]:
    query = select(Evaluator).where(Evaluator.project_id == project_id)
    if listing.name is not None:
        query = query.where(Evaluator.name == listing.name)
    if listing.latest:
        query = query.where(is_newest(Evaluator))
    query = query.order_by(col(Evaluator.name), col(Evaluator.version).desc())
    rows = session.exec(query.offset(listing.offset).limit(listing.limit))
    return [EvaluatorView.model_validate(row) for row in rows]


def preview(project_id: uuid.UUID, request: PreviewRequest) -> Preview:
    """Grade one sample with a config, outside any transaction. Only a judge's cost is stored."""
    kind = parse_config(_bounded(request.config))
    given = request.sample
    documents = {} if given.documents is None else {"documents": given.documents}
    sample = sample_from(
        input=given.input,
        output=given.output,
        expected=given.expected_output,
        context=(given.context or {}) | documents,
        metadata=given.metadata,
    )
    scores = [
        ScorePreview(
            metric=outcome.metric,
            score=outcome.value,
            text_value=outcome.text_value,
            label=outcome.label,
            explanation=outcome.explanation,
            metadata=dict(outcome.metadata),
        )
        for outcome in kind.grader(kind.kind, Occasion(project_id=project_id)).grade([sample])[0]
    ]
    system_prompt = kind.system_prompt() if isinstance(kind, Judge) else None
    return Preview(**dict(scores[0]), scores=scores, system_prompt=system_prompt)


def _bounded(config: Mapping[str, Any]) -> Mapping[str, Any]:
    if len(jsontext.dumps(config).encode()) > limits.EVALUATOR_CONFIG_BYTES:
        size = limits.EVALUATOR_CONFIG_BYTES // limits.KIB
        raise TooLarge(f"An evaluator's config can be at most {size} KiB. Make it smaller.")
    return config


def _ensure_version(
    session: Session,
    project_id: uuid.UUID,
    name: str,
    evaluator_type: EvaluatorType,
    config: dict[str, Any],
    metrics: list[Metric],
) -> EvaluatorView:
    stored_metrics = [dataclasses.asdict(metric) for metric in metrics]
    config_hash = jsontext.digest([config, stored_metrics])
    family = select(Evaluator).where(Evaluator.project_id == project_id, Evaluator.name == name)
    same = family.where(Evaluator.config_hash == config_hash)
    found = session.exec(same).first()
    if found is None:
        # One lock a project, not a name, so that requests with several names cannot deadlock.
        take_turn(session, "evaluators", project_id)
        found = session.exec(same).first()
    if found is None:
        latest = session.exec(family.order_by(col(Evaluator.version).desc()).limit(1)).first()
        _check_same_side(latest, config)
        found = Evaluator(
            project_id=project_id,
            name=name,
            version=latest.version + 1 if latest else 1,
            type=evaluator_type,
            config=config,
            config_hash=config_hash,
            metrics=stored_metrics,
        )
        session.add(found)
        session.flush()
    return EvaluatorView.model_validate(found)


def _check_same_side(latest: Evaluator | None, config: Mapping[str, Any]) -> None:
    if latest is None:
        return
    was_client = latest.config["kind"] == CLIENT_KIND
    if was_client != (config["kind"] == CLIENT_KIND):
        owner = "a metric that your own code scores" if was_client else "a server evaluator"
        raise Conflict(f"The name '{latest.name}' belongs to {owner}. Choose another name.")
