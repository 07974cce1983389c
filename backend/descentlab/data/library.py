"""Where stored data comes from: memory, or the data folder. Experiments see only `Library`."""

import os
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Protocol

import platformdirs

from descentlab.data import mnist
from descentlab.data.samples import Samples
from descentlab.data.tables.split_columns import split_samples
from descentlab.data.tables.store import TableStore, Upload, no_such_table
from descentlab.data.tables.table import Table, TableInfo
from descentlab.spec.data import MnistData, Reading, Split, StoredData, TableData
from descentlab.spec.refusal import Refusal


class Library(Protocol):
    def samples(self, data: StoredData) -> Samples:
        """The rows that `data` names, or a `Refusal` that says how to get them."""

    def table_info(self, data: TableData) -> TableInfo | None:
        """None for rows that came as arrays."""


def source_key(data: Split) -> str:
    """Equal for specs that name the same rows, however they split them."""
    return data.model_dump_json(exclude=set(Split.model_fields))


@dataclass(frozen=True, eq=False)
class MemoryLibrary:
    """Rows in memory, for Python callers and for workers that share no disk."""

    table: Table | None = None  # gives whichever of its columns a spec chooses
    held: dict[str, Samples] = field(default_factory=dict)

    def table_info(self, data: TableData) -> TableInfo | None:
        return self.table.info if self.table else None

    def add(self, data: StoredData, samples: Samples) -> None:
        self.held[source_key(data)] = samples

    def samples(self, data: StoredData) -> Samples:
        key = source_key(data)
        if key not in self.held:
            if self.table is None or not isinstance(data, TableData):
                raise Refusal(f"The {data.source} data was not supplied.", "data.source")
            self.held[key] = split_samples(self.table, data)
        return self.held[key]


@dataclass(frozen=True)
class FolderLibrary:
    root: Path

    @property
    def tables(self) -> TableStore:
        return TableStore(self.root / "tables")

    @property
    def mnist_folder(self) -> Path:
        return self.root / "mnist"

    def table_info(self, data: TableData) -> TableInfo:
        return self.tables.info(data.dataset)

    def add_table(self, draft: Path, reading: Reading, name: str) -> Upload:
        return self.tables.add(draft, reading, name)

    def download_mnist(self, progress: mnist.Progress = lambda share: None) -> None:
        mnist.download(self.mnist_folder, progress)

    def samples(self, data: StoredData) -> Samples:
        """The first call for `mnist` downloads it."""
        if isinstance(data, MnistData):
            if data.source == "mnist" and not mnist.is_installed(self.mnist_folder):
                self.download_mnist()
            return mnist.mnist_samples(data, self.mnist_folder)
        if self.tables.find(data.dataset) is None:
            raise no_such_table(data.dataset)
        return _table_samples(self.tables, source_key(data))


# Every cell of a sweep asks for the same rows.
@lru_cache(maxsize=1)
def _table_samples(store: TableStore, key: str) -> Samples:
    data = TableData.model_validate_json(key)
    return split_samples(store.table(data.dataset), data)


def default_data_dir() -> Path:
    chosen = os.environ.get("DESCENTLAB_DATA_DIR")
    return Path(chosen).expanduser() if chosen else platformdirs.user_data_path("descentlab")
