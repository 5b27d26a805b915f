"""One trace: its waterfall, and the span that the URL selects."""

from dataclasses import dataclass, field

import reflex as rx
from reflex.event import EventSpec

from opengrade_app.access.scopes import Scope, requires
from opengrade_app.db.engine import call
from opengrade_app.errors import NotFound
from opengrade_app.live.reasons import trace_grading
from opengrade_app.live.schemas import TraceGrading
from opengrade_app.traces.detail import get_outline, get_span, get_span_summary, last_change
from opengrade_app.traces.schemas import SpanOutline, TraceOutline
from state import figures, links
from state.address import Address, with_query
from state.collect import read_collected
from state.frame import FrameState, PageState
from state.parts import Fact, Option, known_facts
from state.scores_panel import ScoresPanel, read_scores
from state.span_detail import SpanDetail, span_detail, tokens
from state.waterfall import SpanRow, waterfall


@dataclass(frozen=True, kw_only=True)
class TraceHead:
    id: str = ""
    name: str = ""
    experiment_path: str = ""
    """In the project, if an experiment made the trace. The Production page leaves those out."""
    sentence: str = ""
    failure_href: str = ""
    started: str = ""
    session: Option = field(default_factory=Option)
    has_input: bool = False
    facts: list[Fact] = field(default_factory=list)
    axis: list[str] = field(default_factory=list)
    gap: str = ""


class TraceState(PageState, FrameState):
    head: rx.Field[TraceHead] = rx.field(default_factory=TraceHead)
    rows: rx.Field[list[SpanRow]] = rx.field(default_factory=list)
    span: rx.Field[SpanDetail] = rx.field(default_factory=SpanDetail)
    scores: rx.Field[ScoresPanel] = rx.field(default_factory=ScoresPanel)

    _drawn: str = ""
    _first_span_id: str = ""
    _graded: TraceGrading | None = None

    @rx.event
    @requires(Scope.READ)
    def select_span(self, span_id: str, by_key: bool) -> EventSpec:
        href = Address.of(self.router).changed({"span": span_id, "whole": None})
        # Walking the tree with the arrow keys would otherwise bury the Back button.
        return rx.redirect(href, replace=by_key)

    async def _show(self, address: Address) -> None:
        project_id, trace_id = self._project_id, address.segments["trace_id"]
        # Thousands of rows are read and sent once, not again for each span that is opened.
        drawn = f"{address.path} {await call(last_change, project_id, trace_id)}"
        if drawn != self._drawn:
            await self._draw(address, await call(get_outline, project_id, trace_id))
            self._drawn = drawn
        try:
            span = await call(get_span_summary, project_id, trace_id, address.get("span"))
        except NotFound:
            span = await call(get_span_summary, project_id, trace_id, self._first_span_id)
        content = await call(get_span, project_id, trace_id, span.span_id)
        shown_span, self.span = self.span.id, span_detail(address, span, content)
        # Working out why a score is missing reads every span, so not for each one that is opened.
        if self._graded is None or span.span_id == shown_span:
            self._graded = await call(trace_grading, project_id, self.head.id)
        graded = self._graded
        # An experiment grades its own traces, so no live score is missing from them.
        unscored = [] if self.head.experiment_path else graded.unscored
        self.scores = await read_scores(project_id, address, graded.scores, unscored)

    async def _draw(self, address: Address, trace: TraceOutline) -> None:
        rows, axis = waterfall(trace)
        self.head, self.rows, self._graded = _head(address, trace, rows, axis), rows, None
        self._first_span_id = trace.input_span_id or trace.spans[0].span_id
        await read_collected(self, [trace.trace_id])


def _head(address: Address, trace: TraceOutline, rows: list[SpanRow], axis: list[str]) -> TraceHead:
    failure = _first_failure(trace.spans)
    home = links.project(address.segments["slug"])
    orphans = sum(row.lacks_parent for row in rows)
    return TraceHead(
        id=trace.trace_id,
        name=trace.name or "Unnamed",
        experiment_path=links.experiment("", trace.experiment_id) if trace.experiment_id else "",
        sentence=_sentence(trace, failure),
        failure_href=with_query(address.path, {"span": failure.span_id}) if failure else "",
        started=trace.start_time.isoformat(),
        session=Option(label=trace.session_id, value=links.session(home, trace.session_id))
        if trace.session_id and not trace.experiment_id
        else Option(),
        has_input=bool(trace.input),
        facts=known_facts(
            {
                "Tokens": tokens(trace),
                "Cost": figures.cost(trace.cost_usd, trace.n_unpriced),
                "Environment": trace.environment,
                "Version": trace.version,
                "User": trace.user_id,
                "Session": trace.experiment_id and trace.session_id,
                "Tags": ", ".join(trace.tags),
            }
        ),
        axis=axis,
        gap=f"The parent of {figures.counted(orphans, 'span')} has not arrived." if orphans else "",
    )


def _first_failure(spans: list[SpanOutline]) -> SpanOutline | None:
    """Where an error began: it also fails each span that it passes on its way up."""
    failed = [span for span in spans if span.status == "error"]
    parents = {span.parent_span_id for span in failed}
    origins = [span for span in failed if span.span_id not in parents] or failed
    return min(origins, key=lambda span: span.start_time, default=None)


def _sentence(trace: TraceOutline, failure: SpanOutline | None) -> str:
    spans = figures.counted(trace.n_spans, "span")
    took = (
        f"{spans} so far"
        if trace.duration_ms is None
        else f"{spans} in {figures.duration(trace.duration_ms)}"
    )
    return (
        f"{took}, with an error in “{failure.name[:100]}”."
        if failure
        else f"{took}, with no errors."
    )
