from typing import Any

import reflex as rx

from opengrade_app import limits
from pages.components.diff import diff
from pages.components.experiment_tabs import experiment_tabs
from pages.components.fields import area_field
from pages.components.forms import button, confirm_dialog, form_dialog, select_filter, text_field
from pages.components.frame import page
from pages.components.layout import empty_state, notice, page_header, section
from pages.components.library import (
    CREATED,
    NAME,
    VERSION,
    for_writers,
    name_field,
    parts,
    version_picker,
)
from pages.components.marks import badge, icon
from pages.components.tables import Column, table
from pages.components.widgets import local_time
from state.app_configs import (
    NEW_ALIAS,
    NEW_CONFIG,
    AliasRow,
    AppConfigsState,
    AppConfigState,
    ConfigFormState,
)

_EXAMPLES = {
    "prompt": '{"system": "Answer from the documents only."}',
    "model": '{"name": "my-model", "temperature": 0}',
    "retrieval": '{"top_k": 5}',
}


@page(
    "/projects/[slug]/app-configs",
    title="App configs",
    section="Experiments",
    state=AppConfigsState,
)
def app_configs() -> rx.Component:
    aliases = Column(
        "Aliases", lambda row: rx.el.div(rx.foreach(row.aliases, badge), class_name="actions")
    )
    new = _config_dialog("New app config", name_field(), dict.fromkeys(_EXAMPLES, ""))
    return rx.fragment(
        page_header("Experiments", actions=[new]),
        experiment_tabs("App configs"),
        rx.cond(
            AppConfigsState.rows,
            table(AppConfigsState.rows, [NAME, aliases, VERSION, CREATED], label="App configs"),
            empty_state(
                "sliders-horizontal",
                "No app configs yet",
                "An app config is your application's prompt, model and retrieval settings, in "
                "numbered versions. An experiment that names one records exactly what it ran.",
            ),
        ),
    )


@page(
    "/projects/[slug]/app-configs/[config_id]",
    title="App config",
    section="Experiments",
    state=AppConfigState,
)
def app_config() -> rx.Component:
    shown = AppConfigState
    name = rx.el.input(type="hidden", name="name", value=shown.name)
    changes = section(
        "Changes",
        rx.el.div(diff(shown.changes, same="The two are the same."), class_name="card padded"),
        actions=[select_filter("From", "against", shown.others, shown.against)],
    )
    content = rx.cond(
        shown.parts,
        rx.el.div(parts(shown.parts), class_name="card padded"),
        notice("This version is empty."),
    )
    return rx.fragment(
        page_header(
            shown.name,
            lead=shown.description,
            parent=("App configs", "/app-configs"),
            actions=[
                version_picker("/app-configs", shown.versions, shown.shown_id),
                _config_dialog("New version", name, shown.drafts),
            ],
        ),
        rx.cond(shown.against, changes),
        section("This version", content),
        _aliases(),
    )


def _config_dialog(title: str, name: rx.Component, drafts: Any) -> rx.Component:
    boxes = (
        area_field(key.title(), key, is_code=True, placeholder=example, default_value=drafts[key])
        for key, example in _EXAMPLES.items()
    )
    dialog = form_dialog(
        NEW_CONFIG,
        name,
        text_field("Description", "description", max_length=limits.NOTE_CHARACTERS),
        *boxes,
        trigger=button(icon("plus"), title, look="primary"),
        title=title,
        description="Each part is a JSON object with keys of your choosing, and may be left empty.",
        action="Save version",
        on_submit=ConfigFormState.create,
    )
    return for_writers(dialog)


def _aliases() -> rx.Component:
    columns = [
        Column("Alias", lambda row: rx.el.strong(row.name)),
        Column("Points at", lambda row: rx.el.a(row.version, href=row.href, class_name="link")),
        Column("Moved", lambda row: local_time(row.updated_at), width="150px", is_numeric=True),
        Column("Remove", _remove, width="56px", is_numeric=True, is_title_hidden=True),
    ]
    point = form_dialog(
        NEW_ALIAS,
        name_field(placeholder="production"),
        trigger=button(icon("tag"), "Point an alias here"),
        title="Point an alias at this version",
        description="If the project already has an alias of that name, it moves here.",
        action="Set alias",
        on_submit=AppConfigState.point_alias,
    )
    return section(
        "Aliases",
        rx.cond(
            AppConfigState.aliases,
            table(AppConfigState.aliases, columns, label="Aliases"),
            notice("None yet. An alias such as production lets code ask for a version by name."),
        ),
        actions=[for_writers(point)],
    )


def _remove(row: AliasRow) -> rx.Component:
    dialog = confirm_dialog(
        trigger=button(icon("trash-2"), look="quiet", aria_label=f"Remove alias {row.name}"),
        title=f"Remove the alias {row.name}?",
        consequence="Code that asks for it is refused from then on. The version stays.",
        action="Remove alias",
        on_confirm=AppConfigState.remove_alias(row.name),
    )
    return for_writers(dialog)
