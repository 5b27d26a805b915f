"""Alert rules, their state and their history. A webhook's URL only ever passes through."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import reflex as rx

from opengrade_app.access.scopes import Scope, requires
from opengrade_app.alerts import events, rules
from opengrade_app.alerts.evaluation import evaluate_project
from opengrade_app.alerts.schemas import (
    AlertMetric,
    EventListing,
    EventView,
    RuleChange,
    RuleView,
    State,
)
from opengrade_app.alerts.wording import amount
from opengrade_app.db.engine import call
from state import figures, links
from state.address import Address
from state.alert_form import form_of, read_rule
from state.frame import FrameState, PageState
from state.parts import Badge, Option, Paging

NEW_RULE = "new-rule"
_PAGE_SIZE = 25
_STATES = {
    State.FIRING: Badge(label="Firing", tone="bad"),
    State.OK: Badge(label="OK", tone="good"),
    State.NO_DATA: Badge(label="Too little data"),
}
_EVENTS = {
    "firing": Badge(label="Fired", tone="bad"),
    "resolved": Badge(label="Resolved", tone="good"),
    "test": Badge(label="Test"),
}
_DELIVERIES = {
    "pending": Badge(label="Sending", tone="busy"),
    "sent": Badge(label="Sent", tone="good"),
    "failed": Badge(label="Not delivered", tone="warning"),
    "skipped": Badge(label="No webhook"),
}


@dataclass(frozen=True, kw_only=True)
class Reading:
    value: str
    note: str = ""
    href: str = ""


@dataclass(frozen=True, kw_only=True)
class RuleRow:
    id: str
    name: str
    description: str
    state: Badge
    firing_since: str
    reading: Reading
    destination: str
    form: dict[str, str]


@dataclass(frozen=True, kw_only=True)
class EventRow:
    at: str
    rule: str
    message: str
    href: str
    kind: Badge
    delivery: Badge
    delivery_note: str


class AlertsState(PageState, FrameState):
    sentence: rx.Field[str] = rx.field("")
    rows: rx.Field[list[RuleRow]] = rx.field(default_factory=list)
    history: rx.Field[list[EventRow]] = rx.field(default_factory=list)
    history_of: rx.Field[str] = rx.field("")
    rule_options: rx.Field[list[Option]] = rx.field(default_factory=list)
    paging: rx.Field[Paging] = rx.field(default_factory=Paging)

    @rx.event
    @requires(Scope.ADMIN)
    async def save(self, form: dict[str, Any]) -> None:
        """An edited rule's dialog is named by its id."""
        rule_id = str(form.get("id") or "")
        with self._attempt(rule_id or NEW_RULE):
            typed = read_rule(form)
            if rule_id:
                keeps_webhook = not (typed.webhook_url or form.get("remove_webhook"))
                given = typed.model_dump(exclude={"webhook_url"} if keeps_webhook else None)
                change = RuleChange.model_validate(given)
                await call(rules.update_rule, rule_id, change, project_id=self._project_id)
            else:
                await call(rules.create_rule, self._project_id, typed)
            await self._show(Address.of(self.router))

    @rx.event
    @requires(Scope.WRITE)
    async def check_now(self) -> None:
        with self._attempt():
            await call(evaluate_project, self._project_id)
            await self._show(Address.of(self.router))

    @rx.event
    @requires(Scope.ADMIN)
    async def test(self, rule_id: str) -> None:
        """The delivery shows in the history once the worker has tried it."""
        with self._attempt():
            await call(events.record_test, rule_id, self._project_id)
            await self._show(Address.of(self.router))

    @rx.event
    @requires(Scope.ADMIN)
    async def delete(self, rule_id: str) -> None:
        with self._attempt():
            await call(rules.delete_rule, rule_id, project_id=self._project_id)
            await self._show(Address.of(self.router))

    async def _show(self, address: Address) -> None:
        home = self.project.href
        found = {rule.id: rule for rule in await call(rules.list_rules, self._project_id)}
        firing_first = sorted(found.values(), key=lambda rule: rule.state != State.FIRING)
        self.rows = [_rule_row(home, rule) for rule in firing_first]
        self.sentence = _sentence(firing_first)
        options = [Option(label=rule.name, value=str(rule.id)) for rule in found.values()]
        self.rule_options = [Option(label="All"), *options]
        self.history_of = address.choice("rule", *(each.value for each in self.rule_options))
        page = address.page_number
        listing = EventListing(
            rule_id=uuid.UUID(self.history_of) if self.history_of else None,
            limit=_PAGE_SIZE + 1,
            offset=(page - 1) * _PAGE_SIZE,
        )
        past = await call(events.list_events, self._project_id, listing)
        self.history = [
            _event_row(home, found[event.rule_id], event)
            for event in past[:_PAGE_SIZE]
            if event.rule_id in found
        ]
        self.paging = Paging(
            back=address.changed({"page": page - 1}) if page > 1 else "",
            forward=address.changed({"page": page + 1}) if past[_PAGE_SIZE:] else "",
        )


def _sentence(found: Sequence[RuleView]) -> str:
    on = [rule for rule in found if rule.enabled]
    if not on:
        return "No rule is watching production."
    if firing := [rule.name for rule in on if rule.state == State.FIRING]:
        more = f" and {len(firing) - 3} more" if firing[3:] else ""
        return f"Firing now: {', '.join(firing[:3])}{more}."
    blind = sum(rule.state == State.NO_DATA for rule in on)
    unsure = f", {blind} of them with too little data to tell" if blind else ""
    return f"Nothing is firing. {figures.counted(len(on), 'rule')} on{unsure}."


def _rule_row(home: str, rule: RuleView) -> RuleRow:
    state = _STATES[rule.state] if rule.last_evaluated_at else Badge(label="Not checked yet")
    return RuleRow(
        id=str(rule.id),
        name=rule.name,
        description=rule.description,
        state=state if rule.enabled else Badge(label="Off"),
        firing_since=rule.firing_since.isoformat() if rule.firing_since else "",
        reading=_reading(home, rule),
        destination=rule.webhook_host or ("The server's webhook" if rule.notifies else "Nobody"),
        form=form_of(rule),
    )


def _event_row(home: str, rule: RuleView, event: EventView) -> EventRow:
    # The rule may watch something else by now, so the figures are those of the message.
    retry = "It will be tried again." if event.next_attempt_at else None
    return EventRow(
        at=event.created_at.isoformat(),
        rule=event.rule_name,
        message=event.message.rpartition(". Rule: ")[2],
        href=_traces(home, rule, event.created_at),
        kind=_EVENTS[event.event],
        delivery=_DELIVERIES[event.delivery_status],
        delivery_note=" ".join(filter(None, [event.delivery_error, retry])),
    )


def _reading(home: str, rule: RuleView) -> Reading:
    if not rule.last_evaluated_at:
        return Reading(value=figures.UNKNOWN)
    observed, baseline = rule.last_observed, rule.last_baseline
    before = "" if baseline is None else f"was {amount(rule.metric, baseline)}, "
    return Reading(
        value=figures.UNKNOWN if observed is None else amount(rule.metric, observed),
        note=f"{before}n = {rule.last_samples or 0:,}",
        href=_traces(home, rule, rule.last_evaluated_at),
    )


def _traces(home: str, rule: RuleView, until: datetime) -> str:
    """The window that the rule looked at, with the traces that count against it."""
    culprits: dict[AlertMetric, dict[str, object]] = {
        AlertMetric.ERROR_RATE: {"status": "error"},
        AlertMetric.NEEDS_REVIEW: {"needs_review": 1},
        AlertMetric.SCORE_FAIL_RATE: {
            "failed_score": rule.score_name,
            "score_source": rule.score_source,
        },
    }
    return links.production(
        home,
        since=(until - timedelta(minutes=rule.window_minutes)).isoformat(),
        until=until.isoformat(),
        environment=rule.environment,
        version=rule.version,
        **culprits.get(rule.metric, {}),
    )
