"""Keep a process to some of the machine's cores."""

import os


def usable_cores() -> list[int]:
    return sorted(os.sched_getaffinity(0))


def pin_to(*cores: int) -> None:
    """Call it before JAX or PyTorch is imported: they size their thread pools as they load."""
    os.sched_setaffinity(0, cores)
