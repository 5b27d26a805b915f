"""What the pages of datasets, evaluators, metrics sets and app configs have in common."""

from typing import Any

import reflex as rx

from opengrade_app import limits
from pages.components.content import text
from pages.components.fields import select
from pages.components.forms import text_field
from pages.components.tables import Column, row_link
from pages.components.widgets import Words, local_time
from state.access import AccessState
from state.frame import FrameState

NAME = Column(
    "Name",
    lambda row: rx.fragment(
        row_link(row.name, row.href), rx.el.small(row.description, title=row.description)
    ),
)
VERSION = Column("Version", lambda row: row.version, width="90px", is_numeric=True)
CREATED = Column("Created", lambda row: local_time(row.created_at), width="150px", is_numeric=True)


def for_writers(*controls: rx.Component) -> rx.Component:
    return rx.cond(AccessState.can_write, rx.fragment(*controls))


def name_field(**props: Any) -> rx.Component:
    return text_field("Name", "name", required=True, max_length=limits.NAME_CHARACTERS, **props)


def parts(shown: Any, *, lines: int = 12) -> rx.Component:
    """Labelled texts, one under another."""
    entries = rx.foreach(
        shown, lambda part: rx.el.div(rx.el.dt(part.label), rx.el.dd(text(part.text, lines=lines)))
    )
    return rx.el.dl(entries, class_name="parts")


def version_picker(path: str, options: Any, current: Words) -> rx.Component:
    """Opens `path`/id in this project."""
    return rx.el.div(
        select(
            "Version",
            options,
            value=current,
            on_change=lambda chosen: rx.redirect(f"{FrameState.project.href}{path}/{chosen}"),
        )
    )
