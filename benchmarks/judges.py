"""Times an evaluate job against a loopback model that takes 200 ms, with 64 calls in flight.

The target is 90% of the ideal 320 calls a second, from the request to its answer.
Then interactions, alone and 32 together: each should be scored within 1 s of the model's time.
Run it from the checkout: python -m benchmarks.judges [ITEMS [PROVIDER]]
"""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import httpx

from benchmarks.harness import fresh_server
from tests.live.support import Live
from tests.model_server import ModelServer
from tests.offline import Lab

IN_FLIGHT, MODEL_SECONDS = 64, 0.2
PASSAGE = "The shop opens at nine and closes at six, except on Sundays and public holidays. " * 6


def items(count: int) -> list[dict[str, object]]:
    documents = [{"id": str(number), "text": PASSAGE} for number in range(3)]
    return [
        {
            "input": f"When does shop {number} of {count} open?",
            "actual_output": "It opens at nine.",
            "context": {"documents": documents},
        }
        for number in range(count)
    ]


def time_interactions(live: Live, together: int, rounds: int) -> None:
    """From the server's receipt of each to the storing of its scores, less the model's time."""
    waits = []
    documents = items(1)[0]["context"]["documents"]  # pyright: ignore[reportIndexIssue]

    def log(question: str) -> dict[str, str]:
        return live.log(question=question, answer=f"At nine. {question}", documents=documents)

    for turn in range(rounds):
        questions = [
            f"When does shop {n} of {together} open on day {turn}?" for n in range(together)
        ]
        with ThreadPoolExecutor(together) as pool:
            logged = list(pool.map(log, questions))
        # Polling would take the processor from the worker.
        time.sleep(MODEL_SECONDS + 1)
        for scored in map(live.scored, logged):
            assert scored["judge_status"] == "done"
            start, end = (datetime.fromisoformat(scored[at]) for at in ("created_at", "scored_at"))
            waits.append((end - start).total_seconds() - MODEL_SECONDS)
    waits.sort()
    print(
        f"Interactions, {together} at once: scored {waits[len(waits) // 2]:.2f} s after the "
        f"model's own time at the median, and {waits[-1]:.2f} s at worst."
    )


def main(count: int = 6400, provider: str = "openai") -> None:
    with (
        ModelServer(delay=MODEL_SECONDS) as model,
        fresh_server() as server,
        httpx.Client(base_url=f"{server.url}/api/v1", timeout=3600, trust_env=False) as api,
    ):
        settings = model.settings(provider, max_concurrency=IN_FLIGHT)
        api.put("/settings/llm", json=settings).raise_for_status()
        lab = Lab(api)
        judge = lab.evaluator("groundedness")
        # The worker loads the provider's SDK and the price list once, on its first call.
        lab.evaluate(lab.experiment(lab.dataset(items(1))), judge)
        experiment, worker = lab.experiment(lab.dataset(items(count))), server.child("worker")
        assert worker is not None

        for name in ("judged", "again, from the cache"):
            model.calls.clear()
            started, cpu = time.perf_counter(), sum(worker.cpu_times()[:2])
            [run] = lab.evaluate(experiment, judge)["runs"]
            rate = count / (time.perf_counter() - started)
            cpu = sum(worker.cpu_times()[:2]) - cpu
            assert run["metrics"][0]["n_scored"] == count
            share = f", {rate * MODEL_SECONDS / IN_FLIGHT:.1%} of the ideal" if model.calls else ""
            print(
                f"{count:,} items {name}: {rate:,.0f} a second{share}; {len(model.calls):,} calls; "
                f"{1000 * cpu / count:.2f} ms of the worker's CPU each"
            )
        print(f"At most {model.most_in_flight} calls were in flight.")

        live = Live(api, api.post("/projects", json={"name": "Live"}).json())
        # Two judges read each, so this many fill the calls in flight.
        for together in (1, IN_FLIGHT // 2):
            time_interactions(live, together, rounds=5)


if __name__ == "__main__":
    main(*(int(word) if word.isdigit() else word for word in sys.argv[1:]))
