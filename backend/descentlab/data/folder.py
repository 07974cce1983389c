"""The library on disk: MNIST and uploaded tables under the data folder."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from descentlab.data.mnist import install
from descentlab.data.mnist.images import mnist_samples
from descentlab.data.samples import Samples
from descentlab.data.tables.selection import table_samples
from descentlab.data.tables.shelf import Shelf, Upload, no_such_table
from descentlab.spec.split import Task
from descentlab.spec.stored import MnistData, Reading, StoredData


@dataclass(frozen=True)
class FolderLibrary:
    root: Path

    @property
    def tables(self) -> Shelf:
        return Shelf(self.root / "tables")

    @property
    def mnist_folder(self) -> Path:
        return self.root / "mnist"

    def add_table(self, draft: Path, reading: Reading, name: str) -> Upload:
        return self.tables.add(draft, reading, name)

    def download_mnist(self, progress: install.Progress = lambda share: None) -> None:
        install.download(self.mnist_folder, progress)

    def samples(self, data: StoredData) -> Samples:
        """The first call for `mnist` downloads it."""
        if isinstance(data, MnistData):
            if data.source == "mnist" and not install.is_installed(self.mnist_folder):
                self.download_mnist()
            return mnist_samples(data, self.mnist_folder)
        if self.tables.find(data.dataset) is None:
            raise no_such_table(data.dataset)
        target = data.target if isinstance(data.target, str) else tuple(data.target)
        return _table_samples(
            self.tables, data.dataset, target, data.task, tuple(data.inputs or ())
        )


# Every cell of a sweep asks for the same rows.
@lru_cache(maxsize=1)
def _table_samples(
    shelf: Shelf,
    dataset: str,
    target: str | tuple[str, ...],
    task: Task | None,
    inputs: tuple[str, ...],
) -> Samples:
    return table_samples(shelf.table(dataset), target, task, inputs)
