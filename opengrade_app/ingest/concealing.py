"""Applies a project's masking to every part of a span or log record that holds users' text."""

from collections.abc import Iterable, Iterator
from typing import Any

from opengrade_app.ingest.draft import Draft
from opengrade_app.masking.masker import Masker
from opengrade_app.traces.conventions import lookup
from opengrade_app.traces.payload import Attributes, Payload

_IDENTITIES = lookup.attributes_of(["user_id", "session_id"])
_PRICING = (*lookup.COUNT_FIELDS, "model", "provider", "cost_usd", "prompt_cost", "completion_cost")
_BINDING = ("experiment_id", "dataset_item_id", "repeat")
_FIGURES = lookup.attributes_of([*_PRICING, *_BINDING]) - {"agent_name"}


def masked_drafts(drafts: Iterable[Draft], masker: Masker) -> Iterator[Draft]:
    sent, resource = None, {}
    for draft in drafts:
        payload = draft.payload
        # Neighbours share one resource.
        if payload["resource"] is not sent:
            sent = payload["resource"]
            resource = _attributes(sent, masker)
        yield draft._replace(
            name=masker.value(draft.name),
            status_message=masker.value(draft.status_message),
            payload=Payload(
                attributes=_attributes(payload["attributes"], masker),
                events=masked_events(payload["events"], masker),
                links=masked_events(payload["links"], masker),
                resource=resource,
                scope=masked_events([payload["scope"]], masker)[0],
                otel_kind=payload["otel_kind"],
            ),
        )


def masked_events(events: list[dict[str, Any]], masker: Masker) -> list[dict[str, Any]]:
    """Anything that has attributes and perhaps a name. Its ids and times stay."""
    return [
        {
            **event,
            **({"name": masker.value(event["name"])} if "name" in event else {}),
            "attributes": _attributes(event["attributes"], masker),
        }
        for event in events
    ]


def _attributes(attributes: Attributes, masker: Masker) -> Attributes:
    masked = {}
    for key, value in attributes.items():
        if key in _FIGURES:
            masked[key] = masker.figure(value)
        elif key in _IDENTITIES:
            masked[key] = masker.identity(value)
        else:
            masked[masker.key(key)] = masker.value(value)
    return masked
