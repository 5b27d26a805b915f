"""The client's commands. The server's `opengrade` command includes them."""

import typer

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
