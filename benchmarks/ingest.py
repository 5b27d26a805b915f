"""Spans a second until they can be queried, beside MLflow, and reads on a project of any size."""

import argparse
import asyncio
import random
import statistics
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import httpx
import psycopg

from benchmarks import mlflow_peer
from benchmarks.harness import fresh_server, load_generator, print_table
from benchmarks.trace_reads import time_reads
from tests.support import wait_for

load = load_generator()

_SLUG = "benchmark"
_WARM_UP_TRACES = 512
_SMALL_REQUESTS = 5000
_SMALL_CLIENTS = 32
# The generator holds all its requests in memory, so a large project is filled in parts.
_TRACES_PER_PART = 20_000
_DAYS = 7


class Receiver:
    """A server under test. What counts is the rows of its `spans` table, not its answers."""

    def __init__(self, url: str, headers: dict[str, str], database_url: str) -> None:
        self.url, self.headers, self._database_url = f"{url}/v1/traces", headers, database_url

    def spans_per_second(self, batches: list[Any]) -> float:
        count, before = sum(batch.spans for batch in batches), self.stored_spans()
        result = load.send(self.url, batches, headers=self.headers, max_seconds=3600)
        answered = time.monotonic()
        if result.accepted_spans != count:
            raise RuntimeError(f"{self.url} did not accept every span: {result.summary()}")
        if self.stored_spans() == before + count:
            return count / result.seconds
        wait_for(lambda: self.stored_spans() == before + count, seconds=3600)
        return count / (result.seconds + time.monotonic() - answered)

    def stored_spans(self) -> int:
        return self._ask("SELECT count(*) FROM spans")

    def database_bytes(self) -> int:
        return self._ask("SELECT pg_database_size(current_database())")

    def _ask(self, query: Any) -> int:
        with psycopg.connect(self._database_url) as connection:
            return connection.execute(query).fetchall()[0][0]


def measure(receiver: Receiver, traces: int, seeds: list[int]) -> tuple[float, float, float, float]:
    """The median, lowest and highest rate, and bytes a span. The first seed is for warming up."""
    receiver.spans_per_second(load.build_batches(_WARM_UP_TRACES, seed=seeds[0]))
    size, spans = receiver.database_bytes(), receiver.stored_spans()
    rates = [receiver.spans_per_second(load.build_batches(traces, seed=seed)) for seed in seeds[1:]]
    growth = (receiver.database_bytes() - size) / (receiver.stored_spans() - spans)
    return statistics.median(rates), min(rates), max(rates), growth


def small_requests_per_second(receiver: Receiver, seed: int) -> float:
    """One trace a request. The client is bare sockets, since httpx costs more than the server."""
    batches = load.build_batches(_SMALL_REQUESTS, seed=seed, batch_spans=load.SPANS_PER_TRACE)
    url = httpx.URL(receiver.url)
    headers = {"host": url.host, "content-type": "application/x-protobuf", **receiver.headers}
    head = f"POST {url.path} HTTP/1.1\r\n" + "".join(f"{k}: {v}\r\n" for k, v in headers.items())

    async def client(own: Iterable[Any]) -> None:
        reader, writer = await asyncio.open_connection(url.host, url.port)
        for batch in own:
            writer.write(f"{head}content-length: {len(batch.body)}\r\n\r\n".encode() + batch.body)
            answer = await reader.readuntil(b"\r\n\r\n")
            if not answer.startswith(b"HTTP/1.1 200") or b"content-length: 0\r" not in answer:
                raise RuntimeError(f"A request was not accepted whole: {answer!r}")
        writer.close()

    async def run() -> float:
        started = time.monotonic()
        await asyncio.gather(*(client(batches[n::_SMALL_CLIENTS]) for n in range(_SMALL_CLIENTS)))
        return time.monotonic() - started

    before = receiver.stored_spans()
    seconds = asyncio.run(run())
    if receiver.stored_spans() - before != _SMALL_REQUESTS * load.SPANS_PER_TRACE:
        raise RuntimeError("Some acknowledged spans are missing.")
    return _SMALL_REQUESTS / seconds


def compare(options: argparse.Namespace) -> None:
    seeds = [options.seed + number for number in range(options.runs + 1)]
    with fresh_server() as server:
        ours = Receiver(server.url, {"x-project-slug": _SLUG}, server.database_url)
        results = {"OpenGrade": measure(ours, options.traces, seeds)}
        small = small_requests_per_second(ours, options.seed - 1)
        if not options.no_mlflow:
            with mlflow_peer.running_mlflow(server, options.mlflow) as (url, database_url):
                peer = Receiver(url, mlflow_peer.HEADERS, database_url)
                results["MLflow"] = measure(peer, options.traces, seeds)
    print_table(
        f"{options.runs} runs of {options.traces * load.SPANS_PER_TRACE:,} spans",
        ["Server", "Median spans/s", "Lowest", "Highest", "Bytes a span"],
        [(name, *figures) for name, figures in results.items()],
    )
    if "MLflow" in results:
        print(f"OpenGrade is {results['OpenGrade'][0] / results['MLflow'][0]:.1f} times as fast.")
    print(f"One trace a request, {_SMALL_CLIENTS} clients: {small:,.0f} requests/s.")


def fill_and_read(n_spans: int, seed: int) -> None:
    """Fill a week, oldest first, then read at once: no pause for vacuum or statistics."""
    traces = n_spans // load.SPANS_PER_TRACE
    parts = -(-traces // _TRACES_PER_PART)
    days, last = _DAYS / parts, time.time() - 60
    with fresh_server() as server:
        ours = Receiver(server.url, {"x-project-slug": _SLUG}, server.database_url)
        empty, rates = ours.database_bytes(), []
        for part in range(parts):
            end = last - (parts - 1 - part) * days * 86_400
            batches = load.build_batches(traces // parts, seed=seed + part, days=days, end_time=end)
            rates.append(ours.spans_per_second(batches))
        stored = ours.stored_spans()
        print(
            f"Filled at {statistics.harmonic_mean(rates):,.0f} spans/s, "
            f"{(ours.database_bytes() - empty) / stored:,.0f} bytes a span."
        )
        time_reads(f"{server.url}/api/v1/projects/{_SLUG}", stored)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--traces", type=int, default=2048, help="traces in each run, five spans each")
    add("--runs", type=int, default=3)
    add("--seed", type=int, default=random.randrange(10**9), help="fresh unless given")
    add("--mlflow", type=Path, metavar="VENV", help="an environment with MLflow, else one is made")
    add("--no-mlflow", action="store_true", help="measure OpenGrade alone")
    add("--reads-at", type=int, metavar="SPANS", help="also time reads at this many spans")
    options = parser.parse_args()
    print(f"Seed {options.seed}")
    compare(options)
    if options.reads_at:
        fill_and_read(options.reads_at, options.seed)


if __name__ == "__main__":
    main()
