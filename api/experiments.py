from collections.abc import Callable, Coroutine
from typing import Annotated, Any

from fastapi import HTTPException, Query, Request, Response

from api.dependencies import CurrentProject, Db
from api.routing import Route, make_router
from opengrade_app.access.scopes import Scope, requires
from opengrade_app.errors import Invalid
from opengrade_app.experiments import outputs, scored_items, service, tracking
from opengrade_app.experiments.browse_schemas import ScoredItemListing, ScoredItemPage
from opengrade_app.experiments.output_schemas import OutputBatch, OutputsUpserted, OutputView
from opengrade_app.experiments.schemas import (
    ExperimentCreate,
    ExperimentMetrics,
    ExperimentView,
    MetricsUpdate,
    ParamsUpdate,
)
from opengrade_app.jsontext import NumberOverflow
from opengrade_app.schemas import Listing, Window

router = make_router("Experiments")


class _MetricsRoute(Route):
    """Here a number such as 1e400 is a bad value, 400, and not a body of the wrong shape."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_overflow(request: Request) -> Response:
            try:
                return await handle(request)
            except HTTPException as error:
                if isinstance(error.__cause__, NumberOverflow):
                    raise Invalid(error.detail) from None
                raise

        return handle_overflow


@router.get("/projects/{project_id}/experiments")
@requires(Scope.READ)
def list_experiments(
    db: Db, project: CurrentProject, listing: Annotated[Listing, Query()]
) -> list[ExperimentView]:
    """Experiments, newest first."""
    return service.list_experiments(db, project.id, listing)


@router.post("/projects/{project_id}/experiments", status_code=201)
@requires(Scope.WRITE)
def create_experiment(db: Db, project: CurrentProject, new: ExperimentCreate) -> ExperimentView:
    """Create an experiment: one configuration on one dataset version."""
    return service.create_experiment(db, project.id, new)


@router.get("/experiments/{experiment_id}")
@requires(Scope.READ)
def get_experiment(db: Db, experiment_id: str) -> ExperimentView:
    """One experiment."""
    return service.get_experiment(db, experiment_id)


@router.delete("/experiments/{experiment_id}", status_code=204)
@requires(Scope.WRITE)
def delete_experiment(db: Db, experiment_id: str) -> None:
    """Delete an experiment with its outputs and scores, and any alias that points to it."""
    service.delete_experiment(db, experiment_id)


@router.put("/experiments/{experiment_id}/outputs")
@requires(Scope.WRITE)
def upsert_outputs(db: Db, experiment_id: str, batch: OutputBatch) -> OutputsUpserted:
    """Store an output for each item and repeat. Any real change makes earlier runs stale."""
    return outputs.upsert_outputs(db, experiment_id, batch.items)


@router.get("/experiments/{experiment_id}/outputs")
@requires(Scope.READ)
def list_outputs(
    db: Db, experiment_id: str, window: Annotated[Window, Query()]
) -> list[OutputView]:
    """The stored outputs, in the dataset's order."""
    return outputs.list_outputs(db, experiment_id, window)


@router.get("/experiments/{experiment_id}/items")
@requires(Scope.READ)
def list_scored_items(
    db: Db, experiment_id: str, listing: Annotated[ScoredItemListing, Query()]
) -> ScoredItemPage:
    """A page of items, each with its outputs and current scores."""
    return scored_items.list_scored_items(db, experiment_id, listing)


@requires(Scope.WRITE)
def log_metrics(db: Db, experiment_id: str, update: MetricsUpdate) -> ExperimentMetrics:
    """Log one final number for each key. The last write wins."""
    return tracking.log_metrics(db, experiment_id, update.metrics)


router.add_api_route(
    "/experiments/{experiment_id}/metrics",
    log_metrics,
    methods=["PUT"],
    route_class_override=_MetricsRoute,
)


@router.get("/experiments/{experiment_id}/metrics")
@requires(Scope.READ)
def get_metrics(db: Db, experiment_id: str) -> ExperimentMetrics:
    """The numbers logged on an experiment."""
    return tracking.get_metrics(db, experiment_id)


@router.patch("/experiments/{experiment_id}/params")
@requires(Scope.WRITE)
def update_params(db: Db, experiment_id: str, update: ParamsUpdate) -> ExperimentView:
    """Merge params into `model_config`, until the first evaluation starts."""
    return tracking.update_params(db, experiment_id, update.params)
