"""The frame that the tabs of Settings share."""

from collections.abc import Sequence
from typing import Any

import reflex as rx

from pages.components.layout import empty_state, page_header, tabs
from pages.components.widgets import Words
from state.access import AccessState
from state.parts import Choice

TABS = {
    "API keys": "/settings",
    "Models": "/settings/models",
    "Prices and masking": "/settings/prices",
}


def settings_tab(
    current: str, *body: Any, lead: Words, actions: Sequence[rx.Component] = ()
) -> rx.Component:
    choices = [
        Choice(label=label, href=href, is_current=label == current) for label, href in TABS.items()
    ]
    return rx.cond(
        AccessState.can_admin,
        rx.fragment(
            page_header("Settings", lead=lead, actions=actions),
            tabs(choices, label="Settings"),
            *body,
        ),
        empty_state(
            "lock",
            "Settings are for admins",
            f"Your key has the {AccessState.scope} scope. Log in with an admin key to open them.",
            heading=rx.el.h1,
        ),
    )
