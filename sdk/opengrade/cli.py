"""The client's commands. The server's `opengrade` command includes them.

Each imports what it needs, so that the others start quickly.
"""

import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from opengrade.errors import BadConfiguration, CouldNotRun, OpenGradeError

if TYPE_CHECKING:
    from opengrade.config import Config
    from opengrade.results import GateResult

app = typer.Typer(
    help="Evaluate and gate LLM applications on an OpenGrade server.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

PolicyFile = Annotated[Path, typer.Option(help="The file that holds the rules.")]
Project = Annotated[str | None, typer.Option(envvar="OPENGRADE_PROJECT", help="Id, slug or name.")]
Experiment = Annotated[str | None, typer.Option(help="Id, name (the newest) or alias:NAME.")]
Url = Annotated[
    str | None,
    typer.Option(envvar="OPENGRADE_URL", help="The server.", show_default="http://127.0.0.1:8000"),
]
JsonReport = Annotated[Path | None, typer.Option("--json", help="Write the result here as JSON.")]
JunitReport = Annotated[Path | None, typer.Option(help="Write JUnit XML here.")]
MarkdownReport = Annotated[Path | None, typer.Option(help="Write a pull request comment here.")]


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(help="Where to write.")] = Path(),
    project: Annotated[
        str | None, typer.Option(help="The project's name.", show_default="the folder's")
    ] = None,
) -> None:
    """Write an opengrade.yaml with an example task and dataset. Overwrites nothing."""
    from opengrade.scaffold import write_example

    try:
        written = write_example(folder, project)
    except OpenGradeError as error:
        raise typer.Exit(_complain(error)) from None
    for path in written:
        typer.echo(f"Wrote {path}")
    there = "" if folder == Path() else f" in {folder}"
    typer.echo(f"Start the server, then run this{there}: opengrade evaluate --promote main")


@app.command()
def evaluate(
    policy: PolicyFile = Path("opengrade.yaml"),
    promote: Annotated[
        str | None, typer.Option(metavar="ALIAS", help="Move this alias here if the gate passes.")
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Promote even if it fails. The exit code stays 1.")
    ] = False,
    project: Project = None,
    experiment: Annotated[str | None, typer.Option(help="A name for this run.")] = None,
    baseline: Experiment = None,
    version: Annotated[
        str | None, typer.Option(help="The application's.", show_default="the git commit")
    ] = None,
    url: Url = None,
    json_path: JsonReport = None,
    junit: JunitReport = None,
    markdown: MarkdownReport = None,
) -> None:
    """Run the task, score it and gate it. Exits as `check` does."""
    from opengrade import reports
    from opengrade.evaluation.from_file import evaluate_file

    def run() -> "GateResult":
        if force and not promote:
            raise BadConfiguration("--force needs --promote.")
        flags = {"project": project, "experiment": experiment, "baseline": baseline, "url": url}
        config = _configured(policy, flags | {"version": version})
        result = evaluate_file(config, policy, promote=promote, force=force)
        assert result.gate
        reports.print_lines([*result.findings(), ""])
        reports.print_result(result.gate)
        reports.print_lines(result.outcome())
        return result.gate

    _report(run, json_path=json_path, junit=junit, markdown=markdown)


@app.command()
def check(
    policy: PolicyFile = Path("opengrade.yaml"),
    project: Project = None,
    experiment: Experiment = None,
    baseline: Experiment = None,
    url: Url = None,
    json_path: JsonReport = None,
    junit: JunitReport = None,
    markdown: MarkdownReport = None,
) -> None:
    """Gate a scored experiment. Exits 0 passed, 1 failed, 2 bad configuration, 3 could not run."""
    from opengrade import reports
    from opengrade.client import Client
    from opengrade.gate import run_gate

    def run() -> "GateResult":
        flags = {"project": project, "experiment": experiment, "baseline": baseline, "url": url}
        config = _configured(policy, flags)
        with Client(config.url) as client:
            result = run_gate(client, config)
        reports.print_result(result)
        return result

    _report(run, json_path=json_path, junit=junit, markdown=markdown)


def _report(run: Callable[[], "GateResult"], **paths: Path | None) -> NoReturn:
    from opengrade import reports
    from opengrade.results import GateResult

    # A task may change the working directory.
    paths = {kind: path and path.absolute() for kind, path in paths.items()}
    try:
        result = run()
        exit_code = 0 if result.passed else 1
    # Left to itself, Python exits with 1, which would read as a failed gate.
    except (Exception, KeyboardInterrupt) as caught:
        error = _as_ours(caught)
        exit_code = _complain(error)
        # The reports are still written, so that an earlier run's pass is not taken for this one's.
        result = GateResult(status="error", summary=str(error))
    try:
        reports.write_reports(result, **paths)
    except OpenGradeError as error:
        exit_code = _complain(error)
    raise typer.Exit(exit_code)


def _as_ours(error: BaseException) -> OpenGradeError:
    if isinstance(error, OpenGradeError):
        return error
    if isinstance(error, KeyboardInterrupt):
        return CouldNotRun("It was interrupted.")
    return CouldNotRun(f"The command stopped on {error!r}. Is the URL an OpenGrade server's?")


def _complain(error: OpenGradeError) -> int:
    from opengrade.reports import one_line

    typer.echo(f"opengrade: {one_line(str(error))}", err=True)
    return error.exit_code


def _configured(path: Path, flags: dict[str, str | None]) -> "Config":
    from opengrade.config import read_config

    return dataclasses.replace(read_config(path), **_given(flags))


def _given(flags: dict[str, str | None]) -> dict[str, str]:
    for name, value in flags.items():
        # An unset shell variable must not send the gate back to the experiment in the file.
        if value is not None and not value.strip():
            raise BadConfiguration(f"--{name} is empty. Give it a value, or leave it out.")
    return {name: value for name, value in flags.items() if value}
