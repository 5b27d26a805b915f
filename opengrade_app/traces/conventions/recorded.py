"""A span's attributes as the tables expect them, whichever way they travelled."""

from opengrade_app.traces.conventions import genai_events, langfuse
from opengrade_app.traces.payload import Attributes, Payload


def readable_attributes(payload: Payload) -> Attributes:
    attributes = payload["attributes"]
    if payload["events"] or "logs" in payload:
        events = [*payload["events"], *payload.get("logs", ())]
        lifted = genai_events.lifted((event["name"], event["attributes"]) for event in events)
        attributes = lifted | attributes if lifted else attributes
    if payload["scope"]["name"] == "langfuse-sdk":
        attributes = langfuse.with_metadata_decoded(attributes, payload)
    return attributes
