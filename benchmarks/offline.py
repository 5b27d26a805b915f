"""Times import, output upload and code evaluators through HTTP, beside their targets.

Run it from the checkout: python -m benchmarks.offline [SCALE]
"""

import json
import random
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import httpx
import psutil

from tests.offline import Lab, body
from tests.support import Server

IMPORTED_ROWS, IMPORT_SECONDS = 100_000, 10
OUTPUTS, UPLOAD_SECONDS = 10_000, 1
SCORES_A_SECOND = 20_000
KINDS = (
    *("exact_match", "contains", "numeric_match", "hit_at_k"),
    *("recall_at_k", "mrr", "source_overlap", "latency"),
)

_random = random.Random(0)
_WORDS = ["".join(_random.choices("etaoinshrdlu", k=_random.randint(2, 9))) for _ in range(2000)]


def words(count: int) -> str:
    return " ".join(_random.choices(_WORDS, k=count))


def sheet(rows: int) -> bytes:
    lines = (f"k{n},{words(15)}?,{n},d{n}|d{n + 1},topic {n % 10}\n" for n in range(rows))
    return ("key,question,expected_answer,expected_doc_ids,topic\n" + "".join(lines)).encode()


def output(number: int, item: dict[str, Any]) -> dict[str, Any]:
    documents = [{"id": f"d{number + _random.randint(0, 4)}", "text": words(25)} for _ in range(3)]
    return {
        "dataset_item_id": item["id"],
        "actual_output": f"{words(30)}: {number + _random.randint(0, 1)}",
        "context": {"documents": documents, "latency_ms": _random.randint(100, 3000)},
    }


def cpu_seconds(server: Server) -> float:
    total = 0.0
    for process in server.descendants():
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


@contextmanager
def timed(server: Server, what: str, count: int, target_seconds: float | None) -> Iterator[None]:
    cpu, start = cpu_seconds(server), time.perf_counter()
    yield
    seconds, cpu = time.perf_counter() - start, cpu_seconds(server) - cpu
    target = f", target {target_seconds:g} s" if target_seconds else ""
    details = f"{count / seconds:,.0f}/s, server CPU {cpu:.2f} s{target}"
    print(f"{count:>9,} {what:<17}{seconds:6.2f} s ({details})")


def time_import(server: Server, lab: Lab, rows: int) -> None:
    dataset, content = lab.dataset(0), sheet(rows)
    with timed(server, "rows imported", rows, IMPORT_SECONDS * rows / IMPORTED_ROWS):
        assert body(lab.upload(dataset, content))["created"] == rows
    with timed(server, "rows exported", rows, None):
        lab.api.get(f"/datasets/{dataset['id']}/export").raise_for_status()


def time_experiment(server: Server, lab: Lab, size: int) -> None:
    dataset = lab.dataset(0)
    body(lab.upload(dataset, sheet(size)))
    outputs = [output(number, item) for number, item in enumerate(lab.read(dataset["id"])["items"])]
    parts = [json.dumps({"items": outputs[at : at + OUTPUTS]}) for at in range(0, size, OUTPUTS)]
    experiment, evaluators = lab.experiment(dataset), [lab.evaluator(kind) for kind in KINDS]
    path, headers = f"/experiments/{experiment['id']}", {"content-type": "application/json"}
    with timed(server, "outputs uploaded", size, UPLOAD_SECONDS * size / OUTPUTS):
        for part in parts:
            lab.api.put(f"{path}/outputs", content=part, headers=headers).raise_for_status()
    scores = size * len(KINDS)
    with timed(server, "scores computed", scores, scores / SCORES_A_SECOND):
        lab.evaluate(experiment, *evaluators)
    assert sum(row["n_scored"] for row in lab.totals(experiment).values()) == scores
    with timed(server, "results exported", scores, None):
        lab.api.get(f"{path}/export").raise_for_status()


def main(scale: float) -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(folder, "--no-ui") as server,
        httpx.Client(base_url=f"{server.url}/api/v1", timeout=600, trust_env=False) as api,
    ):
        lab = Lab(api)
        # The worker starts after the server says that it is ready.
        lab.evaluate(lab.experiment(lab.dataset()))
        time_import(server, lab, int(IMPORTED_ROWS * min(scale, 1)))
        time_experiment(server, lab, int(OUTPUTS * scale))


if __name__ == "__main__":
    main(float(sys.argv[1]) if sys.argv[1:] else 1)
