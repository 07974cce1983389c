"""Uploaded tables on disk, a folder each. A table never changes, so runs on it can be replayed."""

import re
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import Field

from descentlab.data.cells import tidy
from descentlab.data.tables.read import read_table
from descentlab.data.tables.table import Table, TableInfo
from descentlab.spec.base import Spec
from descentlab.spec.data import DATASET_ID, MAX_NAME_LENGTH, Reading
from descentlab.spec.refusal import Refusal
from descentlab.system import move_durably

ABANDONED_AFTER_SECONDS = 3600


class Upload(Spec):
    """An uploaded table, in brief."""

    id: str
    name: str = Field(description="The file's name.")
    created: float = Field(description="Seconds since 1970.")
    bytes: int = Field(description="What it takes on disk.")
    rows: int
    column_count: int


@dataclass(frozen=True)
class TableStore:
    folder: Path

    def uploads(self) -> list[Upload]:
        """Newest first."""
        found = (self.find(path.parent.name) for path in self.folder.glob("[!.]*/upload.json"))
        return sorted(filter(None, found), key=lambda upload: -upload.created)

    def find(self, dataset: str) -> Upload | None:
        try:
            return Upload.model_validate_json(self._file(dataset, "upload.json").read_bytes())
        except (FileNotFoundError, ValueError):
            return None

    def info(self, dataset: str) -> TableInfo:
        with self._reading(dataset):
            return TableInfo.model_validate_json(self._file(dataset, "table.json").read_bytes())

    def table(self, dataset: str) -> Table:
        info = self.info(dataset)
        with self._reading(dataset):
            values = np.memmap(self._file(dataset, "values"), "<f8", "r")
            return Table(info, list(np.asarray(values).reshape(len(info.columns), info.rows)))

    def files(self, dataset: str) -> dict[str, Path]:
        """What was uploaded: the `original`, and any file for a part of the split."""
        return {"original": (path := self._file(dataset, "original")), **_parts_beside(path)}

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """A path to write a file to and `add`. It is removed unless that succeeds.

        Files named `test` and `validation` may be written beside it.
        """
        for old in self.folder.glob(".*"):
            with suppress(OSError):  # another upload may be finishing with it
                if old.stat().st_mtime < time.time() - ABANDONED_AFTER_SECONDS:
                    shutil.rmtree(old)
        # Windows keeps a removed table's values for as long as a worker has them open.
        for old in self.folder.glob("[!.]*/values"):
            if not old.with_name("original").exists() and not self.find(old.parent.name):
                shutil.rmtree(old.parent, ignore_errors=True)
        folder = self.folder / f".{secrets.token_hex(8)}"
        folder.mkdir(parents=True)
        try:
            yield folder / "original"
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def add(self, draft: Path, reading: Reading, name: str) -> Upload:
        table = read_table(draft, reading, _parts_beside(draft))
        folder = draft.parent
        with (folder / "values").open("wb") as file:
            file.writelines(column.astype("<f8").data for column in table.values)
        (folder / "table.json").write_text(table.info.model_dump_json(), "utf-8")
        upload = Upload(
            id=folder.name.lstrip("."),
            name=tidy(name.replace("\\", "/").rpartition("/")[2])[:MAX_NAME_LENGTH],
            created=time.time(),
            bytes=sum(path.stat().st_size for path in folder.iterdir()),
            rows=table.info.rows,
            column_count=len(table.values),
        )
        (folder / "upload.json").write_text(upload.model_dump_json(), "utf-8")
        move_durably(folder, self.folder / upload.id)
        return upload

    def remove(self, dataset: str) -> None:
        record = self._file(dataset, "upload.json")
        record.unlink(missing_ok=True)
        shutil.rmtree(record.parent, ignore_errors=True)

    def _file(self, dataset: str, name: str) -> Path:
        if not re.fullmatch(DATASET_ID, dataset):
            raise no_such_table(dataset)
        return self.folder / dataset / name

    @contextmanager
    def _reading(self, dataset: str) -> Iterator[None]:
        if self.find(dataset) is None:
            raise no_such_table(dataset)
        try:
            yield
        except (FileNotFoundError, ValueError):
            raise Refusal(
                "The stored table is damaged. Upload the file again.", "data.dataset"
            ) from None


def _parts_beside(original: Path) -> dict[str, Path]:
    return {
        part: path for part in ("validation", "test") if (path := original.with_name(part)).exists()
    }


def no_such_table(dataset: str) -> Refusal:
    return Refusal(
        f"There is no table {dataset[:64]!r} here, or it is not shared with you. "
        "Upload the file, and use the id that it gets.",
        "data.dataset",
    )
