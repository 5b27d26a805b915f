import reflex as rx

from opengrade_app import limits
from pages.components.forms import button, confirm_dialog, form_dialog, text_field
from pages.components.frame import page
from pages.components.layout import empty_state, snippet
from pages.components.marks import badge, icon
from pages.components.settings import settings_tab
from pages.components.tables import Column, table
from pages.components.widgets import local_time
from state.access import AccessState
from state.parts import Badge
from state.settings_keys import NEW_KEY, KeyRow, KeysState

_SCOPES = {
    "ingest": "Ingest: sends traces and scores, reads nothing",
    "read": "Read: sees everything, changes nothing",
    "review": "Review: reads and labels",
    "write": "Write: also runs experiments and gates",
    "admin": "Admin: also manages keys and settings",
}
_TURN_ON = """export OPENGRADE_API_KEY="$(openssl rand -hex 24)"
echo "$OPENGRADE_API_KEY"
opengrade serve"""


@page("/settings", title="API keys", section="Settings", state=KeysState)
def settings_keys() -> rx.Component:
    return settings_tab(
        "API keys",
        rx.cond(AccessState.auth_required, _keys(), _keys_are_off()),
        lead="Give each person and each program a key of its own, with the least scope it needs.",
        actions=[rx.cond(AccessState.auth_required, _new_key())],
    )


def _keys() -> rx.Component:
    columns = [
        Column("Name", lambda row: row.name),
        Column("Key", lambda row: rx.el.code(row.prefix, "…"), width="150px"),
        Column("Scope", lambda row: row.scope, width="90px"),
        Column("Created", lambda row: local_time(row.created_at), width="160px"),
        Column("Last used", _last_used, width="160px"),
        Column("Revoke", _revoke, width="110px", is_numeric=True, is_title_hidden=True),
    ]
    return rx.fragment(
        rx.cond(
            KeysState.new_key,
            snippet("Your new key. Copy it now: it is not shown again", KeysState.new_key),
        ),
        rx.cond(
            KeysState.rows,
            table(KeysState.rows, columns, label="API keys"),
            empty_state(
                "key-round",
                "No keys yet",
                "Only the server's own OPENGRADE_API_KEY works so far. Create an ingest key for "
                "your application, a write key for CI and a review key for each reviewer.",
            ),
        ),
    )


def _last_used(row: KeyRow) -> rx.Component:
    return rx.cond(row.last_used_at, local_time(row.last_used_at), "Never")


def _revoke(row: KeyRow) -> rx.Component:
    return rx.cond(
        row.is_revoked,
        badge(Badge(label="Revoked")),
        confirm_dialog(
            trigger=button("Revoke", look="quiet", aria_label=f"Revoke {row.name}"),
            title=f"Revoke {row.name}?",
            consequence="Programs and browsers that use this key lose access at once.",
            action="Revoke key",
            on_confirm=KeysState.revoke(row.id),
        ),
    )


def _new_key() -> rx.Component:
    options = (rx.el.option(meaning, value=scope) for scope, meaning in _SCOPES.items())
    return form_dialog(
        NEW_KEY,
        text_field(
            "Name",
            "name",
            required=True,
            max_length=limits.NAME_CHARACTERS,
            hint="Scores and labels made with the key carry this name.",
        ),
        rx.el.label(
            rx.el.span("Scope"),
            rx.el.select(*options, name="scope", class_name="input"),
            class_name="field",
        ),
        trigger=button(icon("plus"), "New key", look="primary"),
        title="New API key",
        description="A key works in every project.",
        action="Create key",
        on_submit=KeysState.create,
    )


def _keys_are_off() -> rx.Component:
    return empty_state(
        "lock-open",
        "This server asks for no key",
        "Whoever can reach it can do everything. Before you share it, restart it with a key:",
        snippet("Shell", _TURN_ON),
    )
