"""How many cores there are, and how many a large run may borrow. Importing this is cheap."""

import math
import os
from functools import cache
from pathlib import Path

MOST_HELPERS = 3
_limit = MOST_HELPERS


def allowed_cores() -> int:
    """How many cores this process may run on."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return cores or 1


@cache
def _other_cores() -> int:
    return allowed_cores() - 1


def spare_cores() -> int:
    return min(_other_cores(), _limit)


def limit_spare_cores(count: int) -> int:
    """Set the limit for this whole process, at any time. Returns the former one."""
    global _limit
    former, _limit = _limit, max(0, min(count, MOST_HELPERS))
    return former


def usable_cores() -> int:
    """The cores that this process may run on, within a container's quota if it has one."""
    cores, quota = allowed_cores(), cgroup_limit("cpu.max")
    return min(cores, math.ceil(quota[0] / quota[1])) if quota else cores


def cgroup_limit(name: str) -> list[int]:
    try:
        return [int(word) for word in Path("/sys/fs/cgroup", name).read_text().split()]
    except (OSError, ValueError):  # no such file, or the limit is `max`
        return []
