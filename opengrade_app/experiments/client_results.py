"""Scores that the caller's own code computed."""

import uuid
from collections.abc import Iterator

from sqlmodel import Session

from opengrade_app.db.tables import fetch
from opengrade_app.errors import Invalid
from opengrade_app.evaluators.grading import Outcome
from opengrade_app.evaluators.service import ensure_client_evaluator
from opengrade_app.evaluators.verdict import Label, Metric, verdict
from opengrade_app.experiments.binding import catch_up
from opengrade_app.experiments.models import Experiment
from opengrade_app.experiments.outputs import check_items
from opengrade_app.experiments.recording import open_run, settle, write_scores
from opengrade_app.experiments.run_schemas import ClientMetric, ClientResults, RunDetail
from opengrade_app.experiments.runs import detail_runs
from opengrade_app.experiments.schemas import ExperimentStatus
from opengrade_app.experiments.totals import finish_run
from opengrade_app.schemas import Window, checked_name
from opengrade_app.scores.schemas import Source


def submit_client_results(
    session: Session, experiment_id: uuid.UUID | str, submitted: ClientResults
) -> list[RunDetail]:
    """Store each metric as a finished run: all of them, or none."""
    experiment = fetch(session, Experiment, experiment_id, lock=True)
    given = _by_name(submitted)
    item_ids = {result.dataset_item_id for each in given.values() for result in each.results}
    check_items(session, experiment, item_ids)
    metrics = [Metric(name, each.direction, each.threshold) for name, each in given.items()]
    outcomes = [list(_outcomes(metric, given[metric.name])) for metric in metrics]
    evaluators = [
        ensure_client_evaluator(session, experiment.project_id, metric, given[metric.name].config)
        for metric in metrics
    ]
    catch_up(session, experiment)
    runs = [open_run(session, experiment, evaluator) for evaluator in evaluators]
    for run, metric, results in zip(runs, metrics, outcomes, strict=True):
        write_scores(session, experiment.project_id, run, Source.SDK, results)
        run.n_items = run.n_done = len({item_id for item_id, _repeat, _outcome in results})
        finish_run(session, run, [metric])
    settle(session, experiment, ExperimentStatus.COMPLETED)
    return detail_runs(session, experiment.id, [run.id for run in runs], Window())


def _by_name(submitted: ClientResults) -> dict[str, ClientMetric]:
    if not submitted.metrics:
        raise Invalid("Send at least one metric.")
    metrics: dict[str, ClientMetric] = {}
    for metric in submitted.metrics:
        name = checked_name(metric.name, "A metric")
        if metrics.setdefault(name, metric) is not metric:
            raise Invalid(f"Two metrics are named '{name}'. Send each once.")
    return metrics


def _outcomes(metric: Metric, given: ClientMetric) -> Iterator[tuple[uuid.UUID, int, Outcome]]:
    seen: set[tuple[uuid.UUID, int]] = set()
    for result in given.results:
        slot = (result.dataset_item_id, result.repeat)
        if slot in seen:
            raise Invalid(
                f"'{metric.name}' has two results for the item {slot[0]}, repeat {slot[1]}. "
                "Send one, or number their repeats."
            )
        seen.add(slot)
        label = verdict(metric, result.score, _label(result.label)) or Label.SKIPPED
        value = result.score if label in (Label.PASS, Label.FAIL) else None
        yield *slot, Outcome(metric.name, value, label, result.explanation, result.metadata or {})


def _label(text: str | None) -> Label | None:
    try:
        return None if text is None else Label(text.strip().upper())
    except ValueError:
        raise Invalid(f"A label is PASS, FAIL, ERROR or SKIPPED, not '{text!s:.40}'.") from None
