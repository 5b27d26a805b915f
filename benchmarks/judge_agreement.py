"""Reports how well a groundedness judge agrees with people's labels, beside plain word overlap.

It calls the model that the LLM_* variables name, and you pay for the calls.
Run it from the checkout: python -m benchmarks.judge_agreement --help
"""

import argparse
import json
import os
import random
import sys
import tempfile
from pathlib import Path
from typing import Any

import httpx
import numpy as np

from opengrade_app.stats.proportions import wilson
from tests.offline import Lab, body
from tests.support import SHARED, Server

DATA_SETS = ("begin", "ragtruth", "faithbench")


def read_lines(path: Path) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def labelled(folder: Path, name: str) -> list[dict[str, Any]]:
    """Rows with `question`, `context`, `answer` and whether people found it `grounded`."""
    if name == "begin":
        # A generic reply asserts nothing, so it is neither.
        rows = [row for row in read_lines(folder / "begin_wow.jsonl") if row["label"] != "Generic"]
        return [row | {"grounded": row["label"] == "Fully attributable"} for row in rows]
    folder /= "noncommercial"
    sources = {row["source_id"]: row for row in read_lines(folder / f"{name}_sources.jsonl")}
    return [
        sources[row["source_id"]] | row | {"grounded": not row["hallucinated"]}
        for row in read_lines(folder / f"{name}_answers.jsonl")
    ]


def as_item(row: dict[str, Any]) -> dict[str, Any]:
    """Without the label, which a judge that reads metadata would see."""
    return {
        "input": row.get("question") or "Summarise the document.",
        "actual_output": row["answer"],
        "context": {"documents": [{"id": "source", "text": row["context"]}]},
    }


def describe(run: dict[str, Any], grounded: dict[str, bool]) -> str:
    """For the first metric that gives verdicts. Only scored items count."""
    totals = next((each for each in run["metrics"] if each["threshold"] is not None), None)
    if totals is None:
        return "gives no verdicts: set a threshold"
    results = [each for each in run["results"] if each["metric"] == totals["metric"]]
    scored = [each for each in results if each["score"] is not None]
    counts = (
        f"{len(scored)} of {len(results)} scored, "
        f"{totals['n_error']} errors, {totals['n_skipped']} skipped"
    )
    people = np.array([grounded[each["dataset_item_id"]] for each in scored], dtype=bool)
    judge = np.array([each["label"] == "PASS" for each in scored], dtype=bool)
    interval = wilson(int((people == judge).sum()), len(scored))
    if interval is None:
        return f"{counts}. {results[0]['explanation']}"
    agreement = (people == judge).mean()
    summary = f"{counts}; agreement {agreement:.1%} ({interval.low:.1%} to {interval.high:.1%})"
    if people.all() or not people.any():
        return summary
    chance = people.mean() * judge.mean() + (1 - people.mean()) * (1 - judge.mean())
    scores = np.array([each["score"] for each in scored])
    scores = -scores if totals["direction"] == "lower" else scores
    auc = (np.sign(scores[people, None] - scores[~people]).mean() + 1) / 2
    return (
        f"{summary}, kappa {(agreement - chance) / (1 - chance):.2f}, AUC {auc:.2f}; it passes "
        f"{judge[people].sum()} of {people.sum()} grounded answers and "
        f"{judge[~people].sum()} of {(~people).sum()} others"
    )


def report(lab: Lab, config: dict[str, Any], rows: list[dict[str, Any]]) -> None:
    dataset = lab.dataset([as_item(row) for row in rows])
    pairs = zip(dataset["items"], rows, strict=True)
    grounded = {item["id"]: row["grounded"] for item, row in pairs}
    judge = lab.create("evaluators", name="judge", config=config)
    evaluation = lab.evaluate(lab.experiment(dataset), judge, lab.evaluator("source_overlap"))
    for started in evaluation["runs"]:
        run = body(lab.api.get(f"/evaluation-runs/{started['id']}"))
        print(f"  {run['evaluator_name']}: {describe(run, grounded)}")
        if spend := run["metadata"]:
            cost = "unpriced" if spend["cost_usd"] is None else f"${spend['cost_usd']:.4f}"
            print(f"    {spend['model']}: {spend['n_calls']} calls, {cost}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--config", type=json.loads, default={"kind": "groundedness"}, help="JSON")
    parser.add_argument("--data", nargs="+", choices=DATA_SETS, default=DATA_SETS)
    parser.add_argument("--items", type=int, default=200, help="a seeded sample of each data set")
    parser.add_argument("--folder", type=Path, default=SHARED / "data")
    options = parser.parse_args()
    if not options.folder.is_dir():
        sys.exit(f"There is no labelled data in {options.folder}. Name its folder with --folder.")
    model = {name: text for name, text in os.environ.items() if "LLM_" in name}
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(folder, "--no-ui", **model) as server,
        httpx.Client(base_url=f"{server.url}/api/v1", timeout=None, trust_env=False) as api,
    ):
        for name in options.data:
            rows = labelled(options.folder, name)
            print(name)
            sample = random.Random(0).sample(rows, min(options.items, len(rows)))
            report(Lab(api), options.config, sample)


if __name__ == "__main__":
    main()
