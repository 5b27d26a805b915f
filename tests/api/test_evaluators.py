import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from opengrade_app.db.engine import transaction
from opengrade_app.errors import Conflict, Invalid
from opengrade_app.evaluators.kinds import build_grader
from opengrade_app.evaluators.sample import Sample
from opengrade_app.evaluators.service import ensure_client_evaluator, get_evaluator
from opengrade_app.evaluators.verdict import Direction, Metric


@pytest.fixture
def path(project):
    return f"/projects/{project['slug']}/evaluators"


@pytest.fixture
def create(api, path):
    return lambda name, **config: api.post(path, json={"name": name, "config": config})


def test_created_evaluator_spells_out_its_defaults(api, path):
    body = {"name": "found", "type": "deterministic", "config": {"kind": "hit_at_k"}}
    answer = api.post(path, json=body)
    created = answer.json()
    assert answer.status_code == 201
    assert created["config"] == {"kind": "hit_at_k", "threshold": 0.8, "k": 5}
    assert created["metrics"] == [{"name": "found", "direction": "higher", "threshold": 0.8}]
    assert api.get(f"/evaluators/{created['id']}").json() == created


def test_changed_config_is_the_next_version_and_the_same_config_the_same(api, path, create):
    configs = [{}, {"k": 5}, {"k": 3}, {"k": 3, "threshold": 1}, {"threshold": 0.8}]
    versions = [create("found", kind="hit_at_k", **config).json()["version"] for config in configs]
    assert versions == [1, 1, 2, 3, 1]
    create("another", kind="contains")

    def listed(**query):
        return [(row["name"], row["version"]) for row in api.get(path, params=query).json()]

    assert listed(latest=True) == [("another", 1), ("found", 3)]
    assert listed(name="found", limit=2, offset=1) == [("found", 2), ("found", 1)]


def test_requests_at_the_same_moment_make_each_version_once(create):
    with ThreadPoolExecutor(8) as pool:
        answers = pool.map(lambda k: create("found", kind="mrr", k=k).json(), [1, 2] * 4)
    assert sorted({(row["version"], row["id"]) for row in answers})[-1][0] == 2


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({}, "no kind"),
        ({"kind": ["mrr"]}, "one of: exact_match"),
        ({"kind": "mrr", "top": 3}, "its options are: threshold, k"),
        ({"kind": "mrr", "k": 0}, "k: "),
        ({"kind": "mrr", "threshold": 80}, "threshold: "),
        ({"kind": "regex"}, "pattern: "),
        ({"kind": "client"}, "client-results"),
        ({"kind": "regex", "pattern": "(?=a)"}, "Look-ahead"),
    ],
)
def test_bad_config_is_400(api, path, create, config, message):
    preview = api.post(f"{path}/preview", json={"config": config, "sample": {}})
    for answer in (create("bad", **config), preview):
        assert answer.status_code == 400
        assert message in answer.json()["detail"]
    assert api.get(path).json() == []


@pytest.mark.parametrize(
    ("config", "status", "message"),
    [
        ({"kind": "contains", "value": "x" * 300_000}, 413, "256 KiB"),
        ({"kind": "regex", "pattern": "a" * 2001}, 422, "at most 2000"),
        ({"kind": "regex", "pattern": r"\pL{1000}"}, 422, "smaller repeat"),
        ({"kind": "regex", "pattern": "(a{1000}){1000}"}, 422, "smaller repeat"),
        ({"kind": "json_schema", "schema": {"allOf": [{}] * 20_001}}, 422, "20,000 parts"),
        ({"kind": "mrr", "k": 1001}, 422, "1000"),
        (
            {"kind": "questions", "questions": {"q": {"type": "noul", "instructions": "?" * 4001}}},
            422,
            "at most 4000",
        ),
    ],
    ids=range(7),
)
def test_config_past_a_limit_is_413_or_422(api, path, create, config, status, message):
    preview = api.post(f"{path}/preview", json={"config": config, "sample": {}})
    for answer in (create("large", **config), preview):
        assert answer.status_code == status
        assert message in answer.json()["detail"]


def test_type_must_be_that_of_the_kind(api, path):
    body = {"name": "found", "type": "llm_judge", "config": {"kind": "mrr"}}
    assert api.post(path, json=body).status_code == 400


@pytest.mark.parametrize("reference", [uuid.UUID(int=1), "nonsense"])
def test_unknown_evaluator_is_404(api, reference):
    assert api.get(f"/evaluators/{reference}").status_code == 404


def test_preview_grades_and_stores_nothing(api, path):
    sample = {"documents": [{"id": 1}, {"id": 2}], "metadata": {"expected_doc_ids": ["2"]}}
    preview = api.post(f"{path}/preview", json={"config": {"kind": "mrr"}, "sample": sample}).json()
    assert (preview["score"], preview["label"]) == (0.5, "PASS")
    assert [score["metric"] for score in preview["scores"]] == ["mrr"]
    assert api.get(path).json() == []


def test_kinds_are_listed_with_their_options(api):
    kinds = {kind["kind"]: kind for kind in api.get("/evaluator-kinds").json()}
    assert kinds["regex"]["config_schema"]["required"] == ["pattern"]
    assert "schema" in kinds["json_schema"]["config_schema"]["properties"]


def test_stored_evaluator_grades(database, create):
    created = create("shape", kind="json_schema", schema={"type": "array"}).json()
    with transaction() as session:
        grader = build_grader(get_evaluator(session, created["id"]))
    outcomes = grader.grade([Sample(output="[]"), Sample(output="{}")])
    assert [(one.metric, one.value) for [one] in outcomes] == [("shape", 1), ("shape", 0)]


def test_client_evaluators_have_versions_and_names_of_their_own(database, project, create):
    def ensure(metric, config=None):
        with transaction() as session:
            return ensure_client_evaluator(session, uuid.UUID(project["id"]), metric, config)

    first = ensure(Metric("tone"))
    assert ensure(Metric("tone"), {}) == first
    assert ensure(Metric("tone"), {"version": 2}).version == 2
    assert ensure(Metric("tone", Direction.LOWER)).version == 3
    with pytest.raises(Invalid, match="your own code"):
        build_grader(first)

    assert create("tone", kind="contains").status_code == 409
    create("taken", kind="contains")
    with pytest.raises(Conflict):
        ensure(Metric("taken"))
