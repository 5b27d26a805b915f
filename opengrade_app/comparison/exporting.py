"""A comparison as a file: a row for each metric and slice, or for each item."""

import uuid
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from sqlmodel import Session

from opengrade_app.comparison.items import Ranking, rank_items, read_page
from opengrade_app.comparison.schemas import (
    ComparisonExport,
    Counts,
    Difference,
    ItemExport,
    ItemSide,
    MetricComparison,
)
from opengrade_app.comparison.service import compare, get_experiments
from opengrade_app.datasets.exporting import BATCH_ITEMS, Download
from opengrade_app.datasets.files.writing import write_csv, write_jsonl
from opengrade_app.datasets.schemas import ExportFormat
from opengrade_app.db.engine import transaction

_ROLES = ("candidate", "baseline")
_METRIC_COLUMNS = (
    *("name", "group_by", "group", "direction", *Difference.model_fields),
    *("n_fixed", "n_broken", "n_better", "n_worse", "n_tied"),
    *(f"{role}_{field}" for role in _ROLES for field in ("pass_rate", *Counts.model_fields)),
    "sentence",
)
_ITEM_COLUMNS = (
    *("dataset_item_id", "key", "input", "expected_output", "metadata", "name", "status", "delta"),
    *(f"{role}_{field}" for field in ItemSide.model_fields for role in _ROLES),
)


def export_metrics(
    session: Session,
    experiment_id: uuid.UUID | str,
    baseline_id: uuid.UUID | str,
    query: ComparisonExport,
    *,
    project_id: uuid.UUID | None = None,
) -> Download:
    """The rows for the whole dataset come first, and have no `group_by`."""
    candidate, baseline = get_experiments(session, experiment_id, baseline_id, project_id)
    found = compare(session, candidate.id, baseline.id, query)
    rows = [_metric_cells(metric) for metric in found.metrics] + [
        _metric_cells(metric) | {"group_by": found.group_by, "group": group.value}
        for group in found.groups
        for metric in group.metrics
    ]
    return _download(f"{candidate.name}-vs-{baseline.name}", query.format, _METRIC_COLUMNS, rows)


def export_items(
    session: Session,
    experiment_id: uuid.UUID | str,
    baseline_id: uuid.UUID | str,
    query: ItemExport,
    *,
    project_id: uuid.UUID | None = None,
) -> Download:
    ranking = rank_items(session, experiment_id, baseline_id, query, project_id=project_id)
    name = f"{ranking.candidate.name}-vs-{ranking.baseline.name}-items"
    return _download(name, query.format, _ITEM_COLUMNS, _item_rows(ranking))


def _download(
    name: str, format: ExportFormat, columns: Sequence[str], cells: Iterable[dict[str, Any]]
) -> Download:
    rows = ({column: row.get(column) for column in columns} for row in cells)
    return Download(
        name, format, write_csv(columns, rows) if format == "csv" else write_jsonl(rows)
    )


def _metric_cells(metric: MetricComparison) -> dict[str, Any]:
    cells = dict(metric)
    for role in _ROLES:
        cells |= {f"{role}_{field}": value for field, value in cells[f"{role}_counts"]}
        cells[f"{role}_pass_rate"] = getattr(metric.pass_rate, role)
    return cells


def _item_rows(ranking: Ranking) -> Iterator[dict[str, Any]]:
    for start in range(0, len(ranking.entries), BATCH_ITEMS):
        # A transaction for each batch, so that a slow reader holds no connection.
        with transaction() as session:
            items = read_page(session, ranking, start, start + BATCH_ITEMS)
        for item in items:
            cells = dict(item, name=ranking.pairs.candidate.name)
            yield cells | {f"{role}_{key}": value for role in _ROLES for key, value in cells[role]}
