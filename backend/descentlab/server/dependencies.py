"""What routes ask for: the lab, the caller, and a job that the caller may use."""

from typing import Annotated

from fastapi import Depends
from starlette.requests import HTTPConnection

from descentlab.jobs.driver import Driver
from descentlab.jobs.job import Caller, Job
from descentlab.jobs.lab import Lab
from descentlab.jobs.run_driver import RunDriver

# All are `async` and flat: FastAPI would send a plain function to a thread, and each level of
# nesting costs as much as a small call does.


async def _lab(connection: HTTPConnection) -> Lab:
    lab: Lab = connection.app.state.lab
    return lab


async def _caller(connection: HTTPConnection) -> Caller:
    caller: Caller = connection.scope["caller"]
    return caller


async def _readable_job(connection: HTTPConnection, job_id: str) -> Job:
    lab = await _lab(connection)
    return (await lab.open(await _caller(connection), job_id)).job


async def _readable_run(connection: HTTPConnection, job_id: str) -> RunDriver:
    return await (await _lab(connection)).run_driver(await _readable_job(connection, job_id))


async def _owned_driver(connection: HTTPConnection, job_id: str) -> Driver:
    lab = await _lab(connection)
    return await lab.open(await _caller(connection), job_id, change=True)


CurrentLab = Annotated[Lab, Depends(_lab)]
CurrentCaller = Annotated[Caller, Depends(_caller)]
ReadableJob = Annotated[Job, Depends(_readable_job)]
ReadableRun = Annotated[RunDriver, Depends(_readable_run)]
OwnedDriver = Annotated[Driver, Depends(_owned_driver)]
