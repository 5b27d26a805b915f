"""What runs live in a project, what waits, and what it has cost."""

import uuid
from typing import Any, Literal

from pydantic import Field
from sqlalchemy import func
from sqlmodel import Session, col, select

from opengrade_app.evaluators.verdict import Label
from opengrade_app.judges.spend import (
    EvaluatorSpend,
    Period,
    Spend,
    project_spend,
    spend_by_evaluator,
)
from opengrade_app.live.models import LiveInteraction, TraceArrival
from opengrade_app.live.plan import load_plan
from opengrade_app.live.schemas import LiveSettings
from opengrade_app.live.settings import get_settings
from opengrade_app.llm import budgets
from opengrade_app.llm.connection import load_connection
from opengrade_app.schemas import View
from opengrade_app.scores.models import Score
from opengrade_app.traces.models import Trace


class RunningEvaluator(View):
    name: str
    kind: str
    evaluator_id: uuid.UUID | None = Field(description="Null for a built-in one not yet used")
    origin: str
    is_judge: bool
    model: str | None = None
    problem: str | None = Field(default=None, description="Why a judge cannot be called")


class DailyBudget(View):
    """Shared by all projects, and renewed at midnight UTC."""

    unit: Literal["usd", "tokens"] = Field(description="Tokens when the model has no price")
    limit: float
    spent: float


class LiveStatus(LiveSettings):
    evaluators: list[RunningEvaluator]
    budget: DailyBudget
    n_waiting_interactions: int
    n_waiting_traces: int = Field(description="A trace counts once for each request it came in")


class Totals(Spend):
    n_traces: int
    n_interactions: int
    n_live_scores: int


class Stats(View):
    totals: Totals
    evaluators: list[EvaluatorSpend]


def live_status(session: Session, project_id: uuid.UUID) -> LiveStatus:
    plan, connection = load_plan(session, project_id), load_connection(session)
    evaluators = []
    for is_judge, group in ((False, plan.checks), (True, plan.judges)):
        for each in group:
            model = each.model(connection) if is_judge else None
            evaluators.append(
                RunningEvaluator(
                    name=each.name,
                    kind=each.kind.kind,
                    evaluator_id=each.id,
                    origin=each.origin,
                    is_judge=is_judge,
                    model=model,
                    problem=connection.problem(model) if is_judge else None,
                )
            )
    model = connection.options.model
    budget = budgets.daily(connection.options, is_priced=not model or bool(connection.rates(model)))
    is_due = col(LiveInteraction.due_at).is_not(None)
    queued = select(func.sum(func.cardinality(TraceArrival.trace_ids)))
    return LiveStatus(
        **dict(get_settings(session, project_id)),
        evaluators=evaluators,
        budget=DailyBudget(
            unit=budget.unit, limit=budget.limit, spent=budgets.spent(session, budget)
        ),
        n_waiting_interactions=session.exec(
            select(func.count()).where(LiveInteraction.project_id == project_id, is_due)
        ).one(),
        n_waiting_traces=session.scalar(queued.where(TraceArrival.project_id == project_id)) or 0,
    )


def project_stats(session: Session, project_id: uuid.UUID, period: Period) -> Stats:
    """Spend covers every model call: live, in experiments and in previews."""

    def count(table: Any, moment: Any, *only: Any) -> int:
        query = select(func.count()).where(table.project_id == project_id, *only)
        return session.exec(query.where(*period.holds(moment))).one()

    is_live = (col(Score.run_id).is_(None), col(Score.evaluator_id).is_not(None))
    is_given = func.coalesce(Score.label, "").not_in((Label.SKIPPED, Label.ERROR))
    totals = Totals(
        **dict(project_spend(session, project_id, period)),
        n_traces=count(Trace, Trace.start_time),
        n_interactions=count(LiveInteraction, LiveInteraction.created_at),
        n_live_scores=count(Score, Score.updated_at, *is_live, is_given),
    )
    return Stats(totals=totals, evaluators=spend_by_evaluator(session, project_id, period))
