"""The list of evaluators, and the editor that makes a new one or a new version."""

from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import reflex as rx
from reflex.event import EventSpec
from starlette.concurrency import run_in_threadpool

from opengrade_app.access.scopes import Scope, requires
from opengrade_app.db.engine import call
from opengrade_app.errors import Conflict
from opengrade_app.evaluators.kinds import list_kinds
from opengrade_app.evaluators.schemas import (
    EvaluatorCreate,
    EvaluatorListing,
    EvaluatorView,
    KindView,
    PreviewRequest,
)
from opengrade_app.evaluators.service import (
    create_evaluator,
    get_evaluator,
    list_evaluators,
    preview,
)
from opengrade_app.metrics_sets.editing import add_new_evaluator
from state import links
from state.address import Address
from state.config_form import Group, form_of, read_config
from state.content import Reader, Text, brief
from state.diff import Diff, diff_of
from state.frame import FrameState, PageState, read_form
from state.library import kind_title, version_options
from state.parts import Option
from state.trial import (
    ShownSample,
    ShownScore,
    read_sample,
    sample_sources,
    show_sample,
    show_score,
)

SAVE, PREVIEW = "save", "preview"

# JSON is hard to write from nothing, so a new evaluator of these kinds starts from an example.
_STARTERS = {
    "questions": {
        "questions": {
            "answered": {
                "type": "noul",
                "instructions": "Does `final_output` answer `task`?",
                "threshold": 0.5,
            },
            "clarity": {
                "type": "score",
                "instructions": "How clear is `final_output`?",
                "criteria": ["Confusing", "Takes effort to follow", "Clear at once"],
            },
        }
    }
}


@dataclass(frozen=True, kw_only=True)
class EvaluatorRow:
    name: str
    description: str
    href: str
    kind: str
    passes: str
    version: str
    created_at: str


@dataclass(frozen=True, kw_only=True)
class KindLink:
    title: str
    description: str
    href: str


@dataclass(frozen=True, kw_only=True)
class KindGroup:
    title: str
    kinds: list[KindLink]


class EvaluatorsState(PageState, FrameState):
    rows: rx.Field[list[EvaluatorRow]] = rx.field(default_factory=list)

    async def _show(self, address: Address) -> None:
        self.rows = [
            EvaluatorRow(
                name=each.name,
                description=brief(each.config.get("criteria") or _description(each)),
                href=links.evaluator(self.project.href, each.id),
                kind=kind_title(each),
                passes=_passes(each),
                version=f"v{each.version}",
                created_at=each.created_at.isoformat(),
            )
            for each in await call(list_evaluators, self._project_id, EvaluatorListing(latest=True))
        ]


class EvaluatorState(PageState, FrameState):
    """At `new` it offers the kinds, and with `kind` in the URL an empty form."""

    shown_id: rx.Field[str] = rx.field("")
    title: rx.Field[str] = rx.field("")
    lead: rx.Field[str] = rx.field("")
    kind_groups: rx.Field[list[KindGroup]] = rx.field(default_factory=list)
    form_key: rx.Field[str] = rx.field("")
    groups: rx.Field[list[Group]] = rx.field(default_factory=list)
    versions: rx.Field[list[Option]] = rx.field(default_factory=list)
    changes_title: rx.Field[str] = rx.field("")
    changes: rx.Field[Diff] = rx.field(default_factory=Diff)
    sources: rx.Field[list[Option]] = rx.field(default_factory=list)
    sample: rx.Field[ShownSample] = rx.field(default_factory=ShownSample)
    is_grading: rx.Field[bool] = rx.field(False)
    scores: rx.Field[list[ShownScore]] = rx.field(default_factory=list)
    system_prompt: rx.Field[Text] = rx.field(default_factory=Text)

    _kind: str = ""

    @rx.event
    @requires(Scope.WRITE)
    async def act(self, action: str, form: dict[str, Any]) -> AsyncIterator[EventSpec | None]:
        if action == SAVE:
            with self._attempt(SAVE):
                yield rx.redirect(await self._save(form))
            return
        self.is_grading, self.scores, self.problems = True, [], {}
        yield None
        try:
            with self._attempt(PREVIEW):
                await self._preview(form)
        finally:
            self.is_grading = False

    async def _save(self, form: Mapping[str, Any]) -> str:
        new, home = await self._read(form), self.project.href
        if not self.shown_id:
            if await call(list_evaluators, self._project_id, EvaluatorListing(name=new.name)):
                raise Conflict(f"An evaluator named '{new.name}' exists. Choose another name.")
            if set_id := Address.of(self.router).get("set"):
                saved = await call(add_new_evaluator, set_id, new, project_id=self._project_id)
                return links.metrics_set(home, saved.id)
        made = await call(create_evaluator, self._project_id, new)
        if str(made.id) in (version.value for version in self.versions):
            raise Conflict(f"Version {made.version} has these very options, so none was added.")
        return links.evaluator(home, made.id)

    async def _preview(self, form: Mapping[str, Any]) -> None:
        new = await self._read({**form, "name": form.get("name", "").strip() or self._kind})
        sample = await read_sample(self._project_id, self.sample, form)
        request = PreviewRequest(config=new.config, sample=sample)
        tried = await run_in_threadpool(preview, self._project_id, request)
        reader = Reader(Address.of(self.router))
        self.scores = [
            show_score(reader, score, new.name if score.metric == self._kind else score.metric)
            for score in tried.scores
        ]
        self.system_prompt = reader.text(tried.system_prompt)

    async def _read(self, form: Mapping[str, Any]) -> EvaluatorCreate:
        name, before = form.get("name", ""), {}
        if self.shown_id:
            shown = await call(get_evaluator, self.shown_id, project_id=self._project_id)
            name, before = shown.name, shown.config
        config = read_config(_kinds()[self._kind].config_schema, form, before)
        return read_form(EvaluatorCreate, {"name": name, "config": {"kind": self._kind, **config}})

    async def _show(self, address: Address) -> None:
        self.scores, self.system_prompt, self.changes_title = [], Text(), ""
        if address.segments["evaluator_id"] == "new":
            self.shown_id, self.versions, self._kind = "", [], address.get("kind")
            self.title, config = "New evaluator", _STARTERS.get(self._kind, {})
        else:
            config = await self._show_version(address.segments["evaluator_id"])
        kind = _kinds().get(self._kind)
        self.form_key = f"{self.shown_id} {self._kind}"
        self.groups = form_of(kind.config_schema, config) if kind else []
        self.kind_groups = [] if kind or self.shown_id else _kind_groups(address)
        if kind:
            self.lead = f"{kind.title}. {kind.description}"
            self.sources = await sample_sources(self._project_id)
            self.sample = await show_sample(self._project_id, address)
        elif self.shown_id:
            self.lead = "Your own code computes this metric and sends its scores, so edit it there."
        else:
            self.lead = "Checks run in code and are free. Model judges ask the model in Settings."

    async def _show_version(self, evaluator_id: str) -> dict[str, Any]:
        shown = await call(get_evaluator, evaluator_id, project_id=self._project_id)
        family = await call(list_evaluators, self._project_id, EvaluatorListing(name=shown.name))
        self.shown_id, self.title, self._kind = str(shown.id), shown.name, shown.config["kind"]
        self.versions = version_options(family)
        if earlier := next((each for each in family if each.version < shown.version), None):
            self.changes_title = f"Changes from v{earlier.version}"
            self.changes = await run_in_threadpool(diff_of, earlier.config, shown.config)
        return shown.config


def _kinds() -> dict[str, KindView]:
    return {kind.kind: kind for kind in list_kinds()}


def _description(evaluator: EvaluatorView) -> str:
    kind = _kinds().get(evaluator.config["kind"])
    return kind.description if kind else ""


def _passes(evaluator: EvaluatorView) -> str:
    first = evaluator.metrics[0]
    sign = "≥" if first.direction == "higher" else "≤"
    return "–" if first.threshold is None else f"{sign} {first.threshold:g}"


def _kind_groups(address: Address) -> list[KindGroup]:
    return [
        KindGroup(
            title=title,
            kinds=[
                KindLink(
                    title=kind.title,
                    description=kind.description,
                    href=address.changed({"kind": kind.kind}),
                )
                for kind in kinds
            ],
        )
        for title, kinds in groupby(list_kinds(), key=lambda kind: kind.group)
    ]
