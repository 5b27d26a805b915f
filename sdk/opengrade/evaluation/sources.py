"""Finds on the server, or puts there, the dataset and evaluators that an evaluation names."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from opengrade.client import Client
from opengrade.errors import BadConfiguration, NotFound
from opengrade.evaluation.metrics import LlmJudge, Metric
from opengrade.values import dumps, to_json

FILE_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".xlsx")

Json = dict[str, Any]


def find_dataset(client: Client, project_id: str, source: Any, name: str) -> Json:
    """Rows that have no file are kept under the experiment's `name`."""
    if isinstance(source, str) and not names_a_file(source):
        dataset = client.datasets.get(project_id, source)
        if not dataset["n_items"]:
            raise BadConfiguration(f"The dataset '{source}' has no items. Add some first.")
        return dataset
    if isinstance(source, str | os.PathLike):
        return client.datasets.upload(project_id, source)
    lines = [dumps(_item(row)) for row in _rows(source)]
    if not lines:
        raise BadConfiguration("The dataset has no rows.")
    content = "\n".join(lines).encode()
    return client.datasets.upload(project_id, "rows.jsonl", content, name=f"{name[:190]} (rows)")


def names_a_file(source: str) -> bool:
    return Path(source).suffix.lower() in FILE_SUFFIXES


def sort_metrics(given: Any) -> tuple[list[Metric], list[str | Json]]:
    """Those that run here, and those that the server runs: each a name or a config."""
    is_many = isinstance(given, Iterable) and not isinstance(given, str | Mapping)
    local: list[Metric] = []
    remote: list[str | Json] = []
    for each in given if is_many else [given]:
        if isinstance(each, LlmJudge | Mapping):
            remote.append(to_json(each.as_config() if isinstance(each, LlmJudge) else each))
        elif isinstance(each, str):
            remote.append(each)
        elif callable(each):
            local.append(each if isinstance(each, Metric) else Metric(each))
        else:
            raise BadConfiguration(
                f"{each!r:.60} is no metric. Give a name, a config with a 'kind', or a function."
            )
    return local, remote


def find_evaluators(client: Client, project_id: str, wanted: list[str | Json]) -> list[Json]:
    """A bare name is a built-in kind with its defaults, or else one of the project's evaluators."""
    kinds = [each["kind"] for each in client.evaluators.kinds()] if wanted else []

    def find(each: str | Json) -> Json:
        if isinstance(each, dict) or each in kinds:
            config = dict(each) if isinstance(each, dict) else {"kind": each}
            name = config.pop("name", None) or config.get("kind") or "unnamed"
            return client.evaluators.create(project_id, name, config)
        found = client.evaluators.list(project_id, name=each, limit=1)
        if not found or _is_local(found[0]):
            raise NotFound(
                f"'{each}' is neither an evaluator that this project's server runs nor a "
                f"built-in kind: {', '.join(kinds)}."
            )
        return found[0]

    return [find(each) for each in wanted]


def find_metrics_set(
    client: Client, project_id: str, name: str | None
) -> tuple[str | None, list[Json]]:
    """The id of the set's newest version, and the evaluators of its enabled entries."""
    if name is None:
        return None, []
    found = client.metrics_sets.list(project_id, name=name, limit=1)
    if not found:
        raise NotFound(f"The project has no metrics set named '{name}'.")
    enabled = (entry["evaluator_id"] for entry in found[0]["entries"] if entry["enabled"])
    return found[0]["id"], [client.evaluators.get(each) for each in enabled]


def check_names(client: Client, project_id: str, local: list[Metric], remote: list[Json]) -> None:
    """Refuse now what the server would refuse only after the task has run."""
    names = [each.name for each in local] + [each["name"] for each in remote]
    if not names:
        raise BadConfiguration("Name at least one metric, such as 'exact_match'.")
    for name in names:
        if names.count(name) > 1:
            raise BadConfiguration(f"Two metrics are named '{name}'. Give one another 'name'.")
    for each in local:
        if not all(map(_is_local, client.evaluators.list(project_id, name=each.name, limit=1))):
            raise BadConfiguration(
                f"The name '{each.name}' belongs to a server evaluator. Rename your metric."
            )


def _is_local(evaluator: Json) -> bool:
    return evaluator["config"]["kind"] == "client"


def _rows(source: Any) -> Iterable[Any]:
    if hasattr(source, "to_dicts"):  # polars
        return source.to_dicts()
    if hasattr(source, "itertuples"):  # pandas
        return source.to_dict("records")
    if isinstance(source, Mapping | bytes) or not isinstance(source, Iterable):
        raise BadConfiguration("The dataset must be a name, a file, a list of rows or a DataFrame.")
    return source


def _item(row: Any) -> Any:
    """A row is an object, an input with its expected output, or an input alone."""
    if hasattr(row, "_asdict"):
        row = row._asdict()
    elif isinstance(row, tuple) and len(row) == 2:
        row = {"input": row[0], "expected_output": row[1]}
    if isinstance(row, Mapping):
        row = {column: cell for column, cell in row.items() if not _is_blank(cell)}
    converted = to_json(row)
    return converted if isinstance(converted, dict) else {"input": converted}


def _is_blank(cell: Any) -> bool:
    """A DataFrame's ways of saying that a cell is empty."""
    is_nan = isinstance(cell, float) and cell != cell
    return cell is None or is_nan or type(cell).__name__ in ("NAType", "NaTType")
