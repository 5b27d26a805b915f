"""The old and the new release on one dataset, scored by the server."""

from datetime import datetime
from typing import Any

from opengrade.errors import NotFound
from opengrade_app.demo.helpdesk.assistant import (
    INSTRUCTIONS,
    NEW,
    OLD,
    READER,
    READER_PRICE,
    Assistant,
    CannotAnswer,
    Release,
)
from opengrade_app.demo.helpdesk.content import QUESTIONS_FILE
from opengrade_app.demo.recorder import Recorder
from opengrade_app.demo.target import Target

EVALUATORS = {
    "correct_answer": {"kind": "contains"},
    "hit_at_k": {"kind": "hit_at_k", "k": 3},
    "mrr": {"kind": "mrr"},
    "token_budget": {"kind": "token_usage", "max_tokens": 180},
}


def run(target: Target) -> dict[str, str]:
    exam = {"dataset_id": _dataset(target), "metrics_set_id": _metrics_set(target)}
    baseline = _experiment(target, "Word match", OLD, **exam)
    candidate = _experiment(
        target, "BM25 with stemming", NEW, **exam, baseline_experiment_id=baseline
    )
    try:
        target.request("GET", "experiment-aliases", "main")
    except NotFound:
        target.request("PUT", "experiment-aliases", "main", json={"experiment_id": baseline})
    comparison = f"/experiments/compare?baseline={baseline}&candidate={candidate}"
    return {"Is the new release better?": target.page(comparison)}


def _dataset(target: Target) -> str:
    description = "Questions to the help desk, each with its answer and the article that has it."
    dataset = target.ensure(
        "datasets", "Help desk questions", description=description, task_type="rag_qa"
    )
    if not dataset["n_items"]:
        upload = {"file": (QUESTIONS_FILE.name, QUESTIONS_FILE.read_bytes())}
        target.client.request("POST", "datasets", dataset["id"], "items", "import", files=upload)
    return dataset["id"]


def _metrics_set(target: Target) -> str:
    description = "Is the answer right, was its article found, and what did it take?"
    entries = [{"kind": name, "config": config} for name, config in EVALUATORS.items()]
    fields = {"description": description, "entries": entries}
    return target.ensure("metrics-sets", "Release checks", **fields)["id"]


def _app_config(target: Target, release: Release) -> str:
    """Each release is a version of one name, so that the two can be compared."""
    name = "Help desk"
    config = {
        "description": f"Release {release.version}",
        "prompt": {"system": INSTRUCTIONS},
        "model": {"name": READER, "context_tokens": release.context_tokens},
        "retrieval": {"ranker": release.ranker, "top_k": release.top_k},
    }
    for version in target.request("GET", "app-configs", params={"name": name}):
        if config.items() <= version.items():
            return version["id"]
    return target.request("POST", "app-configs", json={"name": name, **config})["id"]


def _experiment(target: Target, name: str, release: Release, **fields: str) -> str:
    fields |= {"version": release.version, "app_config_id": _app_config(target, release)}
    experiment = target.ensure("experiments", name, **fields)
    if experiment["status"] != "completed":
        _answer_items(target, release, experiment)
        target.client.request("POST", "experiments", experiment["id"], "evaluate-pack")
    return experiment["id"]


def _answer_items(target: Target, release: Release, experiment: dict[str, Any]) -> None:
    recorder = Recorder(target, version=release.version, environment="evaluation")
    assistant = Assistant(release, recorder)
    started = datetime.fromisoformat(experiment["created_at"])
    outputs = []
    for item in target.client.request("GET", "datasets", experiment["dataset_id"])["items"]:
        trace_id = recorder.begin(f"{experiment['id']} {item['id']}", started)
        # These keep the trace out of the production figures.
        binding = {
            "opengrade.experiment_id": experiment["id"],
            "opengrade.dataset_item_id": item["id"],
        }
        try:
            reply = assistant.answer(item["input"], binding)
        except CannotAnswer as error:
            output = {"error": str(error), "context": {"latency_ms": recorder.elapsed_ms}}
        else:
            context = {
                "documents": [{"id": each.id, "text": each.text} for each in reply.articles],
                "total_tokens": reply.tokens,
                "cost_usd": reply.tokens * READER_PRICE / 1e6,
                "latency_ms": recorder.elapsed_ms,
            }
            output = {"actual_output": reply.text, "context": context}
        outputs.append({"dataset_item_id": item["id"], "trace_id": trace_id, **output})
    recorder.send()
    body = {"items": outputs}
    target.client.request("PUT", "experiments", experiment["id"], "outputs", json=body)
