"""The one thing that every evaluator reads, and how it is built from an output's context."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from opengrade_app import jsontext
from opengrade_app.llm.occasion import NO_SUBJECT, Subject

_FAILED_STATUSES = frozenset({"error", "failed", "failure", "fail", "timeout"})


@dataclass(frozen=True, slots=True)
class Document:
    id: str | None = None
    text: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Usage:
    """None is an unknown figure, which is not the same as 0."""

    latency_ms: float | None = None
    total_tokens: float | None = None
    cost_usd: float | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Step:
    """One thing that the application did on the way to its output."""

    name: str
    kind: str = "TOOL"
    input: Any = None
    output: Any = None
    error: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Sample:
    """`documents` is None when none were recorded, and empty when a search found nothing.

    `failure` says how the application failed. Every metric then gets its worst score, so leave it
    unset for an output that holds only documents: checks that need an answer fail it themselves.
    """

    input: Any = None
    output: Any = None
    expected: Any = None
    documents: Sequence[Document] | None = None
    metadata: Mapping[str, Any] = field(default_factory=dict)
    usage: Usage = Usage()
    steps: Sequence[Step] = ()
    failure: str | None = None
    subject: Subject = NO_SUBJECT


def sample_from(
    *,
    input: Any = None,
    output: Any = None,
    expected: Any = None,
    context: Any = None,
    metadata: Mapping[str, Any] | None = None,
    failure: str | None = None,
    subject: Subject = NO_SUBJECT,
) -> Sample:
    """Read `documents`, `tool_calls` and usage from a context. A bare list or text is documents."""
    if not isinstance(context, dict):
        context = {"documents": context}
    calls = context.get("tool_calls")
    return Sample(
        input=input,
        output=output,
        expected=expected,
        documents=_documents(context.get("documents")),
        metadata=metadata or {},
        usage=Usage(
            latency_ms=_figure(context.get("latency_ms")),
            total_tokens=_figure(context.get("total_tokens")),
            cost_usd=_figure(context.get("cost_usd")),
        ),
        steps=[_tool_step(call) for call in calls] if isinstance(calls, list) else (),
        failure=failure,
        subject=subject,
    )


def plain_text(value: Any) -> str:
    """An id or a phrase as text, so that 7, 7.0 and "7" are the same."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return jsontext.as_text(value).strip()


def listed(value: Any) -> list[str]:
    """The entries of a list, of pipe-separated text, or a single value; blank ones left out."""
    if isinstance(value, str):
        value = value.split("|")
    entries = map(plain_text, value if isinstance(value, list) else [value])
    return [entry for entry in entries if entry]


def _documents(found: Any) -> list[Document] | None:
    if found is None:
        return None
    return [_document(entry) for entry in (found if isinstance(found, list) else [found])]


def _document(entry: Any) -> Document:
    if not isinstance(entry, dict):
        # A bare value may be either: a list of ids and a list of passages look the same.
        text = plain_text(entry)
        return Document(text or None, text)
    text = entry.get("text") or entry.get("content") or entry.get("page_content")
    return Document(plain_text(entry.get("id")) or None, jsontext.as_text(text))


def _figure(value: Any) -> float | None:
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return value if is_number and 0 <= value <= sys.float_info.max else None


def _tool_step(call: Any) -> Step:
    if not isinstance(call, dict):
        return Step(name=jsontext.as_text(call))
    failed = (
        call.get("success") is False
        or call.get("ok") is False
        or call.get("is_error") is True
        or str(call.get("status")).lower() in _FAILED_STATUSES
    )
    error = call.get("error") or ("failed" if failed else None)
    return Step(
        name=jsontext.as_text(call.get("name")),
        input=call.get("arguments", call.get("input")),
        output=call.get("result", call.get("output")),
        error=jsontext.as_text(error) or None,
    )
