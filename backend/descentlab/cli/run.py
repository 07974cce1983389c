"""`descentlab run` carries out one job, with no server."""

import atexit
import gc
import json
import shlex
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from descentlab.spec.refusal import Refusal

if TYPE_CHECKING:
    from descentlab.sdk.results import Result

_INTERRUPTED = 130
_OBJECTS_A_COLLECTION = 200_000


def _option(name: str, help: str, *flags: str, **options: Any) -> Any:
    variable = f"DESCENTLAB_{name.upper().replace('-', '_')}"
    return typer.Option(f"--{name}", *flags, envvar=variable, help=help, **options)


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
    _collect_garbage_rarely()
    from descentlab.experiments.kinds import KINDS, check_offered
    from descentlab.exports.saved import read_saved
    from descentlab.sdk.execution import Cores, LocalJob
    from descentlab.sdk.files import check_writable, export_for, open_spec, read_file
    from descentlab.sdk.progress import Interrupted, bar_for
    from descentlab.sdk.results import result_class
    from descentlab.sdk.settings import merged
    from descentlab.sdk.sources import source_of, table_path

    overrides = dict(map(_setting, changes or ())) | ({"target": target} if target else {})
    base, folder = open_spec(spec)
    settings, common = merged(base, overrides), context.obj
    data_dir = data_dir or common.data_dir
    source = source_of(settings, table, None, folder, data_dir)
    job = LocalJob(source.spec, source.library, reading=source.reading)
    inputs = [Path(spec), table, table_path(settings, folder)]
    for path in out or ():
        check_offered(job.spec.kind, export_for(path, job.spec.kind))
        check_writable(path)
        if any(given and given.resolve() == path.resolve() for given in inputs):
            raise Refusal(f"{path} is an input of this job. Choose another name.", "--out")
    cores = Cores(workers or common.workers, scheduler or common.scheduler)
    earlier = read_saved(read_file(resume)) if resume else None
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # as a batch system ends a job
    bar = bar_for(job.title, not quiet, delay=0)
    try:
        result = result_class(job.spec).carried_out(job, bar, cores, earlier, data_dir)
    except Interrupted as stop:
        # Under another name, so that an earlier, whole result is not lost.
        partial = [path.with_stem(f"{path.stem}.partial") for path in out or ()]
        _hand_over(stop.result, partial, quiet)
        if stop.path and KINDS[job.spec.kind].study:
            print(f"To go on, add --resume {shlex.quote(str(stop.path))}", file=sys.stderr)
        raise typer.Exit(_INTERRUPTED) from None
    _hand_over(result, out or [], quiet)


def _collect_garbage_rarely() -> None:
    """Searching Numba's objects, as they load and again at exit, is a third of a short job."""
    gc.set_threshold(_OBJECTS_A_COLLECTION)
    atexit.register(gc.freeze)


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
