"""The `descentlab` command."""

import sys

import typer

from descentlab.cli import data, run, serve
from descentlab.spec.refusal import Refusal

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
app.callback(invoke_without_command=True)(serve.serve)
app.command()(run.run)
app.add_typer(data.commands, name="data")


def main() -> None:
    try:
        app(prog_name="descentlab")
    except Refusal as refusal:
        sys.exit(f"Error: {refusal}")
