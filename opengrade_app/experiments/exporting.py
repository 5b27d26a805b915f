"""An experiment's results as a file: a row for each item and repeat, with its scores."""

import uuid
from collections.abc import Iterator, Sequence
from typing import Any

from sqlmodel import Session

from opengrade_app.datasets.exporting import Download, item_batches
from opengrade_app.datasets.files.writing import write_csv, write_jsonl
from opengrade_app.datasets.schemas import ExportFormat
from opengrade_app.db.engine import transaction
from opengrade_app.experiments.browse_schemas import ScoredItem, ScoredRepeat
from opengrade_app.experiments.output_schemas import USAGE_FIGURES
from opengrade_app.experiments.results import select_runs
from opengrade_app.experiments.run_schemas import RunView
from opengrade_app.experiments.schemas import ExperimentView
from opengrade_app.experiments.scored_items import with_scores
from opengrade_app.experiments.service import get_experiment

_COLUMNS = (
    *("dataset_item_id", "key", "repeat", "input", "expected_output", "actual_output", "error"),
    *(*USAGE_FIGURES, "context", "metadata", "trace_id"),
)
_OF_A_SCORE = ("score", "label", "explanation")


def export_results(
    session: Session,
    experiment_id: uuid.UUID | str,
    format: ExportFormat,
    *,
    project_id: uuid.UUID | None = None,
) -> Download:
    experiment = get_experiment(session, experiment_id, project_id=project_id)
    runs = select_runs(session, experiment)
    columns = [*_COLUMNS]
    for run in runs:
        for metric in run.metrics:
            columns += (_column(run.evaluator_name, metric.metric, each) for each in _OF_A_SCORE)
    rows = _records(experiment, runs, columns)
    chunks = write_csv(columns, rows) if format == "csv" else write_jsonl(rows)
    return Download(f"{experiment.name}-results", format, chunks)


def _records(
    experiment: ExperimentView, runs: Sequence[RunView], columns: Sequence[str]
) -> Iterator[dict[str, Any]]:
    for batch in item_batches(experiment.dataset_id):
        with transaction() as session:
            items = with_scores(session, experiment, runs, batch)
        for item in items:
            for repeat in item.repeats:
                cells = _cells(item, repeat)
                yield {column: cells.get(column) for column in columns}


def _cells(item: ScoredItem, repeat: ScoredRepeat) -> dict[str, Any]:
    cells = vars(item) | vars(repeat)
    if isinstance(repeat.context, dict):
        cells |= {name: repeat.context.get(name) for name in USAGE_FIGURES}
    for result in repeat.scores:
        for field in _OF_A_SCORE:
            cells[_column(result.evaluator_name, result.metric, field)] = getattr(result, field)
    return cells


def _column(evaluator: str, metric: str, field: str) -> str:
    return f"{metric}.{field}" if metric == evaluator else f"{evaluator}.{metric}.{field}"
