"""`descentlab` without a command serves the pages and the API."""

from pathlib import Path
from typing import Annotated, Any

import typer

from descentlab.server.settings import Settings
from descentlab.version import VERSION


def _option(name: str) -> Any:
    """An option that takes its help from the setting, which also has its default."""
    field = Settings.model_fields[name]
    default = f" Default: {field.default}." if field.default and not field.default_factory else ""
    return typer.Option(
        f"--{name.replace('_', '-')}",
        envvar=f"DESCENTLAB_{name.upper()}",
        help=f"{field.description}{default}",
    )


def serve(
    context: typer.Context,
    host: Annotated[str | None, _option("host")] = None,
    port: Annotated[int | None, _option("port")] = None,
    data_dir: Annotated[Path | None, _option("data_dir")] = None,
    workers: Annotated[int | None, _option("workers")] = None,
    worker_memory: Annotated[int | None, _option("worker_memory")] = None,
    scheduler: Annotated[str | None, _option("scheduler")] = None,
    public_url: Annotated[str | None, _option("public_url")] = None,
    token: Annotated[str | None, _option("token")] = None,
    unwatched_seconds: Annotated[float | None, _option("unwatched_seconds")] = None,
    no_open: Annotated[bool, _option("no_open")] = False,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """A laboratory for how neural networks learn. Without a command, serve it."""
    if version:
        print(VERSION)
        raise typer.Exit
    settings = Settings.with_options(
        **{name: context.params[name] for name in Settings.model_fields}
    )
    context.obj = settings
    if context.invoked_subcommand is None:
        from descentlab.server import serving

        serving.serve(settings)
