"""Masks customers' contact details and prices the model, before any traffic is sent."""

from opengrade_app.demo.helpdesk.assistant import READER, READER_PRICE
from opengrade_app.demo.target import Target


def run(target: Target) -> dict[str, str]:
    # Only for a new project, so that a second run undoes nobody's choice.
    if not target.request("GET", "traces", params={"limit": 1})["items"]:
        target.request("PUT", "masking", json={"emails": True, "phones": True, "cards": True})
        price = {"model": READER, "input": READER_PRICE, "output": READER_PRICE}
        target.request("PUT", "prices", json=price)
    return {}
