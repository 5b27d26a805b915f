from typing import Annotated

from fastapi import Query
from fastapi.responses import StreamingResponse

from api.dependencies import Db
from api.files import A_FILE, send
from api.routing import make_router
from opengrade_app.access.scopes import Scope, requires
from opengrade_app.comparison import exporting, items, service
from opengrade_app.comparison.schemas import (
    ComparedItems,
    CompareOptions,
    Comparison,
    ComparisonExport,
    ItemExport,
    ItemQuery,
)

router = make_router("Comparison", prefix="/api/v1/experiments/{experiment_id}/compare")


@router.get("/{baseline_id}")
@requires(Scope.READ)
def compare(
    db: Db, experiment_id: str, baseline_id: str, options: Annotated[CompareOptions, Query()]
) -> Comparison:
    """A verdict, and a paired test of each metric that both experiments have."""
    return service.compare(db, experiment_id, baseline_id, options)


@router.get("/{baseline_id}/items")
@requires(Scope.READ)
def compare_items(
    db: Db, experiment_id: str, baseline_id: str, query: Annotated[ItemQuery, Query()]
) -> ComparedItems:
    """One metric's items side by side, worst first."""
    return items.compare_items(db, experiment_id, baseline_id, query)


@router.get("/{baseline_id}/export", response_class=StreamingResponse, responses=A_FILE)
@requires(Scope.READ)
def export_comparison(
    db: Db, experiment_id: str, baseline_id: str, query: Annotated[ComparisonExport, Query()]
) -> StreamingResponse:
    """A row for each metric and, with `group_by`, for each metric in each slice."""
    return send(exporting.export_metrics(db, experiment_id, baseline_id, query))


@router.get("/{baseline_id}/items/export", response_class=StreamingResponse, responses=A_FILE)
@requires(Scope.READ)
def export_compared_items(
    db: Db, experiment_id: str, baseline_id: str, query: Annotated[ItemExport, Query()]
) -> StreamingResponse:
    """A row for each item that the filter keeps, worst first."""
    return send(exporting.export_items(db, experiment_id, baseline_id, query))
