"""The frame of a Production tab that a stretch of time, an environment and a version drive."""

from typing import Any

import reflex as rx

from pages.components.forms import button, form_dialog, select_filter, text_field
from pages.components.layout import page_header, segments
from pages.components.marks import icon
from pages.components.production_tabs import production_tabs
from pages.components.traffic import how_to_connect
from pages.components.widgets import Words, local_time
from state.frame import FrameState
from state.production_tabs import CUSTOM_RANGE, ProductionTabsState


def filtered_tab(
    current: str, *body: Any, lead: Words, reload: Any, by_version: bool = True
) -> rx.Component:
    """Until the project has a trace it shows how to send one, and sends `reload` to look."""
    shared = ProductionTabsState
    pickers = [_picker("Environment", shared.environments)]
    if by_version:
        pickers.append(_picker("Version", shared.versions))
    time_filter = rx.fragment(segments(shared.ranges, label="Time range"), _custom_range())
    head = rx.el.div(
        rx.el.p(lead, class_name="lead"),
        rx.el.div(*pickers, class_name="actions"),
        class_name="production-lead",
    )
    return rx.fragment(
        page_header("Production", actions=[rx.cond(~shared.connect_code, time_filter)]),
        production_tabs(current),
        rx.cond(
            shared.connect_code,
            how_to_connect(shared.connect_code, reload),
            rx.fragment(head, *body),
        ),
    )


def _picker(label: str, picker: Any) -> rx.Component:
    return rx.cond(
        picker.options, select_filter(label, label.lower(), picker.options, picker.current)
    )


def _custom_range() -> rx.Component:
    shared = ProductionTabsState
    bounds = rx.el.span(
        rx.el.span("Custom range: ", class_name="visually-hidden"),
        rx.foreach(shared.exact_bounds, lambda bound: local_time(bound)),
        class_name="bounds",
    )
    moment = {"type": "datetime-local"}
    return form_dialog(
        CUSTOM_RANGE,
        text_field("From", "since", required=True, default_value=shared.typed_since, **moment),
        text_field(
            "To",
            "until",
            default_value=shared.typed_until,
            hint="Leave it empty to follow new traces.",
            **moment,
        ),
        trigger=button(icon("calendar"), rx.cond(shared.exact_bounds, bounds, "Custom")),
        title="Custom range",
        description=f"In your time zone, {FrameState.zone}.",
        action="Apply",
        on_submit=shared.choose_range,
    )
