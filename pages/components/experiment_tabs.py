"""The tabs of Experiments."""

import reflex as rx

from state.frame import FrameState

TABS = {
    "Results": "/experiments",
    "Datasets": "/datasets",
    "Evaluators": "/evaluators",
    "Metrics sets": "/metrics-sets",
    "App configs": "/app-configs",
}


def experiment_tabs(current: str) -> rx.Component:
    links = (
        rx.el.a(label, href=f"{FrameState.project.href}{path}", aria_current=label == current)
        for label, path in TABS.items()
    )
    return rx.el.nav(*links, aria_label="Experiments", class_name="tabs")
