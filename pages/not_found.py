import reflex as rx

from pages.components.frame import page
from state.frame import MissingPageState


@page("/404", title="Not found", state=MissingPageState)
def not_found() -> rx.Component:
    """Its state always fails, and the frame shows that."""
    return rx.fragment()
