from typing import Annotated

from fastapi import Query

from api.dependencies import CurrentProject, Db
from api.guard.requests import body_limit
from api.routing import make_router
from opengrade_app import limits
from opengrade_app.access.scopes import Scope, requires
from opengrade_app.datasets.schemas import ItemView
from opengrade_app.judges.spend import Period
from opengrade_app.live import interactions, listing, reasons, settings, status
from opengrade_app.live.schemas import (
    InteractionCreate,
    InteractionDetail,
    InteractionFilter,
    InteractionPage,
    LiveSettings,
    LiveSettingsChange,
    Promotion,
    Receipt,
    TraceGrading,
)

router = make_router("Live scoring")


@router.post("/projects/{project_id}/live-interactions", status_code=202)
@requires(Scope.INGEST)
@body_limit(limits.INTERACTION_BYTES)
def log_interaction(db: Db, project: CurrentProject, new: InteractionCreate) -> Receipt:
    """Store a question and its answer, to be scored in the background."""
    return interactions.log_interaction(db, project.id, new)


@router.get("/projects/{project_id}/live-interactions")
@requires(Scope.READ)
def list_interactions(
    db: Db, project: CurrentProject, wanted: Annotated[InteractionFilter, Query()]
) -> InteractionPage:
    """Interactions with their scores, newest first."""
    return listing.list_interactions(db, project.id, wanted)


@router.get("/live-interactions/{interaction_id}")
@requires(Scope.READ)
def get_interaction(db: Db, interaction_id: str) -> InteractionDetail:
    """One interaction, its scores, and the reason for each that is missing."""
    return interactions.get_interaction(db, interaction_id)


@router.post("/live-interactions/{interaction_id}/rescore", status_code=202)
@requires(Scope.WRITE)
def rescore_interaction(db: Db, interaction_id: str) -> InteractionDetail:
    """Score it again in the background, with today's evaluators and past the cache."""
    return interactions.rescore(db, interaction_id)


@router.post("/live-interactions/{interaction_id}/promote", status_code=201)
@requires(Scope.REVIEW)
def promote_interaction(db: Db, interaction_id: str, promotion: Promotion) -> ItemView:
    """Add its question to a dataset, with the answer that it should have got."""
    return interactions.promote(db, interaction_id, promotion)


@router.get("/projects/{project_id}/traces/{trace_id}/grading")
@requires(Scope.READ)
def get_trace_grading(db: Db, project: CurrentProject, trace_id: str) -> TraceGrading:
    """A trace's scores, and the reason for each live one that is missing."""
    return reasons.trace_grading(db, project.id, trace_id)


@router.get("/projects/{project_id}/live-scoring")
@requires(Scope.READ)
def get_live_scoring(db: Db, project: CurrentProject) -> status.LiveStatus:
    """What runs live, what waits, and today's budget."""
    return status.live_status(db, project.id)


@router.put("/projects/{project_id}/live-scoring")
@requires(Scope.WRITE)
def change_live_scoring(
    db: Db, project: CurrentProject, change: LiveSettingsChange
) -> LiveSettings:
    """Turn model judges on or off for traces, and set the share that they read."""
    return settings.change_settings(db, project.id, change)


@router.get("/projects/{project_id}/stats")
@requires(Scope.READ)
def get_stats(db: Db, project: CurrentProject, period: Annotated[Period, Query()]) -> status.Stats:
    """Totals, and the calls, tokens, cost and latency of each evaluator."""
    return status.project_stats(db, project.id, period)
