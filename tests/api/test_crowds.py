"""More requests at once than the server has threads or database connections."""

from collections import Counter
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection

from opengrade_app import jsontext
from tests.model_server import model
from tests.support import wait_for

__all__ = ["model"]


@contextmanager
def crowd(server, size, method, path, body=None):
    """Connects first and then sends, so that the requests arrive together."""
    address = server.url.removeprefix("http://")
    with ExitStack() as stack:
        lines = [
            stack.enter_context(closing(HTTPConnection(address, timeout=120))) for _ in range(size)
        ]
        for line in lines:
            line.connect()
        for line in lines:
            line.request(method, f"/api/v1{path}", body, {"content-type": "application/json"})
        yield lines


def statuses(lines):
    return Counter(line.getresponse().status for line in lines)


def test_a_burst_of_reads_is_answered_in_full(server, lab):
    with crowd(server, 200, "GET", f"{lab.path}/datasets") as lines:
        assert statuses(lines) == {200: 200}


def test_previews_that_wait_for_a_model_leave_threads_for_others(server, api, lab, model):
    api.put("/settings/llm", json={"max_concurrency": 64}).raise_for_status()
    model.delay = 3
    config = {"kind": "custom_judge", "criteria": "The answer is polite."}
    body = jsontext.dumps({"config": config, "sample": {"input": "Hi", "output": "Hello."}})
    with crowd(server, 50, "POST", f"{lab.path}/evaluators/preview", body) as lines:
        wait_for(lambda: len(model.calls) == 50)
        assert statuses(lines) == {200: 50}
    # The threads that all routes share number 40.
    assert model.most_in_flight > 40
