import reflex as rx

from opengrade_app import limits
from pages.components.forms import button, confirm_dialog, form_dialog, text_field
from pages.components.frame import page
from pages.components.layout import page_header, problem, section
from pages.components.marks import badge, stats
from pages.components.widgets import every, local_time
from state.access import AccessState
from state.parts import Badge
from state.project_settings import DELETE_PROJECT, RETENTION, ProjectSettingsState


@page(
    "/projects/[slug]/settings",
    title="Project settings",
    section="Projects",
    state=ProjectSettingsState,
)
def project_settings() -> rx.Component:
    state = ProjectSettingsState
    return rx.el.div(
        page_header("Project settings", lead=state.sentence, parent=(state.project.name, "")),
        _retention(),
        rx.cond(AccessState.can_admin, _deletion()),
        class_name="project-settings",
    )


def _retention() -> rx.Component:
    state = ProjectSettingsState
    days = text_field(
        "Days to keep",
        "days",
        type="number",
        min=1,
        max=limits.RETENTION_DAYS,
        required=True,
        default_value=state.own_days,
        key=state.own_days,
        data_look="number",
    )
    form = rx.el.form(days, button("Dry run", type="submit"), on_submit=state.try_days)
    next_purge = rx.el.p("Next purge: ", local_time(state.next_purge_at), class_name="soft")
    return section(
        "Retention",
        rx.el.div(
            rx.el.p(
                "Older production traces, interactions, their scores and alert history are "
                "deleted. Datasets and experiments are kept, with the traces that they use.",
                class_name="soft",
            ),
            rx.cond(AccessState.can_admin, form),
            problem(RETENTION),
            rx.cond(state.dry_run, rx.el.p(state.dry_run, role="status")),
            rx.cond(state.counts, stats(state.counts)),
            rx.cond((state.tried_days == 0) & (state.next_purge_at != ""), next_purge),
            rx.cond(AccessState.can_admin & (state.dry_run != ""), _retention_actions()),
            class_name="card",
        ),
    )


def _retention_actions() -> rx.Component:
    state = ProjectSettingsState
    save = confirm_dialog(
        trigger=button("Save this period", look="primary"),
        title=f"Keep only the last {state.tried_days} days?",
        consequence="Older production data is deleted for good, starting within an hour.",
        action="Save period",
        on_confirm=state.keep_for(state.tried_days),
    )
    purge = confirm_dialog(
        trigger=button("Purge now"),
        title="Purge now?",
        consequence="What the dry run counted is deleted for good.",
        action="Purge",
        on_confirm=state.purge,
    )
    purging = rx.fragment(badge(Badge(label="Purging", tone="busy")), every(2, state.load))
    lift = confirm_dialog(
        trigger=button("Remove this period"),
        title="Remove this project's period?",
        consequence=f"Its production data is then kept {state.fallback}.",
        action="Remove period",
        on_confirm=state.keep_for(None),
    )
    return rx.el.div(
        rx.cond(
            state.tried_days,
            rx.fragment(save, button("Cancel", on_click=state.load)),
            rx.fragment(
                rx.cond(state.is_purging, purging, rx.cond(state.counts, purge)),
                rx.cond(state.own_days, lift),
            ),
        ),
        class_name="actions",
    )


def _deletion() -> rx.Component:
    state = ProjectSettingsState
    everything = "Its traces, datasets, experiments, evaluators and alerts are deleted for good."
    dialog = form_dialog(
        DELETE_PROJECT,
        text_field(f"Type {state.slug_to_type} to confirm", "confirmation", required=True),
        trigger=button("Delete project…"),
        title=f"Delete {state.project.name}?",
        description=everything,
        action="Delete project",
        on_submit=state.delete,
        look="danger",
    )
    return section(
        "Deletion",
        rx.el.div(
            rx.el.p(
                f"{everything} An application that still sends traces to its slug starts it anew.",
                class_name="soft",
            ),
            rx.el.div(dialog),
            class_name="card",
        ),
    )
