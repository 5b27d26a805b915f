"""Settings: one project's prices and masking. The URL's `project` says which."""

from dataclasses import dataclass, replace
from typing import Any

import reflex as rx
from starlette.concurrency import run_in_threadpool

from opengrade_app.access.scopes import Scope, requires
from opengrade_app.db.engine import call
from opengrade_app.masking import service as masking
from opengrade_app.masking.schemas import MaskingChoice, MaskingTrial, MaskingView
from opengrade_app.price_overrides import service as prices
from opengrade_app.price_overrides.schemas import Price, PriceView
from state import links
from state.access import AccessState
from state.address import Address
from state.frame import FrameState, PageState, read_form
from state.parts import Option

PRICE, MASKING = "price", "masking"
KINDS = {"emails": "Email addresses", "phones": "Phone numbers", "cards": "Card numbers"}


@dataclass(frozen=True, kw_only=True)
class PriceRow:
    """The rates are as they would be typed."""

    id: str = ""
    model: str = ""
    input: str = ""
    output: str = ""
    cache_read: str = ""
    cache_write: str = ""


class PricesState(PageState, FrameState):
    slug: rx.Field[str] = rx.field("")
    project_options: rx.Field[list[Option]] = rx.field(default_factory=list)
    rows: rx.Field[list[PriceRow]] = rx.field(default_factory=list)
    unpriced: rx.Field[list[str]] = rx.field(default_factory=list)
    edited: rx.Field[PriceRow] = rx.field(default_factory=PriceRow)
    masked: rx.Field[dict[str, bool]] = rx.field(default_factory=dict)
    patterns: rx.Field[str] = rx.field("")
    is_masking: rx.Field[bool] = rx.field(False)
    is_saved: rx.Field[bool] = rx.field(False)
    preview: rx.Field[str] = rx.field("")

    @rx.event
    @requires(Scope.ADMIN)
    def edit(self, model: str) -> None:
        self.edited = next((row for row in self.rows if row.model == model), PriceRow(model=model))
        self.open_dialog, self.problems = PRICE, {}

    @rx.event
    @requires(Scope.ADMIN)
    async def set_price(self, form: dict[str, Any]) -> None:
        with self._attempt(PRICE):
            await call(prices.set_price, self._project_id, read_form(Price, form))
            await self._list_prices()

    @rx.event
    @requires(Scope.ADMIN)
    async def remove_price(self, price_id: str) -> None:
        with self._attempt():
            await call(prices.remove_price, self._project_id, price_id)
            await self._list_prices()

    @rx.event
    @requires(Scope.ADMIN)
    async def save_masking(self, form: dict[str, Any]) -> None:
        self.is_saved = False
        with self._attempt(MASKING):
            lines = str(form.get("patterns", "")).splitlines()
            chosen = {kind: bool(form.get(kind)) for kind in KINDS}
            patterns = [line.strip() for line in lines if line.strip()]
            choice = read_form(MaskingChoice, {**chosen, "patterns": patterns})
            self._adopt(await call(masking.set_masking, self._project_id, choice))
            self.is_saved = True

    @rx.event
    @requires(Scope.ADMIN)
    async def try_masking(self, form: dict[str, Any]) -> None:
        with self._attempt():
            saved = await call(masking.get_masking, self._project_id)
            trial = read_form(MaskingTrial, {**saved.model_dump(), "text": form.get("text") or " "})
            self.preview = (await run_in_threadpool(masking.try_masking, trial)).text.strip()

    async def _enter_project(self, address: Address) -> None:
        await super()._enter_project(address)
        self.slug = address.get("project") or links.slug_of(self.project.href)
        if self.slug:
            await super()._enter_project(replace(address, segments={"slug": self.slug}))

    async def _show(self, address: Address) -> None:
        self.project_options = [
            Option(label=project.name, value=links.slug_of(project.href))
            for project in self.projects
        ]
        if self.slug and (await self.get_state(AccessState)).can_admin:
            await self._list_prices()
            self._adopt(await call(masking.get_masking, self._project_id))
            self.is_saved = False

    async def _list_prices(self) -> None:
        listed = await call(prices.list_prices, self._project_id)
        self.rows, self.unpriced = list(map(_row, listed.overrides)), listed.unpriced_models

    def _adopt(self, view: MaskingView) -> None:
        self.masked = {kind: getattr(view, kind) for kind in KINDS}
        self.patterns, self.preview = "\n".join(view.patterns), ""
        self.is_masking = any(self.masked.values()) or bool(view.patterns)


def _row(price: PriceView) -> PriceRow:
    rates = price.model_dump(exclude={"id", "model"}, exclude_none=True)
    typed = {name: _with_cents(rate) for name, rate in rates.items()}
    return PriceRow(id=str(price.id), model=price.model, **typed)


def _with_cents(rate: float) -> str:
    dollars, _, fraction = f"{rate:.10f}".partition(".")
    return f"{dollars}.{fraction.rstrip('0'):0<2}"
