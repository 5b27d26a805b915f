"""One live interaction: what was asked and answered, its scores, and what to do about it."""

import dataclasses
from dataclasses import dataclass, field
from typing import Any

import reflex as rx

from opengrade_app.access.scopes import Scope, requires
from opengrade_app.datasets.schemas import DatasetListing
from opengrade_app.datasets.service import list_datasets
from opengrade_app.db.engine import call
from opengrade_app.evaluators.sample import listed, sample_from
from opengrade_app.evaluators.verdict import Label
from opengrade_app.live.interactions import get_interaction, promote, rescore
from opengrade_app.live.schemas import InteractionDetail, JudgeStatus, Promotion
from opengrade_app.traces.schemas import DocumentView
from state import links
from state.address import Address
from state.content import Document, Reader, Text, brief
from state.frame import FrameState, PageState, read_form
from state.parts import Fact, Option, known_facts
from state.scores_panel import ScoresPanel, read_scores

PROMOTE = "promote"
_SHOWN_SOURCES = 200


@dataclass(frozen=True, kw_only=True)
class Shown:
    title: str = ""
    sentence: str = ""
    received: str = ""
    facts: list[Fact] = field(default_factory=list)
    trace_href: str = ""
    problem: str = ""
    question: Text = field(default_factory=Text)
    answer: Text = field(default_factory=Text)
    sources_title: str = ""
    sources: list[Document] = field(default_factory=list)
    metadata: Text = field(default_factory=Text)


class InteractionState(PageState, FrameState):
    shown: rx.Field[Shown] = rx.field(default_factory=Shown)
    scores: rx.Field[ScoresPanel] = rx.field(default_factory=ScoresPanel)
    datasets: rx.Field[list[Option]] = rx.field(default_factory=list)
    promoted_href: rx.Field[str] = rx.field("")

    _path: str = ""

    @rx.event
    @requires(Scope.WRITE)
    async def rescore(self) -> None:
        address = Address.of(self.router)
        with self._attempt():
            await call(rescore, _id_in(address), project_id=self._project_id)
            await self._show(address)

    @rx.event
    @requires(Scope.REVIEW)
    async def promote(self, form: dict[str, Any]) -> None:
        with self._attempt(PROMOTE):
            ids = listed(str(form.get("expected_doc_ids") or "").splitlines())
            promotion = read_form(Promotion, form | {"expected_doc_ids": ids})
            interaction_id = _id_in(Address.of(self.router))
            item = await call(promote, interaction_id, promotion, project_id=self._project_id)
            self.promoted_href = links.dataset(self.project.href, item.dataset_id)

    async def _show(self, address: Address) -> None:
        if address.path != self._path:
            self._path, self.promoted_href = address.path, ""
        found = await call(get_interaction, _id_in(address), project_id=self._project_id)
        self.shown = _shown(self.project.href, Reader(address), found)
        panel = await read_scores(
            self._project_id, address, found.scores, found.unscored, found.trace_scores
        )
        self.scores = dataclasses.replace(panel, is_waiting=_is_waiting(found))
        datasets = await call(list_datasets, self._project_id, DatasetListing(latest=True))
        self.datasets = [Option(label=each.name, value=str(each.id)) for each in datasets]


def _id_in(address: Address) -> str:
    return address.segments.get("interaction_id", "")


def _is_waiting(found: InteractionDetail) -> bool:
    return found.judge_status in (JudgeStatus.PENDING, JudgeStatus.RUNNING)


def _shown(home: str, reader: Reader, found: InteractionDetail) -> Shown:
    documents = sample_from(context=found.documents).documents or ()
    # A source that was sent as bare text has that text for its id.
    views = (
        DocumentView(id=None if each.id == each.text else each.id, text=each.text)
        for each in documents[:_SHOWN_SOURCES]
    )
    is_cut = len(documents) > _SHOWN_SOURCES
    return Shown(
        title=brief(found.question, 120),
        sentence=_sentence(found),
        received=found.created_at.isoformat(),
        facts=known_facts({"External id": found.external_id}),
        trace_href=links.trace(home, found.source_trace_id) if found.source_trace_id else "",
        problem=found.judge_error or "",
        question=reader.text(found.question),
        answer=reader.text(found.answer or "(empty)"),
        sources_title=f"First {_SHOWN_SOURCES} of {len(documents):,} sources"
        if is_cut
        else "Sources",
        sources=[reader.document(view) for view in views],
        metadata=reader.text(found.metadata or None),
    )


def _sentence(found: InteractionDetail) -> str:
    if _is_waiting(found):
        return "It is being scored."
    labels = [score.label for score in (*found.scores, *found.trace_scores)]
    failed, judged = labels.count(Label.FAIL), sum(map(labels.count, (Label.PASS, Label.FAIL)))
    if not judged:
        return "No evaluator gave a verdict."
    outcome = "failed" if failed else "passed"
    if judged == 1:
        return f"It {outcome} the one check that gave a verdict."
    return f"It {outcome} {failed or 'all'} of its {judged:,} checks."
