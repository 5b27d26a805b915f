"""Where each page is. `home` is a project's own address."""

import uuid
from typing import Literal
from urllib.parse import quote, unquote

from state.address import with_query

TRACES = "#traces"
"""The trace table, on the Production page."""


def project(slug: str) -> str:
    return f"/projects/{quote(slug)}"


def project_settings(home: str) -> str:
    return f"{home}/settings"


def slug_of(home: str) -> str:
    return unquote(home.rpartition("/")[2])


def production(home: str, **query: object) -> str:
    return with_query(f"{home}/production", query)


def traces(home: str, **query: object) -> str:
    return production(home, **query) + TRACES


def session(home: str, session_id: str) -> str:
    # An id such as ".." would not survive in a path.
    return with_query(f"{home}/production/session", {"id": session_id})


def alerts(home: str, **query: object) -> str:
    return with_query(f"{home}/production/alerts", query)


def trace(home: str, trace_id: str) -> str:
    return f"{home}/traces/{quote(trace_id, safe='')}"


def interaction(home: str, interaction_id: uuid.UUID) -> str:
    return f"{home}/interactions/{interaction_id}"


def experiments(home: str) -> str:
    return f"{home}/experiments"


def experiment(home: str, experiment_id: uuid.UUID | str, **query: object) -> str:
    return with_query(f"{experiments(home)}/{experiment_id}", query)


def comparison(home: str, *, baseline: object, candidate: object, **query: object) -> str:
    """`candidate` may be several ids, joined by commas."""
    pair = {"baseline": baseline, "candidate": candidate}
    return with_query(f"{experiments(home)}/compare", pair | query)


def dataset(home: str, dataset_id: uuid.UUID) -> str:
    return f"{home}/datasets/{dataset_id}"


def evaluator(home: str, evaluator_id: uuid.UUID | Literal["new"]) -> str:
    return f"{home}/evaluators/{evaluator_id}"


def metrics_set(home: str, set_id: uuid.UUID) -> str:
    return f"{home}/metrics-sets/{set_id}"


def app_config(home: str, config_id: uuid.UUID) -> str:
    return f"{home}/app-configs/{config_id}"
