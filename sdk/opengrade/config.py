"""Reads `opengrade.yaml`."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from opengrade.errors import BadConfiguration

# The second spellings are those of the release-check request, so that its body is a valid file.
_SETTINGS = {
    "url": "url",
    "project": "project",
    "project_id": "project",
    "experiment": "experiment",
    "experiment_id": "experiment",
    "baseline": "baseline",
    "baseline_experiment_id": "baseline",
    "task": "task",
    "dataset": "dataset",
    "metrics_set": "metrics_set",
    "version": "version",
}
# What `evaluate` passes on under the same name, and the type that each must have.
_OPTIONS = {
    "metrics": (list, "a list"),
    "params": (dict, "a mapping"),
    "repeats": (int, "a whole number"),
    "concurrency": (int, "a whole number"),
    "timeout": (int | float, "a number of seconds"),
}


@dataclass(frozen=True, kw_only=True)
class Config:
    policy: dict[str, Any]
    url: str | None = None
    project: str | None = None
    experiment: str | None = None
    baseline: str | None = None
    task: str | None = None
    dataset: str | None = None
    metrics_set: str | None = None
    version: str | None = None
    options: dict[str, Any] = field(default_factory=dict)


class _Loader(yaml.SafeLoader):
    """Keeps names as they were typed, where YAML would read `1.10`, `007` or `no` as a value."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode) or key.tag.endswith(":merge"):
                continue
            # YAML lets the last one win, which would drop a rule without a word.
            if key.value in seen:
                line = key.start_mark.line + 1
                raise yaml.YAMLError(f"'{key.value}' is there twice; the second is on line {line}.")
            seen.add(key.value)
            key.tag = self.DEFAULT_SCALAR_TAG
            is_name = key.value in (*_SETTINGS, "by", "name") and isinstance(value, yaml.ScalarNode)
            if is_name and not value.tag.endswith(":null"):
                value.tag = self.DEFAULT_SCALAR_TAG
        return super().construct_mapping(node, deep)


def read_config(path: Path) -> Config:
    document = _read_yaml(path)
    if not isinstance(document, dict):
        raise BadConfiguration(f"{path} must name an experiment and hold rules under 'policy:'.")
    settings: dict[str, Any] = {}
    for key in [key for key in document if key in _SETTINGS]:
        value = document.pop(key)
        if not isinstance(value, str | None):
            raise BadConfiguration(f"'{key}' in {path} must be one line of text.")
        if value and settings.setdefault(_SETTINGS[key], value) != value:
            raise BadConfiguration(f"{path} names two different values for '{_SETTINGS[key]}'.")
    if task := settings.get("task"):
        # As `evaluate` names it, so that `check` finds it.
        settings.setdefault("experiment", task.rpartition(":")[2].strip())
    options = {key: document.pop(key) for key in _OPTIONS if key in document}
    options = {key: value for key, value in options.items() if value is not None}
    for key, value in options.items():
        if not isinstance(value, _OPTIONS[key][0]):
            raise BadConfiguration(f"'{key}' in {path} must be {_OPTIONS[key][1]}.")
    return Config(policy=_policy_in(document, path), options=options, **settings)


def _read_yaml(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            return yaml.load(file, _Loader)
    except OSError as error:
        raise BadConfiguration(f"Cannot read {path}: {error.strerror}.") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise BadConfiguration(f"{path} is not valid YAML: {error}") from None


def _policy_in(document: dict[str, Any], path: Path) -> dict[str, Any]:
    """The rules under `policy:` or, in a file without that key, beside the settings."""
    if "policy" in document:
        rules = document.pop("policy")
        strays = list(document)
    else:
        rules = document
        strays = [key for key, rule in rules.items() if not isinstance(rule, dict | None)]
    if strays:
        keys = ", ".join([*dict.fromkeys(_SETTINGS.values()), *_OPTIONS])
        raise BadConfiguration(
            f"{path} has the unknown key '{strays[0]}'. Its keys are {keys} and policy; "
            "rules are indented under 'policy:'."
        )
    if not rules or not isinstance(rules, dict):
        raise BadConfiguration(
            f"{path} has no rules. Add one under 'policy:', as in 'regression:'."
        )
    try:
        json.dumps(rules, allow_nan=False)
    except (TypeError, ValueError):
        raise BadConfiguration(
            f"The rules in {path} may hold only finite numbers and text."
        ) from None
    # A bare `regression:` turns the rule on. Sent as null, it would turn it off.
    return {name: {} if rule is None else rule for name, rule in rules.items()}
