"""What the frame shows of the key that is logged in."""

import reflex as rx

from pages.components.marks import icon
from state.access import AccessState


def log_out() -> rx.Component:
    return rx.cond(
        AccessState.auth_required,
        rx.el.button(
            icon("log-out"),
            rx.el.span("Log out ", AccessState.key_name, class_name="truncate"),
            type="button",
            title=f"{AccessState.key_name} has the {AccessState.scope} scope",
            on_click=rx.call_function(rx.Var("window.logOut")),
            class_name="nav-entry",
        ),
    )


def refusal() -> rx.Component:
    return rx.cond(
        AccessState.refusal,
        rx.el.p(
            icon("lock"), AccessState.refusal, role="alert", class_name="notice", data_tone="bad"
        ),
    )
