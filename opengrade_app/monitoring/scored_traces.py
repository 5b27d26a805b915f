"""Traces together with their scores: the rows behind monitoring's numbers."""

import uuid
from collections.abc import Iterator, Sequence

from sqlalchemy import select, text
from sqlmodel import Session, col

from opengrade_app.datasets.exporting import Download
from opengrade_app.db.bulk import among
from opengrade_app.db.engine import transaction
from opengrade_app.evaluators.verdict import Label
from opengrade_app.monitoring.score_sums import needs_review
from opengrade_app.monitoring.trace_schemas import (
    ScoredFilter,
    ScoredListing,
    ScoredPage,
    ScoredSummary,
)
from opengrade_app.projects.schemas import ProjectView
from opengrade_app.scores.models import IN_TROUBLE, Score
from opengrade_app.scores.schemas import ScoredTrace
from opengrade_app.scores.trace_scores import scores_of_traces
from opengrade_app.traces.conditions import Condition
from opengrade_app.traces.detail import get_traces
from opengrade_app.traces.listing import PROBED_TRACES, list_traces
from opengrade_app.traces.models import TRACES
from opengrade_app.traces.schemas import TraceDetail, TracePage, TraceSummary

_EXPORTED_TRACES = 1000
_EXPORTED_SPANS = 500


def list_scored_traces(
    session: Session, project_id: uuid.UUID, listing: ScoredListing
) -> ScoredPage:
    page = _page(session, project_id, listing)
    scores = scores_of_traces(session, project_id, [trace.trace_id for trace in page.items])
    items = [ScoredSummary(**dict(trace), scores=scores[trace.trace_id]) for trace in page.items]
    return ScoredPage(items=items, next_cursor=page.next_cursor)


def export_traces(project: ProjectView, wanted: ScoredFilter) -> Download:
    """A whole trace to a line, newest first."""
    listing = ScoredListing.model_construct(**dict(wanted), limit=_EXPORTED_TRACES)
    return Download(f"{project.slug}-traces", "jsonl", _lines(project.id, listing))


def _lines(project_id: uuid.UUID, listing: ScoredListing) -> Iterator[bytes]:
    while True:
        with transaction() as session:
            page = _page(session, project_id, listing)
        for trace_ids in _portions(page.items):
            with transaction() as session:
                traces = get_traces(session, project_id, trace_ids)
                scored = _with_scores(session, project_id, traces)
            yield "".join(trace.model_dump_json() + "\n" for trace in scored).encode()
        if page.next_cursor is None:
            return
        listing.cursor = page.next_cursor


def _portions(traces: Sequence[TraceSummary]) -> Iterator[list[str]]:
    """Memory follows the number of spans, which differs a lot between traces."""
    trace_ids, n_spans = [], 0
    for trace in traces:
        trace_ids.append(trace.trace_id)
        n_spans += trace.n_spans
        if n_spans >= _EXPORTED_SPANS or trace is traces[-1]:
            yield trace_ids
            trace_ids, n_spans = [], 0


def _with_scores(
    session: Session, project_id: uuid.UUID, traces: Sequence[TraceDetail]
) -> list[ScoredTrace]:
    scores = scores_of_traces(session, project_id, [trace.trace_id for trace in traces])
    return [ScoredTrace(**dict(trace), scores=scores[trace.trace_id]) for trace in traces]


def _page(session: Session, project_id: uuid.UUID, listing: ScoredListing) -> TracePage:
    conditions = []
    if listing.failed_score:
        failed = [col(Score.name) == listing.failed_score, col(Score.label) == Label.FAIL]
        if listing.score_source:
            failed.append(col(Score.source) == listing.score_source)
        conditions.append(_has_score(session, project_id, *failed))
    if listing.needs_review:
        conditions.append(_has_score(session, project_id, needs_review()))
    return list_traces(session, project_id, listing, *conditions)


def _has_score(session: Session, project_id: uuid.UUID, *wanted: Condition) -> Condition:
    trace_id = col(Score.trace_id)
    having = select(trace_id).where(
        col(Score.project_id) == project_id, trace_id.is_not(None), text(IN_TROUBLE), *wanted
    )
    # Asking each trace in turn fills a page quickly only if such scores are common.
    few = session.scalars(having.limit(PROBED_TRACES)).all()
    if len(few) < PROBED_TRACES:
        return among(TRACES.c.trace_id, few)
    return TRACES.c.trace_id.in_(having)
