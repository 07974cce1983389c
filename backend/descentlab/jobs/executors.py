"""Where a study's cells run: here on local workers, or on a cluster that meets the protocol."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from descentlab.experiments.study import Cell
from descentlab.jobs.scheduler import Pool, persist
from descentlab.jobs.worker import studies

Finished = Callable[[Cell], Awaitable[None]]


@dataclass(frozen=True)
class CellWork:
    job_id: str
    person: str
    spec_json: bytes
    indices: Sequence[int]  # the cells still to do, in order


def longest_first(estimates: Sequence[float]) -> list[int]:
    """Every cell's index, in the order that lets cores finish together."""
    return sorted(range(len(estimates)), key=lambda index: -estimates[index])


class CellRunner(Protocol):
    async def run(self, work: CellWork, finished: Finished) -> None:
        """Hand over each cell as it finishes. Cancelling this frees the cores."""

    async def count_cores(self) -> int: ...

    async def close(self) -> None: ...


@dataclass(frozen=True)
class LocalCells:
    pool: Pool
    run_cell: Callable[..., Cell] = studies.run_cell

    async def run(self, work: CellWork, finished: Finished) -> None:
        remaining = iter(work.indices)

        async def run_some() -> None:
            for index in remaining:
                async with self.pool.lease(work.person) as worker:
                    cell = await persist(worker, self.run_cell, work.job_id, index)
                await finished(cell)

        try:
            async with asyncio.TaskGroup() as group:
                # Twice the workers, so that none waits while its last cell is being stored.
                for _ in range(2 * self.pool.cores):
                    group.create_task(run_some())
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None

    async def count_cores(self) -> int:
        return self.pool.cores

    async def close(self) -> None:
        """The pool is closed with the other workers."""
