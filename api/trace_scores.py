from typing import Annotated

from fastapi import Query

from api.dependencies import Caller, CurrentProject, Db
from api.guard.requests import body_limit
from api.routing import make_router
from opengrade_app import limits
from opengrade_app.access.scopes import Scope, requires
from opengrade_app.scores import sums, trace_scores
from opengrade_app.scores.schemas import Accepted, ScoreSummary, ScoreWindow, TraceScoreBatch

router = make_router("Trace scores")


@router.post("/projects/{project_id}/trace-scores", status_code=202)
@requires(Scope.INGEST)
@body_limit(limits.TRACE_SCORES_MAX_BODY_BYTES)
def submit_trace_scores(
    db: Db, project: CurrentProject, caller: Caller, batch: TraceScoreBatch
) -> Accepted:
    """Store metrics and feedback on traces, which need not have arrived yet."""
    return trace_scores.submit_trace_scores(db, project.id, batch.scores, key_name=caller.key_name)


@router.get("/projects/{project_id}/trace-scores/summary")
@requires(Scope.READ)
def summarise_trace_scores(
    db: Db, project: CurrentProject, window: Annotated[ScoreWindow, Query()]
) -> ScoreSummary:
    """Count, mean and pass rate for each name and source."""
    return sums.summarise_trace_scores(db, project.id, window)
