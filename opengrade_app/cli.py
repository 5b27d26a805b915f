"""The `opengrade` command. Each command imports what it needs, so that the others start quickly."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from opengrade.cli import app as client_commands
from opengrade_app.access.scopes import KeyScope
from opengrade_app.errors import CannotStart, OpenGradeError

if TYPE_CHECKING:
    from sqlmodel import Session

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
Ui = Annotated[bool, typer.Option(help="Without it, serve only REST and OTLP.")]
NoAuth = Annotated[bool, typer.Option("--no-auth", help="Let other machines in without a key.")]


@contextmanager
def _one_line_errors() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        raise typer.Exit(0) from None
    except (CannotStart, OpenGradeError) as error:
        typer.echo(f"opengrade: {error}", err=True)
        raise typer.Exit(1) from None


@app.command()
def serve(
    host: Host = None,
    port: Port = None,
    data_dir: DataDir = None,
    ui: Ui = True,
    no_auth: NoAuth = False,
) -> None:
    """Run the UI, the REST API and the OTLP endpoint on one port."""
    _serve(host, port, data_dir, ui=ui, no_auth=no_auth, with_demo=False)


@app.command()
def demo(
    host: Host = None,
    port: Port = None,
    data_dir: DataDir = None,
    ui: Ui = True,
    no_auth: NoAuth = False,
) -> None:
    """Serve, and fill the project `demo` by running a small help desk. It needs no key."""
    _serve(host, port, data_dir, ui=ui, no_auth=no_auth, with_demo=True)


def _serve(
    host: str | None,
    port: int | None,
    data_dir: Path | None,
    *,
    ui: bool,
    no_auth: bool,
    with_demo: bool,
) -> None:
    from opengrade_app.server import serve as server
    from opengrade_app.server.supervisor import start_module
    from opengrade_app.settings import configure

    def on_ready(url: str) -> None:
        typer.echo(f"OpenGrade is ready at {url}")
        if with_demo:
            start_module("opengrade_app.demo", url).wait()

    with _one_line_errors():
        configure(OPENGRADE_HOST=host, OPENGRADE_PORT=port, OPENGRADE_DATA_DIR=data_dir)
        server.serve(with_ui=ui, no_auth=no_auth, on_ready=on_ready)


@app.command()
def worker() -> None:
    """Run one more worker on the database in DATABASE_URL."""
    from opengrade_app.server import serve as server

    with _one_line_errors():
        server.work()


keys = typer.Typer(help="Manage API keys on the server's own machine.", no_args_is_help=True)
app.add_typer(keys, name="keys")


@contextmanager
def _database(data_dir: Path | None) -> Iterator["Session"]:
    from opengrade_app.db.engine import transaction
    from opengrade_app.server.data_dir import existing_database
    from opengrade_app.settings import configure

    configure(OPENGRADE_DATA_DIR=data_dir)
    with _one_line_errors(), existing_database(), transaction() as session:
        yield session


@keys.command("create")
def create_key(
    name: Annotated[str, typer.Argument(help="Who or what will use it.")],
    scope: Annotated[KeyScope, typer.Option(help="What it may do.")],
    data_dir: DataDir = None,
) -> None:
    """Print a new key. It counts on servers that have OPENGRADE_API_KEY set."""
    from opengrade_app.access.keys import issue_key
    from opengrade_app.access.schemas import KeyCreate
    from opengrade_app.schemas import parse

    with _database(data_dir) as session:
        created = issue_key(session, parse(KeyCreate, {"name": name, "scope": scope}))
    typer.echo(created.key)


@keys.command("list")
def list_keys(data_dir: DataDir = None) -> None:
    """Show each key's id, prefix, scope, state and name."""
    from opengrade_app.access.keys import list_keys

    with _database(data_dir) as session:
        for key in list_keys(session):
            state = "revoked" if key.revoked_at else "active"
            typer.echo(f"{key.id}  {key.prefix}  {key.scope:6}  {state:7}  {key.name!r}")


@keys.command("revoke")
def revoke_key(key_id: str, data_dir: DataDir = None) -> None:
    """Revoke the key with this id."""
    from opengrade_app.access.keys import revoke_key
    from opengrade_app.access.recent import TRUSTED_SECONDS

    with _database(data_dir) as session:
        revoke_key(session, key_id)
    # By then no server trusts its last check of the key.
    time.sleep(TRUSTED_SECONDS)
    typer.echo("Revoked.")
