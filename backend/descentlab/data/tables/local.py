"""Tables on the caller's own machine, for scripts and the command. A server never calls this."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from descentlab.data.library import source_key
from descentlab.data.samples import Samples
from descentlab.data.tables.selection import table_samples
from descentlab.data.tables.table import Table
from descentlab.spec.refusal import Refusal
from descentlab.spec.stored import Reading, StoredData, TableData

LOCAL_ID = "local"


@dataclass(frozen=True, eq=False)
class TableLibrary:
    """One table in memory, whichever of its columns a spec chooses."""

    table: Table
    _chosen: dict[str, Samples] = field(default_factory=dict)

    def samples(self, data: StoredData) -> Samples:
        if not isinstance(data, TableData):
            raise Refusal("To use this table, set the source to `table`.", "data.source")
        key = source_key(data)
        if key not in self._chosen:
            self._chosen[key] = table_samples(self.table, data.target, data.task, data.inputs)
        return self._chosen[key]


def with_local_table(
    spec: Any, folder: Path, table: Path | None = None
) -> tuple[Any, TableLibrary | None]:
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
    path = table or folder / Path(str(named)).expanduser()
    return spec, TableLibrary(read_table(path, reading))
