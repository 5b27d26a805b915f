"""Making an experiment a baseline, on any page that shows one."""

import uuid
from dataclasses import dataclass
from typing import Any

import reflex as rx

from opengrade_app.access.scopes import Scope, requires
from opengrade_app.db.engine import call
from opengrade_app.errors import Conflict
from opengrade_app.experiments.aliases import PROMOTABLE, list_aliases, move_alias, recent_moves
from opengrade_app.experiments.schemas import AliasMove, ExperimentView
from opengrade_app.jsontext import storable
from state import links
from state.address import Address
from state.frame import PageState, read_form
from state.parts import Badge
from state.verdicts import title_of

PROMOTE = "promote"


@dataclass(frozen=True, kw_only=True)
class Promotion:
    experiment_id: str = ""
    name: str = ""
    is_possible: bool = False
    usual_alias: str = ""
    hint: str = ""
    caution: str = ""


@dataclass(frozen=True, kw_only=True)
class Move:
    alias: Badge
    experiment: str
    href: str
    note: str
    created_at: str


class PromotingState(PageState, mixin=True):
    promotion: rx.Field[Promotion] = rx.field(default_factory=Promotion)
    needs_force: rx.Field[bool] = rx.field(False)

    @rx.event
    @requires(Scope.WRITE)
    async def promote(self, form: dict[str, Any]) -> None:
        with self._attempt(PROMOTE):
            values = {"note": form.get("note", ""), "force": bool(form.get("force"))}
            move = read_form(AliasMove, values | {"experiment_id": self.promotion.experiment_id})
            try:
                await call(move_alias, self._project_id, storable(str(form.get("alias", ""))), move)
            except Conflict:
                self.needs_force = True
                raise
            await self._show(Address.of(self.router))

    async def _offer_promotion(
        self, experiment: ExperimentView, caution: str = ""
    ) -> dict[uuid.UUID, list[Badge]]:
        """Gives the aliases of each experiment that has any."""
        aliases = await call(list_aliases, self._project_id)
        badges: dict[uuid.UUID, list[Badge]] = {}
        for alias in aliases:
            badges.setdefault(alias.experiment_id, []).append(Badge(label=alias.name))
        names = [alias.name for alias in aliases]
        self.needs_force = False
        self.promotion = Promotion(
            experiment_id=str(experiment.id),
            name=title_of(experiment),
            is_possible=experiment.status in PROMOTABLE,
            usual_alias=names[0] if names and "main" not in names else "main",
            hint=" ".join(
                f"{each.name} points at {title_of(each.experiment)}." for each in aliases
            ),
            caution=caution,
        )
        return badges


async def read_moves(project_id: uuid.UUID, home: str) -> list[Move]:
    return [
        Move(
            alias=Badge(label=move.alias),
            experiment=title_of(move.experiment) if move.experiment else "A deleted experiment",
            href=links.experiment(home, move.experiment_id) if move.experiment else "",
            note=move.note or "",
            created_at=move.created_at.isoformat(),
        )
        for move in await call(recent_moves, project_id)
    ]
