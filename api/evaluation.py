import uuid
from typing import Annotated

from fastapi import Query, Response

from api.dependencies import Db
from api.routing import make_router
from opengrade_app import limits
from opengrade_app.access.scopes import Scope, requires
from opengrade_app.db.engine import call
from opengrade_app.experiments import client_results, evaluation, judging, runs, summary
from opengrade_app.experiments.run_schemas import (
    ClientResults,
    EvaluatePackRequest,
    EvaluateRequest,
    Evaluation,
    RunDetail,
    RunView,
    Summary,
)
from opengrade_app.experiments.schemas import ExperimentView
from opengrade_app.schemas import Window

router = make_router("Evaluation")

Wait = Annotated[bool, Query(description="With `false`, answer 202 at once")]
Ids = Annotated[list[uuid.UUID] | None, Query()]


@router.post("/experiments/{experiment_id}/evaluate", responses={202: {"model": Evaluation}})
@requires(Scope.WRITE)
async def evaluate(
    experiment_id: str, request: EvaluateRequest, response: Response, wait: Wait = True
) -> Evaluation:
    """Score every item with these evaluators. Each run comes with its first 1,000 results."""
    started = await call(evaluation.start_evaluation, experiment_id, request.evaluator_ids)
    return await _answer(started, response, wait=wait)


@router.post("/experiments/{experiment_id}/evaluate-pack", responses={202: {"model": Evaluation}})
@requires(Scope.WRITE)
async def evaluate_pack(
    experiment_id: str,
    response: Response,
    request: EvaluatePackRequest | None = None,
    wait: Wait = True,
) -> Evaluation:
    """Score with the request's metrics set, else the experiment's, else the project's default."""
    started = await call(evaluation.start_pack, experiment_id, request or EvaluatePackRequest())
    return await _answer(started, response, wait=wait)


@router.get("/experiments/{experiment_id}/estimate")
@requires(Scope.READ)
def estimate(
    db: Db,
    experiment_id: str,
    evaluator_ids: Annotated[list[uuid.UUID], Query(max_length=limits.EVALUATORS_AT_ONCE)],
) -> list[judging.Estimate]:
    """The model calls, tokens and cost to expect from scoring with these evaluators."""
    return judging.estimate_evaluation(db, experiment_id, evaluator_ids)


@router.post("/experiments/{experiment_id}/cancel")
@requires(Scope.WRITE)
def cancel(db: Db, experiment_id: str) -> ExperimentView:
    """Stop scoring. An experiment that has already ended stays as it is."""
    return evaluation.cancel_experiment(db, experiment_id)


@router.post("/experiments/{experiment_id}/client-results", status_code=201)
@requires(Scope.WRITE)
def submit_client_results(db: Db, experiment_id: str, submitted: ClientResults) -> list[RunDetail]:
    """Store scores that your own code computed, as one run for each metric."""
    return client_results.submit_client_results(db, experiment_id, submitted)


@router.get("/experiments/{experiment_id}/runs")
@requires(Scope.READ)
def list_runs(db: Db, experiment_id: str) -> list[RunView]:
    """Every run, oldest first, with its progress and totals."""
    return runs.list_runs(db, experiment_id)


@router.get("/evaluation-runs/{run_id}")
@requires(Scope.READ)
def get_run(db: Db, run_id: str, window: Annotated[Window, Query()]) -> RunDetail:
    """One run, with its results."""
    return runs.get_run(db, run_id, window)


@router.get("/experiments/{experiment_id}/summary")
@requires(Scope.READ)
def get_summary(
    db: Db,
    experiment_id: str,
    run_ids: Ids = None,
    evaluator_ids: Ids = None,
    group_by: Annotated[str | None, Query(description="A key of the items' metadata")] = None,
) -> Summary:
    """Each metric's totals, from the latest fresh run of each evaluator or from the runs named."""
    return summary.summarise(
        db, experiment_id, run_ids=run_ids, evaluator_ids=evaluator_ids, group_by=group_by
    )


async def _answer(started: evaluation.Started, response: Response, *, wait: bool) -> Evaluation:
    if wait:
        await evaluation.finished(started)
    else:
        response.status_code = 202
    return await call(evaluation.describe, started)
