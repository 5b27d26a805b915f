import reflex as rx

from pages.components.content import documents, folded, text
from pages.components.fields import area_field, select_field
from pages.components.forms import button, form_dialog
from pages.components.frame import page
from pages.components.layout import notice, page_header, section, warning
from pages.components.library import for_writers
from pages.components.marks import facts
from pages.components.scores_panel import scores_panel
from pages.components.widgets import local_time
from state.access import AccessState
from state.frame import FrameState
from state.interaction import PROMOTE
from state.interaction import InteractionState as State


@page(
    "/projects/[slug]/interactions/[interaction_id]",
    title="Interaction",
    section="Production",
    state=State,
)
def interaction() -> rx.Component:
    shown = State.shown
    rescore = button("Rescore", on_click=State.rescore, disabled=State.scores.is_waiting)
    promoted = rx.el.a("Open the dataset", href=State.promoted_href, class_name="link")
    return rx.fragment(
        page_header(
            shown.title,
            lead=shown.sentence,
            parent=("Interactions", "/interactions"),
            actions=[
                rx.cond(
                    shown.trace_href,
                    rx.el.a("Open the trace", href=shown.trace_href, class_name="button"),
                ),
                for_writers(rescore),
                rx.cond(AccessState.can_review, _promote()),
            ],
        ),
        facts(
            shown.facts,
            rx.el.div(rx.el.dt("Received"), rx.el.dd(local_time(shown.received, "second"))),
        ),
        rx.cond(State.promoted_href, notice("The question is now a test case. ", promoted)),
        rx.cond(shown.problem, warning(shown.problem)),
        rx.el.div(
            rx.el.div(
                section("Question", text(shown.question)),
                section("Answer", text(shown.answer)),
                section(
                    shown.sources_title,
                    rx.cond(
                        shown.sources,
                        documents(shown.sources),
                        rx.el.p("None were logged.", class_name="soft"),
                    ),
                ),
                rx.cond(shown.metadata.body, folded("Metadata", text(shown.metadata))),
                class_name="interaction-content",
            ),
            section("Scores", rx.el.div(scores_panel(State.scores, State.load), class_name="card")),
            class_name="interaction",
        ),
    )


def _promote() -> rx.Component:
    datasets = rx.el.a("Create one", href=f"{FrameState.project.href}/datasets", class_name="link")
    return form_dialog(
        PROMOTE,
        rx.cond(~State.datasets.bool(), notice("This project has no dataset yet. ", datasets)),
        select_field("Dataset", "dataset_id", State.datasets, required=True),
        area_field(
            "Expected output",
            "expected_output",
            required=True,
            hint="Write the right answer. Production's is never taken for it.",
        ),
        area_field(
            "Expected document ids",
            "expected_doc_ids",
            hint="One on each line. A rag_qa dataset needs them.",
        ),
        trigger=button("Add to dataset", look="primary"),
        title="Add to a dataset",
        description="The question becomes a test case for later experiments.",
        action="Add",
        on_submit=State.promote,
    )
