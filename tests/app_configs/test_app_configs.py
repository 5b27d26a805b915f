from concurrent.futures import ThreadPoolExecutor

from tests.offline import UNKNOWN, Lab, body


def pin(lab, config, alias="prod"):
    path = f"{lab.path}/app-config-aliases/{alias}"
    return lab.api.put(path, json={"app_config_id": config["id"]})


def test_each_post_is_the_next_version_and_equal_content_has_an_equal_hash(lab, api):
    first, second = (lab.create("app-configs", name="a/b", model={"t": t}) for t in (0, 1))
    other = lab.create("app-configs", name="z", model={"t": 0}, description="same content")
    assert (first["version"], second["version"], first["prompt"]) == (1, 2, {})
    assert first["content_hash"] == other["content_hash"] != second["content_hash"]
    path = f"{lab.path}/app-configs"
    assert body(api.get(path, params={"latest": True})) == [second, other]
    assert body(api.get(path, params={"name": "z"})) == [other]
    assert body(api.get(f"{path}/by-name/a%2Fb/versions")) == [first, second]
    assert body(api.get(f"/app-configs/{first['id']}")) == first
    assert api.get(f"/app-configs/{UNKNOWN}").status_code == 404
    assert api.post(path, json={"name": " "}).status_code == 400
    assert api.post(path, json={"name": "n" * 201}).status_code == 422


def test_versions_made_at_once_get_a_number_each(lab):
    with ThreadPoolExecutor(6) as pool:
        made = pool.map(lambda _: lab.create("app-configs", name="c"), range(6))
    assert sorted(each["version"] for each in made) == [1, 2, 3, 4, 5, 6]


def test_an_alias_pins_a_config_of_its_own_project(lab, api):
    first, second = (lab.create("app-configs", name="c") for _ in range(2))
    pin(lab, first)
    pinned, path = body(pin(lab, second)), f"{lab.path}/app-config-aliases"
    assert pinned["app_config"] == {"id": second["id"], "name": "c", "version": 2}
    assert body(api.get(path)) == [pinned]
    assert pin(Lab(api), first).status_code == pin(lab, first, "%20").status_code == 400
    assert pin(lab, {"id": UNKNOWN}).status_code == 404
    assert [api.delete(f"{path}/prod").status_code for _ in range(2)] == [204, 404]


def test_an_experiment_snapshots_its_config(lab, api):
    parts = {"prompt": {"system": "Be brief."}, "model": {"name": "m"}, "retrieval": {"k": 3}}
    config, dataset = lab.create("app-configs", name="c", **parts), lab.dataset(1)
    pin(lab, config)
    experiment = lab.experiment(dataset, app_config_alias="prod")
    pin(lab, lab.create("app-configs", name="c"))
    assert (lab.get(experiment)["model_config"], experiment["app_config_id"]) == (
        parts,
        config["id"],
    )
    params = api.patch(f"/experiments/{experiment['id']}/params", json={"params": {"k": 1}})
    assert params.status_code == 409
    for fields, status in [
        ({"app_config_id": config["id"], "app_config_alias": "prod"}, 400),
        ({"app_config_id": config["id"], "model_config": {"k": 1}}, 400),
        ({"app_config_alias": "unknown"}, 400),
        ({"app_config_id": UNKNOWN}, 404),
    ]:
        new = {"name": "try", "dataset_id": dataset["id"], **fields}
        assert api.post(f"{lab.path}/experiments", json=new).status_code == status
