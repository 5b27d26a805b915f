import reflex as rx

from pages.components.frame import page
from pages.components.layout import empty_state, page_header, section
from pages.components.marks import icon
from pages.components.traffic import traffic_summary
from pages.components.verdicts import metrics_table, verdict_banner
from state.overview import OverviewState


@page("/projects/[slug]", title="Overview", section="Projects", state=OverviewState)
def overview() -> rx.Component:
    return rx.fragment(
        page_header(OverviewState.project.name, lead=OverviewState.sentence),
        _experiments(),
        _production(),
    )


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
            OverviewState.traffic.sentence,
            traffic_summary(OverviewState.traffic),
            empty_state(
                "activity",
                "No production traces yet",
                "Send traces with OpenTelemetry to see errors, latency and cost.",
                rx.el.a("Connect your application", href=href, class_name="button"),
            ),
        ),
        actions=[_onward("All traces", href)],
    )


def _onward(label: str, href: str) -> rx.Component:
    return rx.el.a(label, icon("arrow-right"), href=href, class_name="button quiet")
