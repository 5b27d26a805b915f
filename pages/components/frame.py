"""The frame round every page."""

from collections.abc import Callable

import reflex as rx
from reflex_components_core.el.elements.inline import A

from pages.components.account import refusal
from pages.components.forms import button
from pages.components.layout import empty_state, problem
from pages.components.sidebar import sidebar
from pages.components.widgets import WhenLoaded
from state.frame import PAGE, FrameState, PageState

Body = Callable[[], rx.Component]


def page(
    route: str, *, title: str, state: type[PageState], section: str = ""
) -> Callable[[Body], Body]:
    """Register a page. `section` is its entry in the sidebar, if that is not its title."""

    def register(body: Body) -> Body:
        def framed() -> rx.Component:
            return rx.el.div(
                # The router's own link would drop the query from the address.
                A.create("Skip to content", href="#content", class_name="skip"),
                sidebar(section or title),
                rx.el.main(
                    WhenLoaded.create(
                        rx.cond(
                            FrameState.failure.message,
                            _failure(state),
                            rx.fragment(refusal(), problem(PAGE), body()),
                        ),
                        loaded_url=FrameState.loaded_url,
                        placeholder=_skeleton(),
                    ),
                    id="content",
                    tab_index=-1,
                ),
                class_name="frame",
            )

        rx.page(route=route, title=f"{title} · OpenGrade", on_load=state.load)(framed)
        return body

    return register


def _skeleton() -> rx.Component:
    return rx.el.div(
        *(rx.el.div() for _ in range(4)),
        role="status",
        aria_label="Loading",
        class_name="page skeleton",
    )


def _failure(state: type[PageState]) -> rx.Component:
    return rx.el.div(
        empty_state(
            "circle-alert",
            FrameState.failure.title,
            FrameState.failure.message,
            rx.el.div(
                rx.cond(
                    FrameState.failure.may_pass,
                    button("Try again", look="primary", on_click=state.load),
                ),
                rx.el.a("Go to Projects", href="/", class_name="button"),
                class_name="actions",
            ),
            heading=rx.el.h1,
        ),
        role="alert",
        class_name="failure",
    )
