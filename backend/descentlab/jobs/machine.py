"""What this machine offers: cores, memory and an address."""

import math
import socket
from pathlib import Path

from descentlab.engine.cores import allowed_cores


def usable_cores() -> int:
    """The cores that this process may run on, within a container's quota if it has one."""
    cores, quota = allowed_cores(), _cgroup_limit("cpu.max")
    return min(cores, math.ceil(quota[0] / quota[1])) if quota else cores


def usable_memory() -> int:
    """The machine's memory in bytes, or a container's share of it."""
    import psutil

    return min([int(psutil.virtual_memory().total), *_cgroup_limit("memory.max")])


def network_address() -> str:
    """Where others are likeliest to find this machine: few networks know a laptop's name."""
    import psutil

    working = {name for name, state in psutil.net_if_stats().items() if state.isup}
    addresses = (
        str(entry.address)
        for name, entries in psutil.net_if_addrs().items()
        for entry in entries
        if name in working and entry.family == socket.AF_INET
    )
    outward = (address for address in addresses if not address.startswith(("127.", "169.254.")))
    return next(outward, socket.gethostname())


def _cgroup_limit(name: str) -> list[int]:
    try:
        return [int(word) for word in Path("/sys/fs/cgroup", name).read_text().split()]
    except (OSError, ValueError):  # no such file, or the limit is `max`
        return []
