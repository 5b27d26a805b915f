from datetime import UTC, datetime, timedelta

from tests.monitoring.support import post_scores, store_interaction
from tests.offline import Lab


def overview(watched):
    return watched.get("/overview", since=(datetime.now(UTC) - timedelta(days=1)).isoformat())


def test_an_empty_project_and_bad_windows(watched):
    empty = overview(watched)
    assert (empty["live"]["n_interactions"], empty["live"]["fail_rate"]) == (0, None)
    assert (empty["offline"]["latest_experiment"], empty["offline"]["compare"]) == (None, None)
    assert watched.request("/overview").status_code == 422
    assert watched.request("/overview", since="2026-02-02", until="2026-01-01").status_code == 400
    watched.new_project()
    assert watched.request("/overview", since="2026-01-01").status_code == 404


def test_a_thumbs_down_fails_an_interaction_and_a_judges_error_does_not(watched, database):
    [trace_id] = watched.traffic(1)
    post_scores(watched, (trace_id, "thumbs", 0, {"source": "human"}))
    judged = store_interaction(watched, ("grounded", 0.2, "FAIL"), ("relevant", 0.3, "FAIL"))
    disliked = store_interaction(watched, ("grounded", 1, "PASS"), source_trace_id=trace_id)
    store_interaction(watched, ("grounded", None, "ERROR"))
    store_interaction(watched)
    live = overview(watched)["live"]
    assert [live[key] for key in ("n_interactions", "n_failed", "fail_rate")] == [4, 2, 0.5]
    assert live["mean_score"] == 0.5
    assert sum(bucket["n_failed"] for bucket in live["series"]) == 2
    assert [each["id"] for each in live["attention"]] == [str(disliked), str(judged)]


def test_a_regression_and_a_firing_alert_show(watched, api):
    lab = Lab(api, watched.get(""))
    dataset = lab.dataset(12)
    for name, score in [("before", 1), ("after", 0)]:
        lab.score(lab.experiment(dataset, ["x"] * 12, name=name), dataset, [score] * 12)
    watched.rule("traffic", 1, operator="lt")
    watched.evaluate()
    found = overview(watched)
    offline = found["offline"]
    assert (offline["n_datasets"], offline["n_experiments"], found["warnings"]) == (1, 2, [])
    assert offline["latest_experiment"]["experiment"]["name"] == "after"
    assert [each["metric"] for each in offline["regressions"]] == ["quality"]
    assert [each["name"] for each in found["firing_alerts"]] == ["traffic"]
