"""`descentlab data`: get MNIST, and look at or add a table."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from descentlab.data.library import FolderLibrary
from descentlab.data.mnist import add_from_files
from descentlab.data.tables.formats import check_file
from descentlab.data.tables.read import read_table
from descentlab.data.tables.table import ColumnInfo, TableInfo
from descentlab.spec.data import Reading
from descentlab.spec.refusal import Refusal

commands = typer.Typer(help="Get MNIST, and look at or add a table.", no_args_is_help=True)

DataDir = Annotated[Path | None, typer.Option(help="The data folder, if not the usual one.")]
SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
BARS = " ▁▂▃▄▅▆▇█"


def _option(name: str, more: str = "") -> Any:
    return typer.Option(help=f"{Reading.model_fields[name].description} {more}", show_default=False)


def _library(context: typer.Context, data_dir: Path | None) -> FolderLibrary:
    return FolderLibrary(data_dir or context.obj.data_dir)


@commands.command()
def add_mnist(context: typer.Context, folder: Path, data_dir: DataDir = None) -> None:
    """Copy MNIST from a folder with its four IDX files, gzipped or not."""
    library = _library(context, data_dir)
    add_from_files(folder, library.mnist_folder)
    print(f"MNIST is in {library.mnist_folder}.")


@commands.command()
def download_mnist(context: typer.Context, data_dir: DataDir = None) -> None:
    """Download MNIST now, rather than when a job first needs it."""
    from rich.progress import Progress

    library = _library(context, data_dir)
    with Progress(transient=True) as bar:
        task = bar.add_task("Downloading MNIST", total=1)
        library.download_mnist(lambda share: bar.update(task, completed=share))
    print(f"MNIST is in {library.mnist_folder}.")


@commands.command()
def table(
    context: typer.Context,
    file: Path,
    add: Annotated[bool, typer.Option("--add", help="Keep it, as if it were uploaded.")] = False,
    header: Annotated[bool | None, _option("header")] = None,
    skip_rows: Annotated[int | None, _option("skip_rows")] = None,
    separator: Annotated[str | None, _option("separator", "Also `tab` or `space`.")] = None,
    decimal: Annotated[str | None, _option("decimal")] = None,
    sheet: Annotated[str | None, _option("sheet")] = None,
    types: Annotated[list[str] | None, _option("types", "NAME=TYPE; may be repeated.")] = None,
    data_dir: DataDir = None,
) -> None:
    """Show how a table is read: its types, gaps and histograms."""
    settings = {
        "header": header,
        "skip_rows": skip_rows,
        "separator": SEPARATOR_NAMES.get(separator or "", separator),
        "decimal": decimal,
        "sheet": sheet,
        "types": dict(entry.rpartition("=")[::2] for entry in types or ()),
    }
    with _naming_options():
        reading = Reading.under("reading", settings)
        if not add:
            _show(read_table(file, reading).info)
            return
        check_file(file)
        store = _library(context, data_dir).tables
        with store.draft() as draft:
            shutil.copyfile(file, draft)
            upload = store.add(draft, reading, file.name)
    _show(store.info(upload.id))
    print(f"Added as the dataset {upload.id}.")


@contextmanager
def _naming_options() -> Iterator[None]:
    """Here, the way out of a refusal at `reading.skip_rows` is `--skip-rows`."""
    try:
        yield
    except Refusal as refusal:
        option = refusal.field and "--" + refusal.field.split(".")[1].replace("_", "-")
        raise Refusal(refusal.message, option) from None


def _show(info: TableInfo) -> None:
    from rich.console import Console
    from rich.table import Table

    table = Table("Column", "Type", "Missing", "Mean", "Histogram", "Left out", box=None)
    for column in info.columns:
        mean = "" if column.mean is None else f"{column.mean:.6g}"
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
