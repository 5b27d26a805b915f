import reflex as rx


@rx.page(route="/", title="Projects")
def projects() -> rx.Component:
    return rx.el.main(rx.heading("Projects"), rx.icon("folder"))
