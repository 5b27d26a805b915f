import reflex as rx

from pages.components.frame import page
from pages.components.layout import empty_state, page_header, section
from pages.components.marks import badge, icon
from pages.components.traffic import how_to_connect, traffic_summary
from pages.components.verdicts import metrics_table, verdict_banner
from state.attention import Concern
from state.overview import OverviewState


@page("/projects/[slug]", title="Overview", section="Projects", state=OverviewState)
def overview() -> rx.Component:
    state = OverviewState
    settings = rx.el.a(
        icon("settings-2"),
        "Project settings",
        href=f"{state.project.href}/settings",
        class_name="button",
    )
    return rx.fragment(
        page_header(state.project.name, lead=state.sentence, actions=[settings]),
        rx.cond(state.concerns, _attention()),
        rx.cond(state.has_experiments, _experiments()),
        _production(),
        rx.cond(~state.has_experiments, _experiments()),
    )


def _attention() -> rx.Component:
    def entry(concern: Concern) -> rx.Component:
        parts = (badge(concern.kind), rx.el.span(concern.sentence), icon("chevron-right"))
        return rx.el.li(rx.el.a(*parts, href=concern.href))

    entries = rx.foreach(OverviewState.concerns, entry)
    return section("Needs attention", rx.el.ul(entries, class_name="attention card"))


def _experiments() -> rx.Component:
    latest, href = OverviewState.latest, f"{OverviewState.project.href}/experiments"
    to_latest = rx.el.a("Open comparison", href=latest.href, class_name="button")
    return section(
        "Did the last change help?",
        rx.cond(
            latest.href,
            rx.fragment(
                verdict_banner(latest.verdict, to_latest, subject=latest.title),
                metrics_table(latest.verdict),
            ),
            empty_state(
                "flask-conical",
                "Nothing to compare yet",
                "Score two experiments on one dataset, and the verdict appears here.",
                rx.el.a("Run an experiment", href=href, class_name="button"),
            ),
        ),
        actions=[_onward("All experiments", href)],
    )


def _production() -> rx.Component:
    href = f"{OverviewState.project.href}/production"
    return section(
        "How is production doing?",
        rx.cond(
            OverviewState.connect_code,
            how_to_connect(OverviewState.connect_code, OverviewState.look_for_traces),
            traffic_summary(OverviewState.traffic),
        ),
        actions=[_onward("All traces", href)],
    )


def _onward(label: str, href: str) -> rx.Component:
    return rx.el.a(label, icon("arrow-right"), href=href, class_name="button quiet")
