"""Users' text, JSON, conversations and documents. All of it is drawn as text, never as markup."""

from typing import Any

import reflex as rx

from pages.components.marks import icon
from pages.components.widgets import JsonView, Words, clipped
from state.content import Document, Image, Message, Text, ToolCall


def text(value: Text | Any, *, lines: int | rx.Var[int] = 12) -> rx.Component:
    """Prose that is clipped at `lines`, or JSON that folds."""
    return rx.cond(value.body, _text(value=value, lines=lines))


def conversation(messages: Any) -> rx.Component:
    return rx.el.ol(rx.foreach(messages, _message), class_name="conversation")


def documents(found: Any) -> rx.Component:
    return rx.el.ol(rx.foreach(found, _document), class_name="documents")


def folded(title: Words, *children: Any) -> rx.Component:
    return rx.el.details(rx.el.summary(title), *children, class_name="folded")


@rx.memo
def _text(value: rx.Var[Text], lines: rx.Var[int]) -> rx.Component:
    shown: Any = value
    return rx.el.div(
        rx.cond(
            shown.is_json,
            JsonView.create(source=shown.body),
            clipped(rx.el.div(shown.body, dir="auto", class_name="prose"), lines=lines),
        ),
        rx.cond(
            shown.whole_href,
            rx.el.p(
                "This is cut short. ",
                _load_link("Load all of it", shown.whole_href),
                class_name="soft",
            ),
        ),
        class_name="text",
    )


def _load_link(label: str, href: Words) -> rx.Component:
    return rx.el.a(label, href=href, prevent_scroll_reset=True, replace=True, class_name="link")


def _message(message: Message) -> rx.Component:
    return rx.el.li(
        rx.el.div(
            rx.el.span(message.role, class_name="role"),
            rx.el.code(message.detail, class_name="truncate"),
            class_name="entry-head",
        ),
        text(message.text, lines=rx.cond(message.role == "system", 4, 12)),
        rx.foreach(message.images, _image),
        rx.foreach(message.tool_calls, _tool_call),
        data_role=message.role,
    )


def _image(image: Image) -> rx.Component:
    return rx.el.figure(
        rx.cond(image.source, rx.el.img(src=image.source, alt="An image in the message")),
        rx.el.figcaption(
            icon("image"),
            rx.el.span(image.caption, class_name="truncate"),
            rx.cond(image.whole_href, _load_link("Show image", image.whole_href)),
        ),
        class_name="image",
    )


def _tool_call(call: ToolCall) -> rx.Component:
    return rx.el.div(
        rx.el.div(
            icon("wrench"),
            rx.el.strong(call.name),
            rx.el.code(call.id, class_name="truncate"),
            class_name="entry-head",
        ),
        text(call.arguments),
        class_name="tool-call",
    )


def _document(document: Document) -> rx.Component:
    return rx.el.li(
        rx.el.div(
            rx.el.strong(document.id, class_name="truncate"),
            rx.el.span(document.score, class_name="document-score"),
            class_name="entry-head",
        ),
        text(document.text, lines=4),
        rx.cond(document.metadata.body, folded("Metadata", text(document.metadata))),
    )
