"""Data: uploaded tables, MNIST's download, and a look at generated points."""

import asyncio
import os
import shutil
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path
from typing import Annotated, BinaryIO

import orjson
from fastapi import APIRouter, Form, UploadFile
from pydantic import Field

from descentlab.data import mnist
from descentlab.data.library import FolderLibrary
from descentlab.data.prepare import prepare
from descentlab.data.tables.store import Upload, no_such_table
from descentlab.data.tables.table import TableInfo, check_file_size
from descentlab.experiments.views.frames import MOST_POINTS, Points, describe_points
from descentlab.jobs.job import Caller
from descentlab.jobs.lab import Lab
from descentlab.jobs.store import uploads
from descentlab.server.routes.common import CurrentCaller, CurrentLab, Json
from descentlab.spec.base import Seed, Spec
from descentlab.spec.data import GeneratedData, Reading
from descentlab.spec.refusal import NotFound, Refusal, StorageError

datasets = APIRouter(prefix="/api/datasets", tags=["datasets"])
router = APIRouter(prefix="/api")


class Listed(Upload):
    """An uploaded table, in brief."""

    shared: bool = Field(description="Whether everyone on this server may use it.")
    editable: bool = Field(description="Whether the caller may share or delete it.")
    member: str | None = Field(description="For the owner: the member whose table it is.")


class Dataset(TableInfo, Listed):
    """An uploaded table, with what it holds."""


class Datasets(Spec):
    """The tables that the caller may use, newest first."""

    datasets: list[Listed]


class Sharing(Spec):
    """Who may use a table."""

    shared: bool


@datasets.post("", status_code=201)
async def upload_dataset(
    file: UploadFile,
    lab: CurrentLab,
    caller: CurrentCaller,
    reading: Annotated[str, Form(description="A `Reading` as JSON, to correct a guess.")] = "{}",
    test: UploadFile | None = None,
    validation: UploadFile | None = None,
) -> Dataset:
    """Read and keep a CSV, TSV, white-space separated, ARFF or xlsx file.

    The rows of a `test` or `validation` file join the table, and `part_column` tells them apart.
    """
    try:
        settings = Reading.under("reading", orjson.loads(reading))
    except orjson.JSONDecodeError:
        raise Refusal('Give a JSON object, such as {"header": false}.', "reading") from None
    files = sent(original=file, test=test, validation=validation)
    return await _add(lab, caller, files, settings, file.filename or "table")


@datasets.get("")
async def list_datasets(lab: CurrentLab, caller: CurrentCaller) -> Datasets:
    """The tables that the caller may use."""
    stored = await asyncio.to_thread(lab.library.tables.uploads)
    rights = await lab.uploads.rights(caller, [upload.id for upload in stored])
    usable = [Listed(**dict(up), **rights[up.id]) for up in stored if up.id in rights]
    return Datasets(datasets=usable)


@datasets.get("/{dataset_id}")
async def get_dataset(dataset_id: str, lab: CurrentLab, caller: CurrentCaller) -> Dataset:
    """A table's columns, first rows and notes."""
    upload = await lab.uploads.open(caller, dataset_id)
    rights = await lab.uploads.rights(caller, [dataset_id])
    info = await asyncio.to_thread(lab.library.tables.info, dataset_id)
    return Dataset(**dict(upload) | dict(info) | rights[dataset_id])


@datasets.post("/{dataset_id}/reread", status_code=201)
async def reread_dataset(
    dataset_id: str, reading: Reading, lab: CurrentLab, caller: CurrentCaller
) -> Dataset:
    """Read the same file in another way. This makes a new table, so old runs keep their rows."""
    return await _add_again(lab, caller, dataset_id, reading, {})


@datasets.post("/{dataset_id}/parts", status_code=201)
async def add_parts(
    dataset_id: str,
    lab: CurrentLab,
    caller: CurrentCaller,
    test: UploadFile | None = None,
    validation: UploadFile | None = None,
) -> Dataset:
    """Make a new table from this one and a test or validation file, which replaces any it has."""
    reading = (await get_dataset(dataset_id, lab, caller)).given
    if not (files := sent(test=test, validation=validation)):
        raise Refusal("Give a test file, a validation file or both.", "test")
    return await _add_again(lab, caller, dataset_id, reading, files)


@datasets.patch("/{dataset_id}")
async def share_dataset(
    dataset_id: str, sharing: Sharing, lab: CurrentLab, caller: CurrentCaller
) -> Dataset:
    """Let everyone on this server use a table, or stop that."""
    await lab.uploads.share(caller, dataset_id, sharing.shared)
    return await get_dataset(dataset_id, lab, caller)


@datasets.delete("/{dataset_id}", status_code=204)
async def delete_dataset(dataset_id: str, lab: CurrentLab, caller: CurrentCaller) -> None:
    """Refused while jobs use it."""
    await lab.uploads.delete(caller, dataset_id)


def sent(**files: UploadFile | None) -> dict[str, BinaryIO]:
    check_file_size(max(file.size or 0 if file else 0 for file in files.values()))
    return {part: file.file for part, file in files.items() if file}


@asynccontextmanager
async def received(lab: Lab, caller: Caller, files: dict[str, BinaryIO]) -> AsyncIterator[Path]:
    """The files on disk for a worker to read, until the block ends. Gives the `original`."""
    size = sum(file.seek(0, os.SEEK_END) for file in files.values())
    await lab.services.check_room(caller, size)
    try:
        with lab.library.tables.draft() as draft:
            for part, file in files.items():
                file.seek(0)
                with draft.with_name(part).open("wb") as copy:
                    await asyncio.to_thread(shutil.copyfileobj, file, copy)
            yield draft
    except OSError as error:
        raise StorageError(
            f"The table could not be stored: {error.strerror}. Free some space in the data folder."
        ) from None


async def _add_again(
    lab: Lab, caller: Caller, dataset_id: str, reading: Reading, added: dict[str, BinaryIO]
) -> Dataset:
    upload = await lab.uploads.open(caller, dataset_id)
    with ExitStack() as stack:
        paths = lab.library.tables.files(dataset_id).items()
        try:
            kept = {part: stack.enter_context(path.open("rb")) for part, path in paths}
        except FileNotFoundError:
            raise NotFound(no_such_table(dataset_id).message) from None
        return await _add(lab, caller, {**kept, **added}, reading, upload.name)


async def _add(
    lab: Lab, caller: Caller, files: dict[str, BinaryIO], reading: Reading, name: str
) -> Dataset:
    store, services = lab.library.tables, lab.services
    async with received(lab, caller, files) as draft:
        upload = await services.in_background(caller, FolderLibrary.add_table, draft, reading, name)
    try:
        # Its numbers can take several times the room of its file.
        await services.check_room(caller, upload.bytes)
        await services.db.write(uploads.add, upload.id, caller.id, upload.bytes)
    except BaseException:
        store.remove(upload.id)
        raise
    return await get_dataset(upload.id, lab, caller)


class MnistStatus(Spec):
    """Whether the whole of MNIST is on this server."""

    installed: bool
    progress: float | None = Field(description="From 0 to 1 while it is being downloaded.")


@router.get("/mnist", tags=["digits"])
async def get_mnist(lab: CurrentLab) -> MnistStatus:
    """Whether the whole of MNIST is here, and how far its download has come."""
    folder = lab.library.mnist_folder
    return MnistStatus(
        installed=mnist.is_installed(folder), progress=mnist.download_progress(folder)
    )


@router.post("/mnist/download", tags=["digits"])
async def download_mnist(lab: CurrentLab, caller: CurrentCaller) -> MnistStatus:
    """Answers once it is here. The first job on `mnist` does this by itself."""
    await lab.services.in_background(caller, FolderLibrary.download_mnist)
    return await get_mnist(lab)


class Preview(Spec):
    """A generator's settings, and the seed that a job would have."""

    data: GeneratedData = GeneratedData()
    seed: Seed = 0


@router.post("/preview", tags=["data"], response_model=Points)
async def preview(request: Preview, lab: CurrentLab) -> Json:
    """The points that a job would draw. More than 2,000 samples count as 2,000."""
    data = request.data.model_copy(update={"samples": min(request.data.samples, MOST_POINTS)})
    return Json(describe_points(prepare(data, request.seed, lab.library)))
