"""Sends made-up traces, and finds things on a page as a reader would."""

import subprocess
import sys
import time
import uuid

from tests.support import clean_environment

MARKUP = "<img src=//elsewhere.invalid/x onerror=alert(1)><script>alert(2)</script><b>&amp;</b>"


def span(number, name, *, parent=None, at=None, error=None, events=(), attributes=None):
    """An OTLP/JSON span that starts at `at`, in Unix seconds, and takes a tenth of a second."""
    start = int((at or time.time() - 60) * 1e9) + number * 1000
    return {
        "spanId": f"{number:016x}",
        "parentSpanId": f"{parent:016x}" if parent else "",
        "name": name,
        "startTimeUnixNano": str(start),
        "endTimeUnixNano": str(start + 10**8),
        "status": {"code": 2, "message": error} if error else {},
        "events": [{"name": name, "attributes": _pairs(values)} for name, values in events],
        "attributes": _pairs(attributes or {}),
    }


def send(api, project, *traces, trace_id=None):
    """Each trace is a list of spans. Gives the address of the last one's page."""
    spans = []
    for trace in traces:
        last = trace_id or uuid.uuid4().hex
        spans += [{"traceId": last, **each} for each in trace]
    export(api, project, json={"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]})
    return f"/projects/{project['slug']}/traces/{last}"


def export(api, project, headers=None, **body):
    headers = {"X-Project-Id": project["id"], **(headers or {})}
    api.post(api.base_url.join("/v1/traces"), headers=headers, **body).raise_for_status()


def post_scores(api, project, *scores):
    """Each score is a trace id, a name and a value."""
    sent = [dict(zip(("trace_id", "name", "value"), each, strict=True)) for each in scores]
    api.post(f"/projects/{project['id']}/trace-scores", json={"scores": sent}).raise_for_status()


def rows(page, table):
    return page.get_by_role("table", name=table).locator("tbody tr")


def link(page, name):
    return page.get_by_role("link", name=name, exact=True)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def assert_inert(page):
    """No part of MARKUP became an element."""
    assert page.locator(":is(main, [role=dialog]) :is(img, script, b)").count() == 0


def panel(page):
    return page.get_by_role("region", name="Selected span")


def copy_and_run_snippet(page, server):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Copy").click()
    page.get_by_role("button", name="Copied").wait_for()
    code = page.evaluate("navigator.clipboard.readText()")
    assert server.url in code
    environment = clean_environment(NO_PROXY="127.0.0.1")
    subprocess.run([sys.executable, "-c", code], env=environment, check=True, timeout=120)


def _pairs(values):
    kinds = {str: "stringValue", int: "intValue", float: "doubleValue"}
    return [{"key": key, "value": {kinds[type(value)]: value}} for key, value in values.items()]
