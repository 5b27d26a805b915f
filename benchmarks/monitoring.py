"""Times monitoring, alerts and retention on a week of scored traces, made by SQL.

Run it from the checkout: python -m benchmarks.monitoring [TRACES]
"""

import sys
from datetime import UTC, datetime, timedelta

import httpx
import psycopg

from benchmarks.harness import fresh_server, milliseconds, print_table

_TRACES = """
    INSERT INTO traces (
        project_id, trace_id, name, status, start_time, duration_ms, total_tokens, cost_usd,
        version, root_ended, updated_at, n_spans, n_unpriced, tags, metadata_keys, labels,
        input, output
    )
    SELECT %(project)s, md5(i::text), 'chat', CASE WHEN random() < 0.02 THEN 'error' ELSE 'ok' END,
        now() - interval '7 days' * (1 - i::float / %(n)s), random() * 3000, 120, 0.001,
        4 * i / %(n)s, true, now(), 5, 0, '{}', '{}', '{}', repeat('q', 100), repeat('a', 150)
    FROM generate_series(1, %(n)s::int) AS i
"""
_SCORES = """
    INSERT INTO scores (
        id, created_at, updated_at, project_id, trace_id, name, source, value, label
    )
    SELECT gen_random_uuid(), start_time, start_time, project_id, trace_id, metric, 'sdk', random(),
        CASE WHEN random() < 0.05 THEN 'FAIL' ELSE 'PASS' END
    FROM traces, unnest(ARRAY['grounded', 'relevant', 'polite']) AS metric ORDER BY start_time
"""
_RULE = {"name": "any", "metric": "score_fail_rate", "score_name": "polite", "threshold": 0.5}


def main(n_traces: int) -> None:
    with (
        fresh_server() as server,
        httpx.Client(base_url=f"{server.url}/api/v1", timeout=3600, trust_env=False) as api,
    ):
        project = api.post("/projects", json={"name": "busy"}).json()["id"]
        with psycopg.connect(server.database_url, autocommit=True) as database:
            database.execute(_TRACES, {"project": project, "n": n_traces})
            database.execute(_SCORES)
            database.execute("VACUUM ANALYZE")
        home = f"/projects/{project}"
        api.post(f"{home}/alert-rules", json=_RULE).raise_for_status()
        api.put(f"{home}/retention", json={"retention_days": 6}).raise_for_status()

        def timed(method: str, path: str, times: int = 10, **query: str) -> tuple[float, float]:
            request = api.build_request(method, home + path, params=query)
            return milliseconds(lambda: api.send(request).raise_for_status(), times)

        week = (datetime.now(UTC) - timedelta(days=7)).isoformat()
        rows = [
            ("a week's monitoring", *timed("GET", "/monitoring", 10, since=week)),
            ("a day's monitoring", *timed("GET", "/monitoring")),
            ("a week's versions", *timed("GET", "/monitoring/versions", 10, since=week)),
            ("traces with a failed score", *timed("GET", "/traces", 10, failed_score="polite")),
            ("an hour's alert rule", *timed("POST", "/alert-rules/evaluate")),
            ("dry run of a day's purge", *timed("GET", "/retention")),
            ("that purge, without spans", *timed("POST", "/retention/purge", 1)),
        ]
    print_table(f"{n_traces:,} traces, 3 scores each", ["Request", "Median ms", "p95 ms"], rows)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200_000)
