import functools

import reflex as rx

from opengrade_app import limits
from pages.components.forms import button, form_dialog, text_field
from pages.components.frame import page
from pages.components.layout import empty_state, page_header, snippet
from pages.components.marks import badge, icon
from pages.components.tables import Column, pager, row_link, table
from pages.components.widgets import every, local_time
from state.access import AccessState
from state.figures import UNKNOWN
from state.projects import NEW_PROJECT, ProjectRow, ProjectsState


@page("/", title="Projects", state=ProjectsState)
def projects() -> rx.Component:
    return rx.fragment(
        page_header(
            "Projects",
            lead=ProjectsState.sentence,
            actions=[rx.cond(AccessState.can_write, _new_project())],
        ),
        rx.cond(ProjectsState.sentence, _list(), _none_yet()),
    )


def _list() -> rx.Component:
    def name(row: ProjectRow) -> rx.Component:
        return rx.fragment(row_link(row.name, row.href), rx.el.small(row.slug))

    def errors(row: ProjectRow) -> rx.Component:
        return rx.el.a(row.error_rate, rx.el.small(row.errors), href=row.errors_href)

    def last(moment: str) -> rx.Component:
        return rx.el.span(rx.cond(moment, local_time(moment), UNKNOWN), class_name="soft")

    def health(row: ProjectRow) -> rx.Component:
        return rx.el.a(badge(row.health), rx.el.small(row.health_note), href=row.health_href)

    def latest(row: ProjectRow) -> rx.Component:
        what = rx.el.small(row.experiments, title=row.experiments)
        return rx.el.a(badge(row.outcome), what, href=row.experiments_href)

    def settings(row: ProjectRow) -> rx.Component:
        label = f"Retention and deletion of {row.name}"
        return rx.el.a(
            icon("settings-2"),
            href=row.settings_href,
            title=label,
            aria_label=label,
            class_name="button quiet",
        )

    numeric = functools.partial(Column, width="116px", is_numeric=True)
    columns = [
        Column("Project", name),
        Column("Health", health, width="140px"),
        Column("Latest experiment", latest, width="21%"),
        numeric(
            "Traces, 24 h", lambda row: rx.el.a(row.traces, href=row.traces_href), width="96px"
        ),
        numeric("Error rate, 24 h", errors),
        numeric("Last trace", lambda row: last(row.last_trace_at), width="144px"),
        Column("Settings", settings, width="54px", is_title_hidden=True),
    ]
    paging = ProjectsState.paging
    return rx.el.div(
        table(ProjectsState.rows, columns, label="Projects"),
        rx.cond(paging.back | paging.forward, pager(paging)),
        class_name="section",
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
        every(2, ProjectsState.load),
    )
