"""The `descentlab` command. Each module here adds its part with `register(app)`."""

import importlib
import pkgutil
import sys

import typer

from descentlab.spec.refusal import Refusal


def build() -> typer.Typer:
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    for module in pkgutil.iter_modules(__path__, f"{__name__}."):
        importlib.import_module(module.name).register(app)
    return app


def main() -> None:
    try:
        build()(prog_name="descentlab")
    except Refusal as refusal:
        sys.exit(f"Error: {refusal}")
