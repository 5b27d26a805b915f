"""The datasets that `evaluate` takes, and what running again does to them."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import opengrade
from opengrade.errors import BadConfiguration

pytestmark = pytest.mark.usefixtures("connected")

CSV = "\ufeffquestion;expected answer\r\n" + "".join(f"q{n};Q{n}\r\n" for n in range(6))


def run(dataset, **options):
    return opengrade.evaluate(dataset, str.upper, "exact_match", **options)


@pytest.fixture
def versions(client, project):
    return lambda: [
        (d["name"], d["version"], d["n_items"]) for d in client.datasets.list(project["id"])
    ]


@pytest.fixture
def file(tmp_path):
    (tmp_path / "cases.csv").write_text(CSV, newline="")
    return tmp_path / "cases.csv"


def test_the_same_file_is_one_version_and_a_changed_one_still_pairs(file, versions):
    first = run(file)
    run(str(file))
    assert (first.scores["exact_match"].mean_score, versions()) == (1, [("cases.csv", 1, 6)])

    file.write_text(CSV.replace("q0;Q0", "new;NEW\r\nnewer;NEWER"), newline="")
    assert run(file, baseline=first).comparison["metrics"][0]["n_paired"] == 5
    file.write_text(CSV, newline="")
    run(file)
    assert versions() == [("cases.csv", 2, 7), ("cases.csv", 1, 6)]


def test_rows_pair_with_the_file_that_holds_the_same(file, versions):
    rows = [(f"q{n}", f"Q{n}") for n in range(6)]
    first = run(file)
    assert run(rows, baseline=first).comparison["metrics"][0]["n_paired"] == 6
    run(iter(rows))
    assert versions() == [("upper (rows)", 1, 6), ("cases.csv", 1, 6)]


def test_a_name_or_id_means_a_dataset_on_the_server(client, project):
    dataset = client.datasets.create(project["id"], "golden")
    with pytest.raises(BadConfiguration, match="no items"):
        run("golden")
    client.datasets.add_items(dataset["id"], [{"input": "a"}])
    assert run("golden").n_items == 1
    client.datasets.add_items(dataset["id"], [{"input": "b"}])
    assert (run("golden").n_items, run(dataset["id"]).n_items) == (2, 1)


def test_a_file_takes_nothing_from_a_dataset_of_its_name(client, project, file, versions):
    dataset = client.datasets.create(project["id"], "cases.csv")
    client.datasets.add_items(dataset["id"], [{"input": "typed by hand"}])
    run(file)
    assert versions() == [("cases.csv", 2, 6), ("cases.csv", 1, 1)]


def test_jobs_that_upload_at_once_each_get_their_own_rows(client, project, versions):
    def upload(n_rows):
        return client.datasets.upload(project["id"], "a.csv", b"input\n" + b"q\n" * n_rows)

    with ThreadPoolExecutor(6) as pool:
        assert [each["n_items"] for each in pool.map(upload, [1, 2] * 3)] == [1, 2] * 3
    assert len(versions()) == 2


@pytest.mark.parametrize(
    ("content", "advice"),
    [(b"input,key\n" + b"a,1\n" * 8, "Row 3: The key '1' .* And 2 more"), (b"input\n", "no rows")],
)
def test_a_file_is_taken_whole_or_not_at_all(client, project, versions, content, advice):
    with pytest.raises(BadConfiguration, match=advice):
        client.datasets.upload(project["id"], "a.csv", content)
    assert versions() == []


def test_the_empty_cells_of_a_table_are_left_out(client):
    result = run([{"question": "a", "expected_answer": float("nan"), "weight": np.int64(2)}])
    [item] = client.datasets.items(client.experiments.get(result.experiment_id)["dataset_id"])
    assert (item["expected_output"], item["metadata"]) == (None, {"weight": 2})
