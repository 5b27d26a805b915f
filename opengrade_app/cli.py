"""The `opengrade` command. Each command imports what it needs, so that the others start quickly."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from opengrade.cli import app as client_commands
from opengrade_app.errors import CannotStart

app = typer.Typer(
    help="Trace, score, compare and gate LLM applications.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.add_typer(client_commands)

Host = Annotated[str | None, typer.Option(help="Address to listen on.", show_default="127.0.0.1")]
Port = Annotated[
    int | None,
    typer.Option(min=0, max=65535, help="Port; 0 takes any free one.", show_default="8000"),
]
DataDir = Annotated[Path | None, typer.Option(help="Where the private database is kept.")]


@contextmanager
def _one_line_errors() -> Iterator[None]:
    try:
        yield
    except CannotStart as error:
        typer.echo(f"opengrade: {error}", err=True)
        raise typer.Exit(1) from None


@app.command()
def serve(
    host: Host = None,
    port: Port = None,
    data_dir: DataDir = None,
    ui: Annotated[bool, typer.Option(help="Without it, serve only REST and OTLP.")] = True,
) -> None:
    """Run the UI, the REST API and the OTLP endpoint on one port."""
    from opengrade_app.server import serve as server

    with _one_line_errors():
        server.configure(OPENGRADE_HOST=host, OPENGRADE_PORT=port, OPENGRADE_DATA_DIR=data_dir)
        server.serve(with_ui=ui, on_ready=lambda url: typer.echo(f"OpenGrade is ready at {url}"))


@app.command()
def worker() -> None:
    """Run one more worker on the database in DATABASE_URL."""
    from opengrade_app.server import serve as server

    with _one_line_errors():
        server.work()
