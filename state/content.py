"""Users' values, made ready to read: JSON indented, and what is huge cut until it is asked for."""

import contextlib
import re
from dataclasses import dataclass, field
from typing import Any

from opengrade_app import jsontext
from opengrade_app.errors import Unprocessable
from opengrade_app.traces.schemas import DocumentView, MessageView
from state import figures
from state.address import Address

_TEXT_CHARACTERS = 20_000
_JSON_CHARACTERS = 200_000
_IMAGE_CHARACTERS = 300_000
_INLINE_FILE = re.compile(r"(?<=;base64,)[A-Za-z0-9+/=]{500,}")
# Only these are ever drawn: an address would be fetched from elsewhere, and SVG can hold scripts.
_RASTER_IMAGE = re.compile(r"data:image/(png|jpe?g|gif|webp);base64,")
_LONG_LINE = re.compile(rf"^(.{{{_TEXT_CHARACTERS}}}).+$", re.MULTILINE)


@dataclass(frozen=True, kw_only=True)
class Text:
    body: str = ""
    is_json: bool = False
    whole_href: str = ""
    """Set when the text was cut."""


@dataclass(frozen=True, kw_only=True)
class Image:
    caption: str
    source: str = ""
    whole_href: str = ""


@dataclass(frozen=True, kw_only=True)
class ToolCall:
    name: str
    id: str
    arguments: Text


@dataclass(frozen=True, kw_only=True)
class Message:
    role: str
    detail: str
    text: Text
    images: list[Image] = field(default_factory=list)
    tool_calls: list[ToolCall] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Document:
    id: str
    score: str
    text: Text
    metadata: Text


class Reader:
    """Cuts long values unless the URL has `whole=1`."""

    def __init__(self, address: Address) -> None:
        self._cuts = not address.get("whole")
        self._whole_href = address.changed({"whole": 1})

    def text(self, value: Any) -> Text:
        value = parsed(value)
        is_json = isinstance(value, dict | list)
        whole = jsontext.dumps(value, indent=2) if is_json else jsontext.as_text(value).strip("\n")
        whole = body = _INLINE_FILE.sub(lambda file: f"… ({_size(file[0])})", whole)
        if self._cuts and len(whole) > _TEXT_CHARACTERS:
            body = (
                _LONG_LINE.sub(r"\1…", whole)[:_JSON_CHARACTERS]
                if is_json
                else whole[:_TEXT_CHARACTERS]
            )
        return Text(
            body=body, is_json=is_json, whole_href=self._whole_href if body != whole else ""
        )

    def message(self, message: MessageView) -> Message:
        return Message(
            role=message.role.lower() or "message",
            detail=" · ".join(filter(None, [message.name, message.tool_call_id])),
            text=self.text(message.content),
            images=[self._image(image.url) for image in message.images],
            tool_calls=[
                ToolCall(name=call.name, id=call.id or "", arguments=self.text(call.arguments))
                for call in message.tool_calls
            ],
        )

    def document(self, document: DocumentView) -> Document:
        return Document(
            id=document.id or "",
            score="" if document.score is None else f"score {figures.score(document.score)}",
            text=self.text(document.text),
            metadata=self.text(document.metadata or None),
        )

    def _image(self, url: str) -> Image:
        if not _RASTER_IMAGE.match(url):
            return Image(caption=f"Image, not loaded: {url[:300]}")
        caption = f"Inline image, {_size(url)}"
        if self._cuts and len(url) > _IMAGE_CHARACTERS:
            return Image(caption=caption, whole_href=self._whole_href)
        return Image(caption=caption, source=url)


def brief(value: Any, length: int = 200) -> str:
    """A value as one short line, for a table's cell."""
    line = " ".join(jsontext.as_text(value)[: 4 * length].split())
    return line if len(line) <= length else line[: length - 1] + "…"


def parsed(value: Any) -> Any:
    """Text that is a JSON object or array reads better as one."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        with contextlib.suppress(Unprocessable):
            return jsontext.loads(value)
    return value


def _size(base64: str) -> str:
    return figures.size(len(base64) * 3 // 4)
