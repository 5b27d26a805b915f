"""The tabs of Production."""

import reflex as rx

from state.frame import FrameState
from state.production_tabs import ProductionTabsState

TABS = {
    "Traffic": "/production",
    "Versions": "/production/versions",
    "Sessions": "/production/sessions",
    "Interactions": "/interactions",
    "Live scoring": "/live-scoring",
    "Alerts": "/production/alerts",
}


def production_tabs(current: str) -> rx.Component:
    links = (
        rx.el.a(
            label,
            href=f"{FrameState.project.href}{path}{ProductionTabsState.shared_query}",
            aria_current=label == current,
        )
        for label, path in TABS.items()
    )
    return rx.el.nav(*links, aria_label="Production", class_name="tabs")
