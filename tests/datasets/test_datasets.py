from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.offline import UNKNOWN, body


def add(lab, dataset, **item):
    return lab.api.post(f"/datasets/{dataset['id']}/items", json={"input": "new", **item})


def inputs(lab, dataset_id):
    return [item["input"] for item in lab.read(dataset_id)["items"]]


def versions(lab, dataset):
    return body(lab.api.get(f"{lab.path}/datasets", params={"name": dataset["name"]}))[::-1]


def test_datasets_are_listed_and_their_names_are_their_own(lab):
    plain, rag = lab.dataset(0, name="plain"), lab.dataset(0, name="rag", task_type="rag_qa")
    assert (plain["version"], plain["immutable"], plain["task_type"]) == (1, False, "generic")
    path = f"{lab.path}/datasets"
    for params, found in [
        ({}, [rag, plain]),
        ({"task_type": "rag_qa"}, [rag]),
        ({"name": "plain"}, [plain]),
        ({"limit": 1, "offset": 1}, [plain]),
    ]:
        listed = body(lab.api.get(path, params=params))
        assert [each["id"] for each in listed] == [each["id"] for each in found]
    assert lab.api.post(path, json={"name": "plain"}).status_code == 409
    assert lab.api.post(path, json={"name": "x", "task_type": "poetry"}).status_code == 422
    assert lab.api.get(f"/datasets/{UNKNOWN}").status_code == 404


def test_an_item_comes_back_as_it_went_in(lab):
    item = {
        "key": "k1",
        "input": {"order": 9007199254740993, "big": 2**80, "a": "tab\there \\N"},
        "expected_output": ["x"],
        "actual_output": 0,
        "context": {"documents": []},
        "metadata": {"z": 1, "a": None},
        "source_trace_id": "ab" * 16,
    }
    dataset = lab.dataset(0)
    added = body(add(lab, dataset, **item), 201)
    assert item.items() <= added.items() and list(added["input"]) == list(item["input"])
    assert lab.read(dataset["id"])["items"] == [added]
    assert add(lab, dataset, key="k1").status_code == 409
    assert add(lab, dataset, input=None).status_code == 422


@pytest.mark.parametrize("ids", [None, [], [""], "d1"])
def test_a_rag_qa_item_needs_expected_documents(lab, ids):
    dataset = lab.dataset(0, task_type="rag_qa")
    assert add(lab, dataset, metadata={"expected_doc_ids": ids}).status_code == 400
    assert add(lab, dataset, metadata={"expected_doc_ids": ["d1"]}).status_code == 201


def test_items_page_and_search(lab):
    dataset = lab.dataset([{"input": text} for text in ['Say "Hi"', {"q": "hi"}, "bye"]])
    path = f"/datasets/{dataset['id']}/items"
    page = body(lab.api.get(path, params={"search": "hi", "limit": 1, "offset": 1}))
    assert page == {"items": dataset["items"][1:2], "total": 2}
    assert body(lab.api.get(path, params={"search": 'say "hi'}))["total"] == 1
    assert body(lab.api.get(path))["total"] == 3


def test_an_evaluated_version_forks_once_and_never_changes(lab):
    first = lab.dataset(1)
    experiment = lab.experiment(first)
    assert body(add(lab, first, input="early"), 201)["dataset_id"] == first["id"]
    lab.evaluate(experiment)
    second_id = body(add(lab, first, input="late"), 201)["dataset_id"]
    imported = body(lab.upload(first, b"input\nlater\n"))
    assert (imported["dataset_id"], imported["version"]) == (second_id, 2)
    assert imported["forked_from_dataset_id"] == first["id"]
    assert inputs(lab, first["id"]) == ["q0", "early"]
    assert inputs(lab, second_id) == ["q0", "early", "late", "later"]

    lab.evaluate(lab.experiment({"id": second_id}))
    third_id = body(add(lab, first), 201)["dataset_id"]
    assert inputs(lab, third_id) == ["q0", "early", "late", "later", "new"]
    states = [
        (each["version"], each["immutable"], each["n_items"]) for each in versions(lab, first)
    ]
    assert states == [(1, True, 2), (2, True, 4), (3, False, 5)]
    newest = body(lab.api.get(f"{lab.path}/datasets", params={"latest": True}))
    assert [each["id"] for each in newest] == [third_id]


def test_writes_that_race_an_evaluation_are_all_kept_and_fork_once(lab):
    dataset, evaluator = lab.dataset(1), lab.evaluator()
    experiment = lab.experiment(dataset)
    with ThreadPoolExecutor(6) as pool:
        writes = [pool.submit(add, lab, dataset, input=f"w{n}") for n in range(6)]
        scoring = pool.submit(lab.evaluate, experiment, evaluator)
        writes += [pool.submit(add, lab, dataset, input=f"w{n}") for n in range(6, 24)]
        [run] = scoring.result()["runs"]
        writes += [pool.submit(add, lab, dataset, input=f"w{n}") for n in range(24, 30)]
    assert {write.result().status_code for write in writes} == {201}
    frozen, tip = versions(lab, dataset)
    assert len(run["results"]) == frozen["n_items"] == len(inputs(lab, frozen["id"]))
    assert sorted(inputs(lab, tip["id"])) == sorted(["q0", *(f"w{n}" for n in range(30))])


def test_removing_an_item_spares_a_version_that_an_experiment_uses(lab):
    dataset = lab.dataset()
    path = f"/datasets/{dataset['id']}/items"
    first, second, third = (item["id"] for item in dataset["items"])
    assert body(lab.api.delete(f"{path}/{first}"))["version"] == 1
    experiment = lab.experiment(dataset)
    successor = body(lab.api.delete(f"{path}/{second}"))
    assert (successor["version"], inputs(lab, successor["dataset_id"])) == (2, ["q2"])
    assert inputs(lab, dataset["id"]) == ["q1", "q2"]
    assert lab.api.delete(f"{path}/{second}").status_code == 404
    assert lab.api.delete(f"/datasets/{successor['dataset_id']}/items/{third}").status_code == 404
    assert len(lab.evaluate(experiment)["runs"][0]["results"]) == 2


def test_a_list_of_items_is_added_whole_or_not_at_all(lab):
    dataset = lab.dataset(0)
    path = f"/datasets/{dataset['id']}/items"
    for bad in ([], [{"input": "q"}, {"input": None}]):
        body(lab.api.post(path, json=bad), 422)
    added = body(lab.api.post(path, json=[{"input": "q0"}, {"input": "q1"}]), 201)
    assert len(added) == 2 and added == lab.read(dataset["id"])["items"]
