"""Checks every page event against its declared scope, and tells pages what to hide."""

from typing import Any

import reflex as rx
from reflex.state import BaseState, StateUpdate
from reflex_base.event import Event
from reflex_base.registry import RegistrationContext

from opengrade_app import jsontext
from opengrade_app.access.identify import identify
from opengrade_app.access.principal import Principal, auth_required
from opengrade_app.access.scopes import Scope, required_scope
from opengrade_app.errors import OpenGradeError

# What Reflex needs to show a page. Its `setvar`, which sets any field, is left out on purpose.
_PAGE_PLUMBING = {
    "hydrate",
    "hydrate_and_load",
    "set_is_hydrated",
    "on_load_internal",
    "update_vars_internal",
    "handle_frontend_exception",
}


class AccessState(rx.State):
    """For hiding controls and naming the user. `ScopeGuard` refuses whatever is shown."""

    auth_required: rx.Field[bool] = rx.field(False)
    key_name: rx.Field[str] = rx.field("")
    scope: rx.Field[str] = rx.field("")
    can_review: rx.Field[bool] = rx.field(False)
    can_write: rx.Field[bool] = rx.field(False)
    can_admin: rx.Field[bool] = rx.field(False)
    refusal: rx.Field[str] = rx.field("")
    _owner: str = ""


def event_scope(name: str) -> Scope | None:
    registered = RegistrationContext.get().event_handlers.get(name)
    if registered is None:
        return None
    handler = registered.handler.fn
    if handler.__module__.startswith("reflex") and handler.__name__ in _PAGE_PLUMBING:
        return Scope.READ
    return required_scope(handler)


class ScopeGuard(rx.Middleware):
    async def preprocess(self, app: Any, state: BaseState, event: Event) -> StateUpdate | None:
        # Not `event.router_data`: a chained event has none.
        headers = state.router.headers.raw_headers
        access = await state.get_state(AccessState)
        try:
            caller = await identify(
                authorization=headers.get("authorization"),
                cookies=headers.get("cookie", ""),
                address=state.router.session.client_ip,
            )
            await _adopt(state, access, caller)
            caller.require(event_scope(event.name))
        except OpenGradeError as error:
            access.refusal = str(error)
            return StateUpdate(delta=access.get_delta())
        if access.refusal:
            access.refusal = ""
        event.payload.update(jsontext.storable_value(event.payload))
        return None


async def _adopt(state: BaseState, access: AccessState, caller: Principal) -> None:
    """State belongs to a tab, not a user, so it must not pass to whoever logs in there next."""
    owner = f"{caller.scope} {caller.key_id}"
    if access._owner == owner:
        return
    if access._owner:
        for substate in rx.State.get_substates():
            if not substate.__module__.startswith("reflex"):
                (await state.get_state(substate)).reset()
    access._owner = owner
    access.auth_required = auth_required()
    access.key_name = caller.key_name or ""
    access.scope = caller.scope
    access.can_review = caller.scope.covers(Scope.REVIEW)
    access.can_write = caller.scope.covers(Scope.WRITE)
    access.can_admin = caller.scope.covers(Scope.ADMIN)
