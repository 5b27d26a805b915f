"""Times reading traces through HTTP, on a project that the load generator filled."""

from datetime import UTC, datetime, timedelta
from typing import Any

import httpx

from benchmarks.harness import load_generator, milliseconds, print_table

_TIMES = 40
_LIST_MS, _SEARCH_MS, _MONITORING_MS = 25, 100, 300


def time_reads(project_url: str, n_spans: int) -> None:
    with httpx.Client(base_url=project_url, timeout=120, trust_env=False) as client:
        rows = []
        for label, path, query, target in _reads(client.get("/traces").json()):
            request = client.build_request("GET", path, params=query)
            median, p95 = milliseconds(
                lambda request=request: client.send(request).raise_for_status(), _TIMES
            )
            rows.append(
                (label, median, p95, target or "", "missed" * bool(target and p95 > target))
            )
    print_table(f"Reads at {n_spans:,} spans", ["Read", "Median ms", "p95 ms", "Target", ""], rows)


def _reads(first_page: dict[str, Any]) -> list[tuple[str, str, dict[str, Any], int | None]]:
    trace = first_page["items"][-1]
    words = load_generator().vocabulary()
    week = {"since": (datetime.now(UTC) - timedelta(days=7)).isoformat()}
    filters = {
        "list": {},
        "next page": {"cursor": first_page["next_cursor"]},
        "environment and version": {"environment": "staging", "version": "1.5.0"},
        "errors": {"status": "error"},
        "user": {"user_id": trace["user_id"]},
        "session": {"session_id": trace["session_id"]},
        "absent name": {"name": "absent"},
        "common tag": {"tag": "beta"},
        "absent tag": {"tag": "absent"},
        "tag and metadata": {"tag": "web", "metadata": "tenant:tenant-3"},
    }
    searches = {
        "common word": {"search": words[0]},
        "middling word": {"search": words[500]},
        "rare word": {"search": words[40_000]},
        "absent word": {"search": "zzzz"},
        "prefix": {"search": words[2000][:4]},
        "common and rare word": {"search": f"{words[0]} {words[40_000]}"},
        "word, tag and metadata": {"search": words[0], **filters["tag and metadata"]},
    }
    return [
        *((label, "/traces", query, _LIST_MS) for label, query in filters.items()),
        ("one trace", f"/traces/{trace['trace_id']}", {}, _LIST_MS),
        *((f"search: {label}", "/traces", query, _SEARCH_MS) for label, query in searches.items()),
        ("a week's monitoring", "/monitoring", week, _MONITORING_MS),
        ("a week's versions", "/monitoring/versions", week, _MONITORING_MS),
        ("a week's monitoring facets", "/monitoring/facets", week, _MONITORING_MS),
        ("trace facets", "/traces/facets", {}, None),
    ]
