"""What model calls have cost, added up from their judgments."""

import uuid
from typing import Any

from pydantic import Field
from sqlalchemy import func
from sqlmodel import Session, col, select

from opengrade_app.evaluators.models import Evaluator
from opengrade_app.llm.exchange import Status
from opengrade_app.llm.models import Judgment
from opengrade_app.schemas import Input, Moment, View


class Period(Input):
    since: Moment | None = None
    until: Moment | None = None

    def holds(self, moment: Any) -> list[Any]:
        """Conditions on a column of times."""
        after = [moment >= self.since] if self.since else []
        return after + ([moment <= self.until] if self.until else [])


class Spend(View):
    n_calls: int
    n_cached: int = Field(description="Traces and interactions that shared another's call")
    n_errors: int
    n_unpriced: int = Field(description="Answered calls that `cost_usd` leaves out")
    input_tokens: int
    output_tokens: int
    cost_usd: float | None = Field(description="Null when no answered call has a price")
    mean_latency_ms: float | None


class EvaluatorSpend(Spend):
    evaluator_name: str | None = Field(description="Null for previews")
    model_versions: list[str]


def run_spend(session: Session, run_id: uuid.UUID) -> Spend:
    query = select(*_sums()).where(Judgment.run_id == run_id)
    return Spend.model_validate(session.execute(query).one())


def project_spend(session: Session, project_id: uuid.UUID, period: Period) -> Spend:
    within = (Judgment.project_id == project_id, *period.holds(Judgment.created_at))
    return Spend.model_validate(session.execute(select(*_sums()).where(*within)).one())


def spend_by_evaluator(
    session: Session, project_id: uuid.UUID, period: Period
) -> list[EvaluatorSpend]:
    """All versions of an evaluator together, the dearest first."""
    version = col(Judgment.model_version)
    columns: list[Any] = [col(Evaluator.name).label("evaluator_name"), *_sums()]
    columns.append(
        func.array_remove(func.array_agg(version.distinct()), None).label("model_versions")
    )
    query = (
        select(*columns)
        .select_from(Judgment)
        .outerjoin(Evaluator, col(Evaluator.id) == Judgment.evaluator_id)
        .where(Judgment.project_id == project_id, *period.holds(Judgment.created_at))
        .group_by(col(Evaluator.name))
        .order_by(func.sum(Judgment.cost_usd).desc().nulls_last(), col(Evaluator.name))
    )
    return [EvaluatorSpend.model_validate(row) for row in session.execute(query)]


def _sums() -> list[Any]:
    is_call = col(Judgment.cached_from).is_(None)
    is_answered = col(Judgment.status).in_((Status.OK, Status.INVALID, Status.REFUSED))
    n_unpriced = func.count().filter(is_answered, col(Judgment.cost_usd).is_(None))
    # With nothing unpriced, no cost at all is 0 and not unknown.
    nothing = func.nullif(func.least(n_unpriced, 1), 1)
    return [
        func.count().filter(is_call).label("n_calls"),
        func.count().filter(~is_call).label("n_cached"),
        func.count().filter(is_call, col(Judgment.status) != Status.OK).label("n_errors"),
        n_unpriced.label("n_unpriced"),
        func.coalesce(func.sum(Judgment.input_tokens), 0).label("input_tokens"),
        func.coalesce(func.sum(Judgment.output_tokens), 0).label("output_tokens"),
        func.coalesce(func.sum(Judgment.cost_usd).filter(is_call), nothing).label("cost_usd"),
        func.avg(Judgment.latency_ms).label("mean_latency_ms"),
    ]
