from datetime import UTC, datetime, timedelta

from tests.offline import body
from tests.otlp import Tracing, new_trace_id, span


class Watched(Tracing):
    """A project with traffic and alert rules."""

    def __init__(self, server):
        super().__init__(server)
        self.send()

    def call(self, method, path, json=None):
        below = "" if path.startswith("/alert-rules/") and "evaluate" not in path else self.home
        return self.client.request(method, f"/api/v1{below}{path}", json=json)

    @property
    def home(self):
        return f"/projects/{self.slug}"

    def traffic(self, n, *, errors=0, minutes_ago=1, attributes=None, resource=None, ms=100):
        start = datetime.now(UTC) - timedelta(minutes=minutes_ago)
        ids = [new_trace_id() for _ in range(n)]
        spans = (
            span(each, 1, attributes, start=start, ms=ms, status={"code": 2 * (number < errors)})
            for number, each in enumerate(ids)
        )
        self.send(*spans, resource=resource)
        return ids

    def try_rule(self, metric="error_rate", threshold=0.2, **fields):
        new = {"name": metric, "metric": metric, "threshold": threshold} | fields
        return self.call("POST", "/alert-rules", new)

    def rule(self, *arguments, **fields):
        return body(self.try_rule(*arguments, **fields), 201)

    def change(self, rule, **fields):
        return self.call("PATCH", f"/alert-rules/{rule['id']}", fields)

    def evaluate(self):
        return body(self.call("POST", "/alert-rules/evaluate"))

    def events(self, **query):
        """Oldest first."""
        return self.get("/alert-events", **query)[::-1]
