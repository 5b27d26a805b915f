"""The evaluation that an `opengrade.yaml` describes."""

from pathlib import Path
from typing import Any

from opengrade.client import Client
from opengrade.config import Config
from opengrade.errors import BadConfiguration
from opengrade.evaluation.run import evaluate
from opengrade.evaluation.sources import names_a_file
from opengrade.evaluation.summary import Evaluation
from opengrade.loading import load
from opengrade.tracing.destinations import silenced


def evaluate_file(config: Config, path: Path, *, promote: str | None, force: bool) -> Evaluation:
    if not config.task or not config.dataset:
        raise BadConfiguration(
            f"{path} needs a 'task:', such as app.py:answer, and a 'dataset:', such as cases.csv."
        )
    if not config.project:
        raise BadConfiguration(
            "Name the project: 'project:' in the file, --project or OPENGRADE_PROJECT."
        )
    folder = path.absolute().parent.resolve()

    def loaded(entry: Any) -> Any:
        return load(entry, folder) if isinstance(entry, str) and ":" in entry else entry

    # Made first: the application may point itself at production, or load a .env, on import.
    with Client(config.url) as client, silenced():
        task = load(config.task, folder)
        options = dict(config.options)
        options["metrics"] = [loaded(entry) for entry in options.get("metrics", ())]
        return evaluate(
            folder / config.dataset if names_a_file(config.dataset) else config.dataset,
            task,
            **options,
            baseline=config.baseline,
            policy=config.policy,
            promote=promote,
            force=force,
            name=config.experiment,
            version=config.version,
            metrics_set=config.metrics_set,
            project=config.project,
            client=client,
        )
