"""One project at a glance: production, live interactions, experiments and alerts."""

import contextlib
import uuid
from collections.abc import Sequence

from sqlmodel import Session

from opengrade_app.alerts.rules import list_rules
from opengrade_app.alerts.schemas import State
from opengrade_app.comparison.schemas import CompareOptions, Comparison
from opengrade_app.comparison.service import compare
from opengrade_app.datasets.schemas import DatasetListing
from opengrade_app.datasets.service import list_datasets
from opengrade_app.errors import NotFound, OpenGradeError
from opengrade_app.experiments.board import list_board
from opengrade_app.experiments.browse_schemas import BoardListing, BoardRow
from opengrade_app.metrics_sets.pack import get_pack
from opengrade_app.metrics_sets.schemas import MetricsSetView
from opengrade_app.monitoring.schemas import MonitoringQuery, Window
from opengrade_app.monitoring.selection import select_traffic
from opengrade_app.monitoring.service import get_monitoring
from opengrade_app.overview.baselines import usual_baseline
from opengrade_app.overview.interactions import read_live
from opengrade_app.overview.schemas import Offline, Overview, OverviewQuery

_DATASETS_SHOWN = 10


def get_overview(session: Session, project_id: uuid.UUID, query: OverviewQuery) -> Overview:
    production = get_monitoring(session, project_id, MonitoringQuery(**dict(query)))
    window = Window.model_construct(since=production.since, until=production.until)
    edges = [production.traffic[0].start, *(bucket.end for bucket in production.traffic)]
    board = list_board(session, project_id, BoardListing())
    datasets = list_datasets(session, project_id, DatasetListing(latest=True))
    try:
        comparison, unavailable = _latest_comparison(session, board.rows), False
    except OpenGradeError:
        comparison, unavailable = None, True
    return Overview(
        since=production.since,
        until=production.until,
        production=production,
        live=read_live(session, select_traffic(session, project_id, window), edges),
        offline=Offline(
            n_datasets=len(datasets),
            datasets=datasets[:_DATASETS_SHOWN],
            default_metrics_set=_default_set(session, project_id),
            n_experiments=board.total,
            latest_experiment=board.rows[0] if board.rows else None,
            compare=comparison,
            regressions=comparison.regressions if comparison else [],
        ),
        firing_alerts=[
            rule for rule in list_rules(session, project_id) if rule.state == State.FIRING
        ],
        warnings=["compare_unavailable"] if unavailable else [],
    )


def _latest_comparison(session: Session, newest_first: Sequence[BoardRow]) -> Comparison | None:
    candidate = next((row.experiment for row in newest_first if row.scores), None)
    baseline_id = candidate and usual_baseline(candidate, newest_first)
    if not candidate or not baseline_id:
        return None
    return compare(session, candidate.id, baseline_id, CompareOptions())


def _default_set(session: Session, project_id: uuid.UUID) -> MetricsSetView | None:
    with contextlib.suppress(NotFound):
        return get_pack(session, project_id)
    return None
