import reflex as rx

from opengrade_app import limits
from pages.components.forms import button, form_dialog, text_field
from pages.components.frame import page
from pages.components.layout import empty_state, page_header, snippet
from pages.components.marks import icon
from pages.components.tables import Column, row_link, table
from pages.components.widgets import local_time
from state.access import AccessState
from state.projects import NEW_PROJECT, ProjectsState

_COLUMNS = [
    Column("Project", lambda row: row_link(row.name, row.href)),
    Column("Slug", lambda row: rx.el.code(row.slug)),
    Column("Created", lambda row: local_time(row.created_at), width="160px"),
]


@page("/", title="Projects", state=ProjectsState)
def projects() -> rx.Component:
    return rx.fragment(
        page_header("Projects", actions=[rx.cond(AccessState.can_write, _new_project())]),
        rx.cond(
            ProjectsState.rows, table(ProjectsState.rows, _COLUMNS, label="Projects"), _none_yet()
        ),
    )


def _new_project() -> rx.Component:
    return form_dialog(
        NEW_PROJECT,
        text_field(
            "Name",
            "name",
            required=True,
            max_length=limits.NAME_CHARACTERS,
            placeholder="Support assistant",
        ),
        text_field(
            "Slug", "slug", hint="Optional. It names the project in URLs and when sending traces."
        ),
        trigger=button(icon("plus"), "New project", look="primary"),
        title="New project",
        description="A project holds the traces, datasets and experiments of one application.",
        action="Create project",
        on_submit=ProjectsState.create,
    )


def _none_yet() -> rx.Component:
    return empty_state(
        "layout-grid",
        "No projects yet",
        "A project holds the traces and experiments of one application. Create one, or just "
        "send a trace and its project appears. To look around first, stop this server and run:",
        snippet("Shell", "opengrade demo"),
    )
