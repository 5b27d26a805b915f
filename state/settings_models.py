"""Settings: the model that judges use. The key goes in, and never comes back out."""

from typing import Any

import reflex as rx
from starlette.concurrency import run_in_threadpool

from opengrade_app.access.scopes import Scope, requires
from opengrade_app.db.engine import call
from opengrade_app.llm import settings
from opengrade_app.llm.connection import NO_MODEL
from opengrade_app.llm.options import Options, Overlay, SettingsView
from opengrade_app.llm.probe import probe
from state import figures
from state.access import AccessState
from state.address import Address
from state.frame import FrameState, PageState, read_form
from state.parts import Badge

FORM = "model-settings"
PROVIDERS = {"openai": "OpenAI-compatible", "anthropic": "Anthropic", "typesafe": "System One"}


class ModelsState(PageState, FrameState):
    summary: rx.Field[str] = rx.field("")
    # What is saved for each field, and what holds if it is left empty.
    saved: rx.Field[dict[str, str]] = rx.field(default_factory=dict)
    fallbacks: rx.Field[dict[str, str]] = rx.field(default_factory=dict)
    spent: rx.Field[dict[str, str]] = rx.field(default_factory=dict)
    key_note: rx.Field[str] = rx.field("")
    has_saved_key: rx.Field[bool] = rx.field(False)
    can_test: rx.Field[bool] = rx.field(False)
    # The last save or test. A new revision redraws the form, which empties the key's field.
    outcome: rx.Field[Badge] = rx.field(default_factory=Badge)
    revision: rx.Field[int] = rx.field(0)

    @rx.event
    @requires(Scope.ADMIN)
    async def save(self, form: dict[str, Any]) -> Any:
        self.outcome = Badge()
        with self._attempt(FORM):
            given = read_form(Overlay, form).model_dump(exclude_unset=True)
            # An empty field is cleared, except the key's, which is always empty.
            change = Overlay.model_validate(dict.fromkeys(Options.model_fields) | given)
            before = _connection_of(await call(settings.get_settings))
            after = await call(settings.update_settings, change)
            self._adopt(after, "Saved.")
            if self.can_test and (change.api_key or _connection_of(after) != before):
                return ModelsState.test
        return None

    @rx.event
    @requires(Scope.ADMIN)
    async def remove_key(self) -> None:
        with self._attempt(FORM):
            change = Overlay(api_key=None)
            self._adopt(await call(settings.update_settings, change), "The saved key is removed.")

    @rx.event
    @requires(Scope.ADMIN)
    async def clear(self) -> None:
        with self._attempt(FORM):
            self._adopt(await call(settings.reset_settings), "The saved settings are cleared.")

    @rx.event(background=True)
    @requires(Scope.ADMIN)
    async def test(self) -> None:
        async with self:
            self.outcome, revision = Badge(label="Asking the model…", tone="busy"), self.revision
        outcome = Badge()
        try:
            result = await run_in_threadpool(probe)
            outcome = Badge(label=result.message, tone="good" if result.ok else "bad")
        finally:
            async with self:
                # Settings saved in the meantime are not the ones that were tested.
                if self.revision == revision:
                    self.outcome = outcome

    async def _show(self, address: Address) -> None:
        if (await self.get_state(AccessState)).can_admin:
            self._adopt(await call(settings.get_settings), "")

    def _adopt(self, view: SettingsView, done: str) -> None:
        shown = {field: _plain(getattr(view, field)) for field in Options.model_fields}
        is_saved = {field: source == "db" for field, source in view.sources.items()}
        self.saved = {field: text if is_saved[field] else "" for field, text in shown.items()}
        self.fallbacks = {field: "" if is_saved[field] else text for field, text in shown.items()}
        for field in ("requests_per_minute", "tokens_per_minute"):
            self.fallbacks[field] = self.fallbacks[field] or "No limit"
        self.fallbacks["api_base"] = self.fallbacks["api_base"] or "The provider's own"
        for side in ("input", "output"):
            listed = _plain(getattr(view.price, side)) if view.price else "Unpriced"
            self.fallbacks[f"{side}_price"] = listed if view.model else ""
        self.spent = {
            "usd": f"{figures.dollars(view.spent_today_usd)} spent today",
            "tokens": f"{figures.count(view.spent_today_tokens)} used today",
        }
        self.summary, self.key_note = _summary(view), _key_note(view)
        self.has_saved_key, self.can_test = is_saved["api_key"], view.problem is None
        self.outcome, self.revision = Badge(label=done), self.revision + 1


def _connection_of(view: SettingsView) -> tuple[object, ...]:
    return view.provider, view.model, view.api_base


def _plain(value: object) -> str:
    return "" if value is None else f"{value:.12g}" if isinstance(value, float) else str(value)


def _summary(view: SettingsView) -> str:
    if view.problem is None:
        return f"Judges ask {view.model}, at {view.api_base or 'its provider’s own address'}."
    if view.problem == NO_MODEL:
        return "No model is set, so model judges are skipped. Code checks need none."
    return f"Model judges are skipped. {view.problem}"


def _key_note(view: SettingsView) -> str:
    if view.api_key_withheld:
        return "The key that is set cannot be used at this address. Enter one if it needs one."
    if not view.api_key_set:
        return "Never shown again. A local server may need none."
    origin = "A key is saved" if view.sources["api_key"] == "db" else "LLM_API_KEY is set"
    return f"{origin}. It is sent to this address only."
