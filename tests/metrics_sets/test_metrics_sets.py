from concurrent.futures import ThreadPoolExecutor

import pytest

from opengrade_app.evaluators.kinds import KINDS
from opengrade_app.metrics_sets.pack import SEED_KINDS
from tests.offline import UNKNOWN, Lab, body


def make_set(lab, *kinds, name="set"):
    return lab.create("metrics-sets", name=name, entries=[{"kind": kind} for kind in kinds])


def ensure(lab):
    return body(lab.api.post(f"{lab.path}/metrics-pack/ensure"))


def kinds(metrics_set):
    return [entry["kind"] for entry in metrics_set["entries"]]


def evaluate_pack(lab, experiment, request=None):
    return lab.api.post(f"/experiments/{experiment['id']}/evaluate-pack", json=request)


def scored_by(answer):
    return [run["evaluator_name"] for run in body(answer)["runs"]]


def test_the_pack_is_made_once_and_is_the_default_set(lab, api):
    assert api.get(f"{lab.path}/metrics-pack").status_code == 404
    with ThreadPoolExecutor(4) as pool:
        pack, *others = pool.map(ensure, [lab] * 4)
    assert others == [pack] * 3 and pack["is_project_default"]
    assert kinds(pack) == [kind for kind in SEED_KINDS if kind in KINDS]
    assert all(entry["is_default"] and entry["evaluator_id"] for entry in pack["entries"])
    assert body(api.get(f"{lab.path}/metrics-sets")) == [body(api.get(f"{lab.path}/metrics-pack"))]
    assert body(api.get(f"/metrics-sets/{pack['id']}")) == pack
    assert api.delete(f"/metrics-sets/{pack['id']}").status_code == 409


def test_the_pack_leaves_out_a_name_that_the_project_scores_itself(lab):
    dataset = lab.dataset(1)
    lab.score(lab.experiment(dataset), dataset, [1], name="mrr")
    assert "mrr" not in kinds(ensure(lab)) and "hit_at_k" in kinds(ensure(lab))


def test_an_entry_sent_back_with_a_new_threshold_gets_a_new_evaluator_version(lab, api):
    first, second, *_others = ensure(lab)["entries"]
    entries = [first | {"threshold": 0.25}, second]
    changed, same = body(api.put(f"{lab.path}/metrics-pack", json={"entries": entries}))["entries"]
    evaluator = body(api.get(f"/evaluators/{changed['evaluator_id']}"))
    assert (evaluator["version"], evaluator["metrics"][0]["threshold"]) == (2, 0.25)
    assert same == second and changed["is_default"]
    assert ensure(lab)["entries"] == [changed, same]


def test_a_set_changes_in_place_until_it_is_pinned_and_then_by_version(lab, api):
    original = make_set(lab, "mrr", "latency")
    path = f"/metrics-sets/{original['id']}"
    mrr, latency = (f"{path}/entries/{entry['id']}" for entry in original["entries"])
    assert [api.delete(latency).status_code for _ in range(2)] == [204, 404]
    edited = body(api.patch(path, json={"description": "Retrieval"}))
    assert (edited["description"], edited["version"], kinds(edited)) == ("Retrieval", 1, ["mrr"])

    lab.experiment(lab.dataset(1), metrics_set_id=original["id"])
    refused = [api.patch(path, json={"entries": []}), api.delete(mrr), api.delete(path)]
    assert [answer.status_code for answer in refused] == [409] * 3
    second = body(api.post(f"{path}/version", json={"entries": [{"kind": "ndcg"}]}), 201)
    third = body(api.post(f"{path}/version"), 201)
    assert [(each["version"], kinds(each)) for each in (second, third)] == [
        (2, ["ndcg"]),
        (3, ["mrr"]),
    ]
    assert body(api.get(path)) == edited
    assert api.delete(f"/metrics-sets/{third['id']}").status_code == 204
    listed = api.get(f"{lab.path}/metrics-sets", params={"name": "set", "limit": 1})
    assert body(listed) == [second]


def test_a_pinned_pack_gives_way_to_its_next_version(lab, api):
    pack, path = ensure(lab), f"{lab.path}/metrics-pack"
    lab.experiment(lab.dataset(1), metrics_set_id=pack["id"])
    assert api.put(path, json={"entries": []}).status_code == 409
    seed = f"/metrics-sets/{pack['id']}/entries/{pack['entries'][0]['id']}"
    assert api.delete(seed).status_code == 409
    successor = body(api.post(f"/metrics-sets/{pack['id']}/version"), 201)
    assert body(api.put(path, json={"entries": []}))["id"] == successor["id"]


@pytest.mark.parametrize(
    ("new", "status"),
    [
        ({"name": "set"}, 409),
        ({"entries": [{"kind": "vibes"}]}, 400),
        ({"entries": [{"kind": "mrr"}, {"kind": "mrr"}]}, 400),
        ({"entries": [{"kind": "mrr", "config": {"kk": 1}}]}, 400),
        ({"entries": [{"kind": "mrr", "evaluator_id": UNKNOWN}]}, 404),
    ],
)
def test_a_bad_set_is_refused(lab, new, status):
    make_set(lab)
    answer = lab.api.post(f"{lab.path}/metrics-sets", json={"name": "other", **new})
    assert answer.status_code == status


def test_evaluate_pack_takes_the_requests_set_then_the_pin_then_the_default(lab):
    dataset = lab.dataset(1)
    own = lab.evaluator("regex", name="cites", pattern=r"\[\d\]")
    entries = [{"kind": "cites", "evaluator_id": own["id"]}, {"kind": "mrr", "enabled": False}]
    pinned = lab.create("metrics-sets", name="pinned", entries=entries)
    asked = {"metrics_set_id": make_set(lab, "exact_match")["id"]}
    unpinned = lab.experiment(dataset, ["a0"])
    assert scored_by(evaluate_pack(lab, unpinned)) == kinds(ensure(lab))
    assert lab.get(unpinned)["metrics_set_id"] is None

    experiment = lab.experiment(dataset, ["a0"], metrics_set_id=pinned["id"])
    assert scored_by(evaluate_pack(lab, experiment, asked)) == ["exact_match"]
    assert scored_by(evaluate_pack(lab, experiment, {"save_as_default": True})) == ["cites"]
    saved = body(evaluate_pack(lab, experiment, asked | {"save_as_default": True}))
    assert saved["experiment"]["metrics_set_id"] == asked["metrics_set_id"]
    assert scored_by(evaluate_pack(lab, experiment, {})) == ["exact_match"]


def test_evaluate_pack_refuses_a_foreign_missing_or_empty_set(lab, api):
    experiment = lab.experiment(lab.dataset(1))
    foreign, empty = make_set(Lab(api), "mrr"), make_set(lab)
    for set_id, status in [(foreign["id"], 404), (UNKNOWN, 404), (empty["id"], 400)]:
        request = {"metrics_set_id": set_id, "save_as_default": True}
        assert evaluate_pack(lab, experiment, request).status_code == status
    assert lab.get(experiment) == experiment
