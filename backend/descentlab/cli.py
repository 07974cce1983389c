"""The `descentlab` command: serve, `run` one job with no server, or manage `data`.

A command imports the engine or the server only once it runs, so that `--help` is quick.
"""

import atexit
import gc
import json
import shutil
import signal
import sys
from io import TextIOWrapper
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
import typer
from rich.console import Console
from rich.progress import Progress
from rich.table import Table

from descentlab.data.library import FolderLibrary
from descentlab.data.mnist import add_from_files
from descentlab.data.tables.formats import check_file
from descentlab.data.tables.read import read_table
from descentlab.data.tables.table import ColumnInfo, TableInfo
from descentlab.server.settings import Settings
from descentlab.spec.data import Reading
from descentlab.spec.refusal import Refusal
from descentlab.system import quoted
from descentlab.version import VERSION

if TYPE_CHECKING:
    from descentlab.sdk.results import Result

_INTERRUPTED = 130
_OBJECTS_A_COLLECTION = 200_000
SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
BARS = " ▁▂▃▄▅▆▇█"
DataDir = Annotated[Path | None, typer.Option(help="The data folder, if not the usual one.")]

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
data_commands = typer.Typer(help="Get MNIST, and look at or add a table.", no_args_is_help=True)
app.add_typer(data_commands, name="data")


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):  # a Windows pipe's code page lacks most letters
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app(prog_name="descentlab")
    except Refusal as refusal:
        sys.exit(f"Error: {refusal}")


def _option(name: str, help: str, *flags: str, **options: Any) -> Any:
    variable = f"DESCENTLAB_{name.upper().replace('-', '_')}"
    return typer.Option(f"--{name}", *flags, envvar=variable, help=help, **options)


def _server_option(name: str) -> Any:
    """An option that takes its help from the setting, which also has its default."""
    field = Settings.model_fields[name]
    default = f" Default: {field.default}." if field.default and not field.default_factory else ""
    return _option(name.replace("_", "-"), f"{field.description}{default}")


def _reading_option(name: str, more: str = "") -> Any:
    return typer.Option(help=f"{Reading.model_fields[name].description} {more}", show_default=False)


@app.callback(invoke_without_command=True)
def serve(
    context: typer.Context,
    host: Annotated[str | None, _server_option("host")] = None,
    port: Annotated[int | None, _server_option("port")] = None,
    data_dir: Annotated[Path | None, _server_option("data_dir")] = None,
    workers: Annotated[int | None, _server_option("workers")] = None,
    worker_memory: Annotated[int | None, _server_option("worker_memory")] = None,
    scheduler: Annotated[str | None, _server_option("scheduler")] = None,
    public_url: Annotated[str | None, _server_option("public_url")] = None,
    token: Annotated[str | None, _server_option("token")] = None,
    unwatched_seconds: Annotated[float | None, _server_option("unwatched_seconds")] = None,
    no_open: Annotated[bool, _server_option("no_open")] = False,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """A laboratory for how neural networks learn. Without a command, serve it."""
    if version:
        print(VERSION)
        raise typer.Exit
    options = {name: context.params[name] for name in Settings.model_fields}
    context.obj = settings = Settings.with_options(**options)
    if context.invoked_subcommand is None:
        from descentlab.server import serving

        serving.serve(settings)


@app.command()
def run(
    context: typer.Context,
    spec: Annotated[str, typer.Argument(help="A spec's JSON file, or a preset's name.")],
    out: Annotated[
        list[Path] | None,
        _option(
            "out",
            "A file to write: .json, .safetensors, .csv, .py (a NumPy script) or .html (the "
            "figure). It may be repeated. Without it, JSON goes to a pipe.",
            "-o",
        ),
    ] = None,
    table: Annotated[Path | None, _option("table", "A table to use as the data.")] = None,
    target: Annotated[str | None, _option("target", "The table's column to predict.")] = None,
    test: Annotated[Path | None, _option("test", "A table of your own test rows.")] = None,
    validation: Annotated[Path | None, _option("validation", "The same for validation.")] = None,
    changes: Annotated[
        list[str] | None,
        _option("set", "A setting, such as epochs=500. It may be repeated."),
    ] = None,
    resume: Annotated[
        Path | None, _option("resume", "An interrupted study's .safetensors file, to go on from.")
    ] = None,
    workers: Annotated[int | None, _option("workers", "The most cores to use.", min=1)] = None,
    scheduler: Annotated[str | None, _option("scheduler", "A Dask scheduler for a study.")] = None,
    data_dir: Annotated[Path | None, _option("data-dir", "Where MNIST and uploads are.")] = None,
    quiet: Annotated[bool, _option("quiet", "Show no progress and no summary.", "-q")] = False,
) -> None:
    """Run a training job, a sweep or a kernel comparison, with no server."""
    # Searching Numba's objects, as they load and again at exit, is a third of a short job.
    gc.set_threshold(_OBJECTS_A_COLLECTION)
    atexit.register(gc.freeze)
    from descentlab.experiments.kinds import KINDS, check_offered
    from descentlab.exports.saved import read_saved
    from descentlab.sdk.calls import result_class
    from descentlab.sdk.execution import Cores
    from descentlab.sdk.files import check_writable, export_for, open_spec, read_file
    from descentlab.sdk.progress import Bar, Interrupted
    from descentlab.sdk.settings import merged
    from descentlab.sdk.sources import Given, job_of, table_path

    overrides = dict(map(_setting, changes or ())) | ({"target": target} if target else {})
    base, folder = open_spec(spec)
    settings, common = merged(base, overrides), context.obj
    data_dir = data_dir or common.data_dir
    job = job_of(settings, Given(table, None, test, validation), folder, data_dir)
    inputs = [Path(spec), table, test, validation, table_path(settings, folder)]
    for path in out or ():
        check_offered(job.spec.kind, export_for(path, job.spec.kind))
        check_writable(path)
        if any(given and given.resolve() == path.resolve() for given in inputs):
            raise Refusal(f"{path} is an input of this job. Choose another name.", "--out")
    cores = Cores(workers or common.workers, scheduler or common.scheduler)
    earlier = read_saved(read_file(resume)) if resume else None
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # as a batch system ends a job
    bar = Bar(job.title, not quiet, delay=0)
    try:
        result = result_class(job.spec).carried_out(job, bar, cores, earlier, data_dir)
    except Interrupted as stop:
        # Under another name, so that an earlier, whole result is not lost.
        partial = [path.with_stem(f"{path.stem}.partial") for path in out or ()]
        _hand_over(stop.result, partial, quiet)
        if stop.path and KINDS[job.spec.kind].study:
            print(f"To go on, add --resume {quoted(stop.path)}", file=sys.stderr)
        raise typer.Exit(_INTERRUPTED) from None
    _hand_over(result, out or [], quiet)


def _setting(text: str) -> tuple[str, Any]:
    path, equals, value = text.partition("=")
    if not equals:
        raise Refusal(f"Write {text!r} as NAME=VALUE, such as training.epochs=500.", "--set")
    try:
        return path, json.loads(value)
    except ValueError:
        return path, value  # a word needs no quotes


def _hand_over(result: "Result", paths: list[Path], quiet: bool) -> None:
    lines = [repr(result), *(f"Wrote {result.save(path)}" for path in paths)]
    if not paths and sys.stdout.isatty():
        lines.append("To keep a result, add --out RESULT.json.")
    elif not paths:
        sys.stdout.buffer.write(result.export("result.json") + b"\n")
    if not quiet:
        print(*lines, sep="\n", file=sys.stderr)


def _library(context: typer.Context, data_dir: Path | None) -> FolderLibrary:
    return FolderLibrary(data_dir or context.obj.data_dir)


@data_commands.command()
def add_mnist(context: typer.Context, folder: Path, data_dir: DataDir = None) -> None:
    """Copy MNIST from a folder with its four IDX files, gzipped or not."""
    library = _library(context, data_dir)
    add_from_files(folder, library.mnist_folder)
    print(f"MNIST is in {library.mnist_folder}.")


@data_commands.command()
def download_mnist(context: typer.Context, data_dir: DataDir = None) -> None:
    """Download MNIST now, rather than when a job first needs it."""
    library = _library(context, data_dir)
    with Progress(transient=True) as bar:
        task = bar.add_task("Downloading MNIST", total=1)
        library.download_mnist(lambda share: bar.update(task, completed=share))
    print(f"MNIST is in {library.mnist_folder}.")


@data_commands.command()
def table(
    context: typer.Context,
    file: Path,
    add: Annotated[bool, typer.Option("--add", help="Keep it, as if it were uploaded.")] = False,
    header: Annotated[bool | None, _reading_option("header")] = None,
    skip_rows: Annotated[int | None, _reading_option("skip_rows")] = None,
    separator: Annotated[str | None, _reading_option("separator", "Also `tab` or `space`.")] = None,
    decimal: Annotated[str | None, _reading_option("decimal")] = None,
    day_first: Annotated[bool | None, _reading_option("day_first")] = None,
    missing: Annotated[list[str] | None, _reading_option("missing", "It may be repeated.")] = None,
    ignore_case: Annotated[bool | None, _reading_option("ignore_case")] = None,
    sheet: Annotated[str | None, _reading_option("sheet")] = None,
    types: Annotated[
        list[str] | None, _reading_option("types", "NAME=TYPE; may be repeated.")
    ] = None,
    test: Annotated[Path | None, typer.Option(help="A file of rows to test on.")] = None,
    validation: Annotated[Path | None, typer.Option(help="A file of rows to validate on.")] = None,
    data_dir: DataDir = None,
) -> None:
    """Show how a table is read: its types, gaps and histograms."""
    settings = {
        "header": header,
        "skip_rows": skip_rows,
        "separator": SEPARATOR_NAMES.get(separator or "", separator),
        "decimal": decimal,
        "day_first": day_first,
        "missing": missing or None,
        "ignore_case": ignore_case,
        "sheet": sheet,
        "types": dict(entry.rpartition("=")[::2] for entry in types or ()),
    }
    parts = {part: path for part, path in (("test", test), ("validation", validation)) if path}
    try:
        reading = Reading.under("reading", settings)
        if not add:
            _show(read_table(file, reading, parts).info)
            return
        store = _library(context, data_dir).tables
        with store.draft() as draft:
            for name, path in {draft.name: file, **parts}.items():
                check_file(path)
                shutil.copyfile(path, draft.with_name(name))
            upload = store.add(draft, reading, file.name)
    except Refusal as refusal:
        # Here, the way out of a refusal at `reading.skip_rows` is `--skip-rows`.
        option = refusal.field and "--" + refusal.field.removeprefix("reading.").split(".")[
            0
        ].replace("_", "-")
        raise Refusal(refusal.message, option) from None
    _show(store.info(upload.id))
    print(f"Added as the dataset {upload.id}.")


def _show(info: TableInfo) -> None:
    table = Table("Column", "Type", "Missing", "Mean", "Histogram", "Left out", box=None)
    for column in info.columns:
        mean = "" if column.mean is None else f"{column.mean:.6g}"
        if column.mean is not None and column.type == "date":
            mean = str(np.datetime64(round(column.mean * 24 * 60), "m")).removeprefix("1970-01-01T")
        cells = (column.name, column.type, f"{column.missing:,}", mean, _bars(column))
        table.add_row(*cells, column.left_out or "")
    # Names are the user's text, so no markup is read in them.
    console = Console(markup=False, highlight=False, emoji=False)
    console.print(f"{info.rows:,} rows, {info.rows_with_missing:,} of them with gaps", table)
    for note in info.notes:
        console.print(note)


def _bars(column: ColumnInfo) -> str:
    counts = column.histogram[:20] if column.type != "text" else []
    return "".join(BARS[-(-count * (len(BARS) - 1) // max(counts))] for count in counts)
