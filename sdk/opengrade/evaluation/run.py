"""`evaluate`: from a function and a dataset to scores, a comparison and a gate."""

import asyncio
import contextlib
import contextvars
import dataclasses
import functools
import os
import time
from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import Any, ParamSpec, Protocol

from opengrade import settings
from opengrade.client import Client
from opengrade.errors import BadConfiguration, CouldNotRun, OpenGradeError
from opengrade.evaluation import sources
from opengrade.evaluation.calls import Caller, name_of
from opengrade.evaluation.git import git_revision
from opengrade.evaluation.metrics import LlmJudge
from opengrade.evaluation.progress import Bar
from opengrade.evaluation.recorder import Recorder, patiently
from opengrade.evaluation.release import Release
from opengrade.evaluation.summary import Evaluation, scores_in
from opengrade.evaluation.trials import Runner
from opengrade.tracing.destinations import evaluating
from opengrade.values import finite_number, to_json


class DataFrame(Protocol):
    @property
    def columns(self) -> Any: ...


Json = dict[str, Any]
AnyMetric = str | Mapping[str, Any] | LlmJudge | Callable[..., Any]
Parameters = ParamSpec("Parameters")

_REPEATS = 100
_CONCURRENCY = 1000

_given_caller: contextvars.ContextVar[Caller | None] = contextvars.ContextVar(
    "caller", default=None
)


def evaluate(
    dataset: str | os.PathLike[str] | Iterable[Any] | DataFrame,
    task: Callable[..., Any],
    metrics: AnyMetric | Iterable[AnyMetric] = (),
    *,
    baseline: str | Evaluation | None = None,
    repeats: int = 1,
    policy: Mapping[str, Any] | None = None,
    promote: str | None = None,
    force: bool = False,
    name: str | None = None,
    version: str | None = None,
    params: Mapping[str, Any] | None = None,
    metrics_set: str | None = None,
    concurrency: int = 8,
    timeout: float | None = None,
    progress: bool = True,
    project: str | None = None,
    client: Client | None = None,
) -> Evaluation:
    """Run `task` on each item's input, score the outputs, and store it all as one experiment.

    `baseline` is an earlier result, an experiment's id or name, or `alias:NAME`. With a `policy`
    the result has a gate, and a pass moves the alias `promote`; `force` moves it on a failure too.
    """
    _check_numbers(repeats, concurrency, timeout)
    caller = _given_caller.get() or Caller()
    _given_caller.set(None)
    local, remote = sources.sort_metrics(metrics)
    runner = Runner(task, local, caller, timeout)
    name = name or name_of(task)
    baseline = baseline.experiment_id if isinstance(baseline, Evaluation) else baseline
    with contextlib.nullcontext(client) if client else Client() as client:
        place = client.projects.ensure(project or settings.project_name())
        release = Release(client, place, baseline, policy, promote)
        evaluators = sources.find_evaluators(client, place["id"], remote)
        metrics_set_id, members = sources.find_metrics_set(client, place["id"], metrics_set)
        sources.check_names(client, place["id"], local, evaluators + members)
        dataset_id = sources.find_dataset(client, place["id"], dataset, name)["id"]
        git = git_revision()
        experiment = client.experiments.create(
            place["id"],
            name,
            dataset_id,
            version=version or (git and git["commit"][:7]),
            model_config=to_json(dict(params or {})),
            metrics_set_id=metrics_set_id,
            baseline_experiment_id=release.baseline_id,
            git=git,
        )
        recorder = Recorder(client, experiment, local)
        try:
            items = client.datasets.items(dataset_id)
            _run_task(runner, caller, recorder, items, repeats, concurrency, progress)
            _score(client, caller, recorder, experiment["id"], evaluators + members, progress)
        except BaseException:
            caller.stop()
            # What was finished is kept, in an experiment that can become no baseline.
            with contextlib.suppress(OpenGradeError):
                client.experiments.cancel(experiment["id"])
                recorder.upload()
            raise
        gate = release.check(experiment)
        result = _summarise(
            client, place, experiment, release.baseline_id, recorder, len(items), repeats
        )
        return dataclasses.replace(
            result, gate=gate, promoted_to=release.promote(experiment, gate, force=force)
        )


def _on_the_running_loop(
    function: Callable[Parameters, Evaluation],
) -> Callable[Parameters, Awaitable[Evaluation]]:
    @functools.wraps(function, assigned=())
    async def aevaluate(*arguments: Parameters.args, **options: Parameters.kwargs) -> Evaluation:
        """`evaluate`, without blocking the running loop, on which async tasks then run."""
        caller = Caller(asyncio.get_running_loop())

        def run() -> Evaluation:
            _given_caller.set(caller)
            return function(*arguments, **options)

        try:
            return await asyncio.to_thread(run)
        finally:
            caller.stop()

    return aevaluate


aevaluate = _on_the_running_loop(evaluate)


def _check_numbers(repeats: Any, concurrency: Any, timeout: Any) -> None:
    for name, value, most in (
        ("repeats", repeats, _REPEATS),
        ("concurrency", concurrency, _CONCURRENCY),
    ):
        if type(value) is not int or not 1 <= value <= most:
            raise BadConfiguration(f"'{name}' must be a whole number from 1 to {most:,}.")
    if timeout is not None and (finite_number(timeout) or 0) <= 0:
        raise BadConfiguration("'timeout' must be a number of seconds, more than 0.")


def _run_task(
    runner: Runner,
    caller: Caller,
    recorder: Recorder,
    items: list[Json],
    repeats: int,
    concurrency: int,
    shown: bool,
) -> None:
    jobs = ((item, repeat) for item in items for repeat in range(repeats))
    trials = caller.each(functools.partial(runner.run, recorder), jobs, concurrency)
    with evaluating(recorder), Bar("Running", len(items) * repeats, shown=shown) as bar:
        for done, trial in enumerate(trials, 1):
            recorder.add_trial(trial)
            bar.show(done, recorder.n_failed)
    caller.check()
    recorder.finish()


def _score(
    client: Client,
    caller: Caller,
    recorder: Recorder,
    experiment_id: str,
    evaluators: list[Json],
    shown: bool,
) -> None:
    ids = [each["id"] for each in evaluators]

    def start() -> list[Json]:
        # Runs that exist were started by a try whose answer was lost. Judges must not run twice.
        known = client.experiments.runs(experiment_id)
        return known or client.experiments.evaluate(experiment_id, ids, wait=False)["runs"]

    runs = patiently(start) if ids else []
    recorder.submit_results()
    started, pause = {run["id"] for run in runs}, 0.02
    with Bar("Scoring", sum(run["n_items"] for run in runs), shown=shown and bool(runs)) as bar:
        while any(run["status"] in ("pending", "running") for run in runs):
            caller.check()
            time.sleep(pause := min(pause * 1.2, 1))
            latest = patiently(lambda: client.experiments.runs(experiment_id))
            runs = [run for run in latest if run["id"] in started]
            bar.show(sum(run["n_done"] for run in runs))
    for run in runs:
        if run["status"] in ("cancelled", "aborted"):
            raise CouldNotRun(
                f"Scoring with '{run['evaluator_name']}' was {run['status']}. {run['error'] or ''}"
            )


def _summarise(
    client: Client,
    project: Json,
    experiment: Json,
    theirs: str | None,
    recorder: Recorder,
    n_items: int,
    repeats: int,
) -> Evaluation:
    ours = experiment["id"]
    summary = client.experiments.summary(ours)
    return Evaluation(
        experiment_id=ours,
        name=experiment["name"],
        url=client.experiments.url(project["slug"], ours),
        n_items=n_items,
        repeats=repeats,
        scores=scores_in(summary),
        experiment_metrics=summary["experiment_metrics"],
        errors=dict(recorder.errors.most_common()),
        comparison=client.experiments.compare(ours, theirs) if theirs else None,
        compare_url=theirs and client.experiments.url(project["slug"], ours, baseline_id=theirs),
    )
