import json
from datetime import UTC, datetime, timedelta

import pytest

import opengrade
from opengrade.errors import BadConfiguration, Conflict, CouldNotRun, NotFound


def test_every_exported_name_exists():
    assert all(callable(getattr(opengrade, name)) for name in opengrade.__all__)
    assert not hasattr(opengrade, "evalute")


def test_an_experiment_by_hand(client, project, tmp_path):
    slug, experiments = project["slug"], client.experiments
    (tmp_path / "a.csv").write_text("input,expected_output\na,A\n")
    dataset = client.datasets.create(slug, "golden")
    assert client.datasets.import_file(dataset["id"], tmp_path / "a.csv")["created"] == 1
    assert json.loads(client.datasets.export(dataset["id"], "jsonl"))["input"] == "a"
    config = client.app_configs.create(slug, "bot", model={"name": "m"})
    client.app_configs.set_alias(slug, "live", config["id"])
    assert client.app_configs.list(slug) == [client.app_configs.get(config["id"])]
    assert len(client.app_configs.aliases(slug)) == 1
    evaluator = client.evaluators.create(slug, "same", {"kind": "exact_match"})
    assert client.evaluators.preview(slug, evaluator["config"], output="a", expected_output="a")[
        "score"
    ]
    [item] = client.datasets.items(dataset["id"])

    def scored(answer):
        made = experiments.create(slug, answer, dataset["id"], app_config_alias="live")["id"]
        experiments.put_outputs(made, [{"dataset_item_id": item["id"], "actual_output": answer}])
        experiments.evaluate(made, [evaluator["id"]])
        return made

    right, wrong = scored("A"), scored("B")
    assert experiments.compare_items(wrong, right, regressions_only=True)["total"] == 1
    assert not experiments.release_check(slug, wrong, {"same": {"min": 1}}).passed
    client.aliases.set(slug, "main", right, note="by hand")
    assert [alias["experiment_id"] for alias in client.aliases.list(slug)] == [right]
    client.aliases.delete(slug, "main")
    assert client.aliases.history(slug, "main")[0]["note"] == "by hand"

    with pytest.raises(Conflict):
        client.datasets.delete(dataset["id"])
    experiments.delete(wrong)
    with pytest.raises(NotFound):
        experiments.get(wrong)


def test_a_metrics_set_comes_and_goes(client, project):
    made = client.metrics_sets.create(project["id"], "basics", [{"kind": "mrr"}])
    assert client.metrics_sets.get(made["id"]) == made
    client.metrics_sets.delete(made["id"])
    assert client.metrics_sets.list(project["id"], name="basics") == []


def test_a_project_is_found_by_any_spelling_and_made_once(client, project):
    name = f"Café / {project['slug']}"
    made = client.projects.ensure(name)
    assert [client.projects.ensure(each) for each in (name, name.upper(), made["id"])] == [made] * 3


@pytest.mark.usefixtures("connected")
def test_a_search_goes_through_every_page(client, project):
    for _ in range(201):
        with opengrade.span("one", tags=["a"]):
            pass
    assert opengrade.flush(60)
    since = datetime.now(UTC) - timedelta(hours=1)
    found = client.traces.search(project["id"], tag=["a"], since=since)
    assert len({trace["trace_id"] for trace in found}) == 201


def test_an_empty_name_reaches_no_other_route(client, project):
    for alias in ("", ".."):
        with pytest.raises(BadConfiguration, match="empty or only dots"):
            client.aliases.delete(project["id"], alias)


def test_a_503_is_tried_again_only_where_that_is_safe(relay, project):
    relay.fault = lambda *_request: 503
    with opengrade.Client(relay.url) as client:
        for call, tries in [
            (lambda: client.datasets.create(project["id"], "once"), 1),
            (lambda: client.datasets.list(project["id"]), 4),
            (lambda: client.evaluators.create(project["id"], "same", {"kind": "mrr"}), 4),
        ]:
            relay.requests.clear()
            with pytest.raises(CouldNotRun, match="503"):
                call()
            assert len(relay.requests) == tries


@pytest.mark.usefixtures("connected")
def test_retention_is_set_on_the_configured_project(api, project):
    with opengrade.Client() as client:
        for days in (30, None):
            assert client.projects.set_retention(days)["retention_days"] == days
            assert api.get(f"/projects/{project['id']}/retention").json()["effective_days"] == days
