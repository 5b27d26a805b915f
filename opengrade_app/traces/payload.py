"""The compressed blob that holds whatever part of a span has no column."""

import threading
from pathlib import Path
from typing import Any, NotRequired, TypedDict

import pydantic_core
import zstandard

Attributes = dict[str, Any]

# A span is too short to teach the compressor its own attribute names, so it starts from common
# ones. Stored spans cannot be read without this exact file: never change it.
_DICTIONARY = zstandard.ZstdCompressionDict(
    Path(__file__).with_name("payload.dictionary").read_bytes(), zstandard.DICT_TYPE_RAWCONTENT
)
_DICTIONARY.precompute_compress(level=1)


class Payload(TypedDict):
    """Everything a span carried that has no column. It is stored as one compressed blob."""

    attributes: Attributes
    events: list[dict[str, Any]]
    links: list[dict[str, Any]]
    resource: Attributes
    scope: dict[str, Any]
    otel_kind: int
    # Events that came as log records.
    logs: NotRequired[list[dict[str, Any]]]
    # For a span built from Langfuse's events: when each field was last written.
    writes: NotRequired[dict[str, Any]]


class _Codecs(threading.local):
    """One thread at a time can use a codec."""

    def __init__(self) -> None:
        self.compress = zstandard.ZstdCompressor(dict_data=_DICTIONARY).compress
        self.decompress = zstandard.ZstdDecompressor(dict_data=_DICTIONARY).decompress


_codecs = _Codecs()


def pack(payload: Payload) -> bytes:
    return _codecs.compress(pydantic_core.to_json(payload, inf_nan_mode="strings"))


def unpack(blob: bytes) -> Payload:
    return pydantic_core.from_json(_codecs.decompress(blob))


def unpacked_size(blob: bytes) -> int:
    return zstandard.frame_content_size(blob)
