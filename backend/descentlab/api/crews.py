"""How many cores one network may take."""

from collections.abc import Iterator
from contextlib import contextmanager

from descentlab.engine.cores import limit_spare_cores


@contextmanager
def cores_a_job(count: int) -> Iterator[None]:
    former = limit_spare_cores(count - 1)
    limit_spare_cores(min(former, count - 1))
    try:
        yield
    finally:
        limit_spare_cores(former)
