"""Times a comparison of 10,000 items on 8 metrics through HTTP. The target is 1 s.

Run it from the checkout: python -m benchmarks.comparison [ITEMS]
"""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable

import httpx
import numpy as np

from tests.offline import Exam
from tests.support import Server

TIMED_CALLS = 5


def scores(n: int, seed: int) -> dict[str, list[float]]:
    """Four graded metrics, which are the slowest to test, two of five levels and two pass/fail."""
    graded = np.random.default_rng(seed).beta(4, 2, (8, n))
    columns = [*graded[:4], *np.rint(graded[4:6] * 4) / 4, *np.rint(graded[6:])]
    return {f"metric_{number}": column.tolist() for number, column in enumerate(columns)}


def report(name: str, call: Callable[[], object]) -> None:
    seconds = []
    for _ in range(TIMED_CALLS):
        start = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - start)
    print(f"{name:<28} median {statistics.median(seconds):.2f} s, slowest {max(seconds):.2f} s")


def main(n: int) -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(folder, "--no-ui") as server,
        httpx.Client(base_url=f"{server.url}/api/v1", timeout=600, trust_env=False) as api,
    ):
        project = api.post("/projects", json={"name": "benchmark"}).raise_for_status().json()
        lab = Exam(api, project, [{"topic": number % 10} for number in range(n)])
        runs = lab.experiment("new", **scores(n, 1)), lab.experiment("old", **scores(n, 2))
        policy = {"regression": {"max_new_failures": 0, "non_inferiority_margin": 0.03}}

        print(f"{n:,} items, 8 metrics")
        report("comparison", lambda: lab.compare(*runs))
        report("with 10 slices", lambda: lab.compare(*runs, group_by="topic"))
        report(
            "the 50 worst items", lambda: lab.compare(*runs, "/items", metric="metric_0", limit=50)
        )
        report("gate", lambda: lab.gate(policy, *runs))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 10_000)
