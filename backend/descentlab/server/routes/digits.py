"""MNIST: whether it is here, and what a run has made of it."""

from fastapi import APIRouter
from pydantic import Field

from descentlab.data import mnist
from descentlab.data.library import FolderLibrary
from descentlab.experiments.views.digits import digit_views
from descentlab.server.dependencies import CurrentCaller, CurrentLab, ReadableJob
from descentlab.server.responses import Json
from descentlab.spec.base import Spec

router = APIRouter(prefix="/api", tags=["digits"])


class MnistStatus(Spec):
    """Whether the whole of MNIST is on this server."""

    installed: bool
    progress: float | None = Field(description="From 0 to 1 while it is being downloaded.")


@router.get("/mnist")
async def get_mnist(lab: CurrentLab) -> MnistStatus:
    """Whether the whole of MNIST is here, and how far its download has come."""
    folder = lab.library.mnist_folder
    return MnistStatus(
        installed=mnist.is_installed(folder), progress=mnist.download_progress(folder)
    )


@router.post("/mnist/download")
async def download_mnist(lab: CurrentLab, caller: CurrentCaller) -> MnistStatus:
    """Answers once it is here. The first job on `mnist` does this by itself."""
    await lab.in_background(caller, FolderLibrary.download_mnist)
    return await get_mnist(lab)


@router.get("/jobs/{job_id}/digits")
async def get_digits(job: ReadableJob, lab: CurrentLab, caller: CurrentCaller) -> Json:
    """An MNIST run's first-layer `weights` (−127 to 127), `confusion` and worst `mistakes`."""
    return Json(await lab.on_run(job, caller, None, digit_views))
