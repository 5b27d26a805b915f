from typing import Any

import reflex as rx

from opengrade_app import limits
from pages.components.forms import button, confirm_dialog, form_dialog, select_filter, text_field
from pages.components.frame import page
from pages.components.layout import empty_state, problem, section
from pages.components.marks import icon
from pages.components.settings import settings_tab
from pages.components.tables import Column, table
from state.settings_prices import KINDS, MASKING, PRICE, PriceRow, PricesState

_RATES = {
    "input": "Input",
    "output": "Output",
    "cache_read": "Cached input",
    "cache_write": "Cache write",
}


@page("/settings/prices", title="Prices and masking", section="Settings", state=PricesState)
def settings_prices() -> rx.Component:
    chooser = select_filter("Project", "project", PricesState.project_options, PricesState.slug)
    return settings_tab(
        "Prices and masking",
        rx.cond(
            PricesState.slug,
            rx.el.div(_prices(), _masking(), key=PricesState.slug, class_name="project-settings"),
            empty_state(
                "folder", "No projects yet", "Prices and masking are set for each project."
            ),
        ),
        lead="A change holds for what the project is sent from then on. "
        "Stored traces stay as they are.",
        actions=[rx.cond(PricesState.slug, chooser)],
    )


def _prices() -> rx.Component:
    columns = [
        Column("Model", lambda row: rx.el.code(row.model)),
        *(_rate_column(name, title) for name, title in _RATES.items()),
        Column("Actions", _actions, width="150px", is_numeric=True, is_title_hidden=True),
    ]
    return section(
        "Prices",
        rx.el.p(
            "A call costs what its span says, else your price here, else the published one. "
            "Prices are in US dollars a million tokens.",
            class_name="advice",
        ),
        rx.cond(
            PricesState.rows,
            table(PricesState.rows, columns, label="Prices"),
            rx.el.p("This project has no prices of its own.", class_name="notice"),
        ),
        rx.cond(PricesState.unpriced, _unpriced()),
        actions=[_price_dialog()],
    )


def _rate_column(name: str, title: str) -> Column:
    def draw(row: PriceRow) -> Any:
        rate = getattr(row, name)
        return rx.cond(rate, f"${rate}", rx.el.span("As input", class_name="advice"))

    return Column(title, draw, width="120px", is_numeric=True)


def _actions(row: PriceRow) -> rx.Component:
    return rx.fragment(
        button(
            "Edit",
            look="quiet",
            aria_label=f"Edit {row.model}",
            on_click=PricesState.edit(row.model),
        ),
        confirm_dialog(
            trigger=button("Remove", look="quiet", aria_label=f"Remove {row.model}"),
            title=f"Remove the price of {row.model}?",
            consequence="New calls take the published price, or are unpriced if there is none.",
            action="Remove price",
            on_confirm=PricesState.remove_price(row.id),
        ),
    )


def _unpriced() -> rx.Component:
    def offer(model: Any) -> rx.Component:
        name = rx.el.code(model, class_name="truncate")
        return button(
            icon("plus"), name, aria_label=f"Price {model}", on_click=PricesState.edit(model)
        )

    return rx.el.div(
        rx.el.span("Lately called with no price:"),
        rx.foreach(PricesState.unpriced, offer),
        class_name="actions unpriced",
    )


def _price_dialog() -> rx.Component:
    def rate(name: str, **props: Any) -> rx.Component:
        typed = getattr(PricesState.edited, name)
        return text_field(_RATES[name], name, default_value=typed, input_mode="decimal", **props)

    return form_dialog(
        PRICE,
        text_field(
            "Model",
            "model",
            default_value=PricesState.edited.model,
            required=True,
            max_length=limits.NAME_CHARACTERS,
            hint="It covers the model's dated versions too. End it with * to cover a family.",
        ),
        rx.el.div(
            rate("input", required=True),
            rate("output", required=True),
            rate("cache_read", placeholder="As input"),
            rate("cache_write", placeholder="As input"),
            class_name="rates",
        ),
        trigger=button(icon("plus"), "Set a price", on_click=PricesState.edit("")),
        title="Set a price",
        description="In US dollars a million tokens.",
        action="Save price",
        on_submit=PricesState.set_price,
    )


def _masking() -> rx.Component:
    boxes = (
        rx.el.label(
            rx.el.input(type="checkbox", name=kind, default_checked=PricesState.masked[kind]), label
        )
        for kind, label in KINDS.items()
    )
    choices = rx.el.form(
        rx.el.div(*boxes, role="group", aria_label="What to mask", class_name="kinds"),
        _text_area(
            "Your own patterns, one a line, in RE2 syntax",
            "patterns",
            default_value=PricesState.patterns,
            placeholder=r"ACC-\d{6}",
        ),
        problem(MASKING),
        rx.el.div(
            button("Save masking", look="primary", type="submit"),
            rx.el.span(rx.cond(PricesState.is_saved, "Saved.", ""), role="status"),
            class_name="actions",
        ),
        on_submit=PricesState.save_masking,
    )
    return section(
        "Masking",
        rx.el.p(
            "What you choose is replaced before it is stored, in spans, log records and scores. "
            "It cannot be recovered.",
            class_name="advice",
        ),
        rx.el.div(choices, rx.cond(PricesState.is_masking, _trial()), class_name="masking"),
    )


def _trial() -> rx.Component:
    return rx.el.form(
        _text_area(
            "Try the saved masking on a text",
            "text",
            placeholder="Write to ada@example.com",
            max_length=limits.MASKING_PREVIEW_CHARACTERS,
        ),
        rx.el.div(button("Try", type="submit"), class_name="actions"),
        rx.el.output(PricesState.preview, aria_label="As it would be stored"),
        on_submit=PricesState.try_masking,
        class_name="trial",
    )


def _text_area(label: str, name: str, **props: Any) -> rx.Component:
    box = rx.el.textarea(name=name, rows=4, spell_check=False, class_name="input", **props)
    return rx.el.label(rx.el.span(label), box, class_name="field")
