"""Specs that name a table by its path. For the command line alone: a server never calls this."""

from pathlib import Path
from typing import Any

from descentlab.data.library import MemoryLibrary
from descentlab.data.tables.selection import table_samples
from descentlab.spec.job import parse_job
from descentlab.spec.refusal import Refusal
from descentlab.spec.stored import Reading, TableData

LOCAL_ID = "local"


def with_local_table(
    spec: Any, folder: Path, table: Path | None = None
) -> tuple[Any, MemoryLibrary | None]:
    """Read the table that `table`, or the spec's `data.path`, names.

    A path in the spec is relative to `folder`, and may also stand in place of `data.dataset`.
    Gives the spec without it, and a library that holds the rows, if there was such a table.
    """
    data = spec.get("data", {}) if isinstance(spec, dict) else None
    if not isinstance(data, dict):
        return spec, None
    data = dict(data)
    named = data.pop("path", None)
    if named is None and isinstance(dataset := data.get("dataset"), str) and "." in dataset:
        named = dataset
    if table is None and named is None:
        return spec, None
    from descentlab.data.tables.read import read_table

    reading = Reading.under("data.reading", data.pop("reading", {}))
    spec = {**spec, "data": {"source": "table", **data, "dataset": LOCAL_ID}}
    if spec["data"]["source"] != "table":
        raise Refusal("To use a file, set the source to `table`, with a `target`.", "data.source")
    chosen = parse_job(spec).data
    assert isinstance(chosen, TableData)
    rows = read_table(table or folder / Path(str(named)).expanduser(), reading)
    library = MemoryLibrary()
    library.add(chosen, table_samples(rows, chosen.target, chosen.task, chosen.inputs))
    return spec, library
