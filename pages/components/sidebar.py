"""The sidebar: project switcher, navigation and colour mode."""

from typing import NamedTuple

import reflex as rx

from pages.components.account import log_out
from pages.components.marks import icon
from state.access import AccessState
from state.frame import FrameState, ProjectLink


class Section(NamedTuple):
    label: str
    icon: str
    path: str
    is_in_project: bool = True


SECTIONS = [
    Section("Projects", "layout-grid", "/", is_in_project=False),
    Section("Experiments", "flask-conical", "/experiments"),
    Section("Production", "activity", "/production"),
]
SETTINGS = Section("Settings", "settings", "/settings", is_in_project=False)


def sidebar(current: str) -> rx.Component:
    return rx.el.aside(
        rx.el.a(rx.el.img(src="/favicon.svg", alt=""), "OpenGrade", href="/", class_name="brand"),
        rx.cond(FrameState.project.href, _switcher(current)),
        rx.el.nav(
            *(_entry(section, current) for section in SECTIONS),
            rx.cond(AccessState.can_admin, _entry(SETTINGS, current)),
            aria_label="Main",
        ),
        rx.el.div(
            rx.el.a(
                icon("book-open"),
                "API reference",
                href="/docs",
                reload_document=True,
                class_name="nav-entry",
            ),
            rx.el.button(
                rx.color_mode_cond(
                    rx.fragment(icon("moon"), "Dark mode"), rx.fragment(icon("sun"), "Light mode")
                ),
                type="button",
                on_click=rx.toggle_color_mode,
                class_name="nav-entry",
            ),
            log_out(),
            class_name="sidebar-foot",
        ),
        aria_label="Sidebar",
        class_name="sidebar",
    )


def _entry(section: Section, current: str) -> rx.Component:
    link = rx.el.a(
        icon(section.icon),
        section.label,
        href=f"{FrameState.project.href}{section.path}" if section.is_in_project else section.path,
        aria_current="page" if section.label == current else "false",
        class_name="nav-entry",
    )
    return rx.cond(FrameState.project.href, link) if section.is_in_project else link


def _switcher(current: str) -> rx.Component:
    # Switching keeps the section, so that the same view of two projects is two clicks apart.
    path = next((s.path for s in SECTIONS if s.label == current and s.is_in_project), "")

    def item(project: ProjectLink) -> rx.Component:
        return rx.menu.item(
            rx.el.span(project.name, class_name="truncate"),
            rx.cond(project.href == FrameState.project.href, icon("check")),
            text_value=project.name,
            on_select=rx.redirect(f"{project.href}{path}"),
        )

    return rx.menu.root(
        rx.menu.trigger(
            rx.el.button(
                rx.el.span("Switch project: ", class_name="visually-hidden"),
                rx.el.span(FrameState.project.name, class_name="truncate"),
                icon("chevrons-up-down"),
                type="button",
                class_name="switcher",
            )
        ),
        rx.menu.content(rx.foreach(FrameState.projects, item), class_name="menu"),
        modal=False,
    )
