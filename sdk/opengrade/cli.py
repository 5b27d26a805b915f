"""The client's commands. The server's `opengrade` command includes them.

Each imports what it needs, so that the others start quickly.
"""

import dataclasses
from pathlib import Path
from typing import Annotated

import typer

from opengrade.errors import BadConfiguration, CouldNotRun, OpenGradeError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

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
    from opengrade.config import read_config
    from opengrade.gate import run_gate
    from opengrade.results import GateResult

    def complain(error: OpenGradeError) -> int:
        typer.echo(f"opengrade: {reports.one_line(str(error))}", err=True)
        return error.exit_code

    flags = {"project": project, "experiment": experiment, "baseline": baseline, "url": url}
    try:
        config = dataclasses.replace(read_config(policy), **_given(flags))
        with Client(config.url) as client:
            result = run_gate(client, config)
        reports.print_result(result)
        exit_code = 0 if result.passed else 1
    # Left to itself, Python exits with 1, which would read as a failed gate.
    except Exception as caught:
        unexpected = CouldNotRun(
            f"The check stopped on {caught!r}. Is the URL an OpenGrade server's?"
        )
        error = caught if isinstance(caught, OpenGradeError) else unexpected
        exit_code = complain(error)
        # The reports are still written, so that an earlier run's pass is not taken for this one's.
        result = GateResult(status="error", summary=str(error))
    try:
        reports.write_reports(result, json_path=json_path, junit=junit, markdown=markdown)
    except OpenGradeError as error:
        exit_code = complain(error)
    raise typer.Exit(exit_code)


def _given(flags: dict[str, str | None]) -> dict[str, str]:
    for name, value in flags.items():
        # An unset shell variable must not send the gate back to the experiment in the file.
        if value is not None and not value.strip():
            raise BadConfiguration(f"--{name} is empty. Give it a value, or leave it out.")
    return {name: value for name, value in flags.items() if value}
