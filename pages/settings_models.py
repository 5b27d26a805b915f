from typing import Any

import reflex as rx

from pages.components.forms import button, confirm_dialog, text_field
from pages.components.frame import page
from pages.components.layout import problem
from pages.components.marks import icon
from pages.components.settings import settings_tab
from state.settings_models import FORM, PROVIDERS, ModelsState


@page("/settings/models", title="Models", section="Settings", state=ModelsState)
def settings_models() -> rx.Component:
    form = rx.el.form(
        _connection(),
        _limits(),
        _spending(),
        _footer(),
        on_submit=ModelsState.save,
        class_name="model-settings",
    )
    return settings_tab(
        "Models", rx.el.div(form, key=ModelsState.revision), lead=ModelsState.summary
    )


def _connection() -> rx.Component:
    providers = (rx.el.option(label, value=name) for name, label in PROVIDERS.items())
    return _group(
        "Connection",
        "Azure, gateways, Ollama, vLLM and llama.cpp are all OpenAI-compatible. An empty field "
        "takes its value from the server's environment, or the default.",
        rx.el.label(
            rx.el.span("Provider"),
            rx.el.select(
                rx.el.option("Automatic", value=""),
                *providers,
                name="provider",
                custom_attrs={"defaultValue": ModelsState.saved["provider"]},
                class_name="input",
            ),
            class_name="field",
        ),
        _field("Model", "model"),
        _field("Base URL", "api_base", hint="For Ollama, http://localhost:11434/v1"),
        text_field(
            "API key",
            "api_key",
            type="password",
            hint=ModelsState.key_note,
            # Or a browser would fill in the key that the user logs in with.
            custom_attrs={"autoComplete": "new-password"},
        ),
    )


def _limits() -> rx.Component:
    return _group(
        "Limits",
        "The rates hold across every server and worker. A provider's request to wait is obeyed "
        "whatever they are.",
        _number("Calls at once", "max_concurrency"),
        _number("Requests a minute", "requests_per_minute"),
        _number("Tokens a minute", "tokens_per_minute"),
        _number("Time-out, seconds", "timeout_seconds"),
        _number("Retries", "max_retries"),
        _number("Tokens in a reply", "max_output_tokens"),
        columns=3,
    )


def _spending() -> rx.Component:
    return _group(
        "Spending",
        "Live judging and escalation stop at the daily budget until midnight UTC. Experiments "
        "do not count towards it.",
        _number("Daily budget, US dollars", "daily_budget_usd", hint=ModelsState.spent["usd"]),
        _number(
            "Daily tokens, if unpriced", "daily_budget_tokens", hint=ModelsState.spent["tokens"]
        ),
        _number("Input price", "input_price", hint="US dollars a million tokens"),
        _number("Output price", "output_price", hint="US dollars a million tokens"),
    )


def _footer() -> rx.Component:
    outcome = ModelsState.outcome
    symbol = rx.match(
        outcome.tone,
        ("bad", icon("circle-alert")),
        ("busy", icon("loader")),
        icon("circle-check"),
    )
    return rx.el.footer(
        problem(FORM),
        rx.el.div(
            rx.cond(
                outcome.label,
                rx.el.p(symbol, outcome.label, class_name="notice", data_tone=outcome.tone),
            ),
            role="status",
        ),
        rx.el.div(
            button("Save", look="primary", type="submit"),
            button(
                "Test connection",
                on_click=ModelsState.test,
                disabled=~ModelsState.can_test | (outcome.tone == "busy"),
                title="Asks the saved model one small question",
            ),
            rx.cond(
                ModelsState.has_saved_key,
                confirm_dialog(
                    trigger=button("Remove key", look="quiet"),
                    title="Remove the saved key?",
                    consequence="Judges will use the environment's key, if it has one.",
                    action="Remove key",
                    on_confirm=ModelsState.remove_key,
                ),
            ),
            confirm_dialog(
                trigger=button("Clear settings", look="quiet"),
                title="Clear the saved settings?",
                consequence="The environment's settings and the defaults apply again. "
                "A saved key stays.",
                action="Clear settings",
                on_confirm=ModelsState.clear,
            ),
            class_name="actions",
        ),
    )


def _group(title: str, advice: str, *fields: rx.Component, columns: int = 2) -> rx.Component:
    return rx.el.section(
        rx.el.div(rx.el.h2(title), rx.el.p(advice)),
        rx.el.div(*fields, class_name="fields", data_columns=columns),
    )


def _field(label: str, name: str, **props: Any) -> rx.Component:
    saved, fallback = ModelsState.saved[name], ModelsState.fallbacks[name]
    return text_field(label, name, default_value=saved, placeholder=fallback, **props)


def _number(label: str, name: str, **props: Any) -> rx.Component:
    return _field(label, name, input_mode="decimal", **props)
