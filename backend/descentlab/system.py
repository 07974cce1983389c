"""What differs between operating systems: disks, child processes, shells and the network."""

import asyncio
import os
import shlex
import ssl
import subprocess
import sys
from asyncio.subprocess import Process
from collections.abc import Coroutine
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import psutil

from descentlab.spec.refusal import Refusal

if TYPE_CHECKING:
    import httpx

T = TypeVar("T")

# Any other may be on another machine, as a campus's home folders are.
_LOCAL_FILE_SYSTEMS = {
    *("ext2", "ext3", "ext4", "xfs", "btrfs", "bcachefs", "zfs", "f2fs", "overlay", "tmpfs"),
    *("apfs", "hfs", "ufs", "ntfs", "refs"),
}


def is_on_local_disk(folder: Path) -> bool:
    path = folder.resolve()
    mounts = [m for m in psutil.disk_partitions(all=True) if path.is_relative_to(m.mountpoint)]
    # Of mounts at one place, the last hides the others.
    mount = max(reversed(mounts), key=lambda mount: len(mount.mountpoint), default=None)
    if mount is None or "remote" in mount.opts.split(","):
        return False
    return mount.fstype.lower() in _LOCAL_FILE_SYSTEMS


def move_durably(draft: Path, path: Path) -> None:
    """After a power cut, `path` is the whole of the file or folder `draft`, or is as it was."""
    for each in (*(draft.iterdir() if draft.is_dir() else ()), draft):
        _sync(each)
    draft.replace(path)
    _sync(path.parent)


def _sync(path: Path) -> None:
    if not path.is_dir():
        _flush(os.open(path, os.O_RDWR))
        return
    with suppress(OSError):  # Windows and some network disks cannot, and keep names themselves
        _flush(os.open(path, os.O_RDONLY))


def _flush(descriptor: int) -> None:
    try:
        os.fsync(descriptor)
        if sys.platform == "darwin":  # whose fsync leaves the data in the drive's cache
            import fcntl

            with suppress(OSError):
                fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
    finally:
        os.close(descriptor)


async def start_python(*arguments: Any, env: dict[str, str], **options: Any) -> Process:
    """This Python, as one process, out of reach of the terminal's Ctrl-C."""
    python = sys.executable
    if sys.platform != "win32":
        options["process_group"] = 0
    else:
        options["creationflags"] = subprocess.CREATE_NEW_PROCESS_GROUP
        if sys.prefix != sys.base_prefix:
            # A venv's python.exe only launches the real one, and hides its memory and priority.
            env, python = env | {"__PYVENV_LAUNCHER__": python}, sys._base_executable
    return await asyncio.create_subprocess_exec(python, *arguments, env=env, **options)


def run_async(work: Coroutine[Any, Any, T]) -> T:
    """On Windows, a notebook makes the default loop one that cannot start a process."""
    factory = getattr(asyncio, "ProactorEventLoop", None)
    with asyncio.Runner(loop_factory=factory) as runner:
        return runner.run(work)


def quoted(path: Path) -> str:
    """For a command that a user is told to type."""
    return f'"{path}"' if sys.platform == "win32" else shlex.quote(str(path))


def trusted_certificates() -> ssl.SSLContext:
    """The system's own, which include any that a campus or company has added."""
    import truststore

    return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def http_client(**options: Any) -> "httpx.Client":
    import httpx  # slow to load

    try:
        return httpx.Client(verify=trusted_certificates(), **options)
    except (ValueError, httpx.InvalidURL):
        # The error would quote the address, and with it any password.
        raise Refusal(
            "HTTPS_PROXY, HTTP_PROXY, ALL_PROXY or NO_PROXY cannot be used. A proxy's address "
            "starts with http://, https:// or socks5://. Correct the variable, or remove it."
        ) from None
