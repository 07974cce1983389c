"""Disks and networks as a campus has them, and Pythons that are too old or too new."""

import os
import socket
import sys
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from descentlab.system import is_on_local_disk, move_durably
from scripts import environment
from tests.support.reference import SWEEP, assert_true_to_spec, small


@pytest.mark.parametrize(
    ("kind", "options", "local"),
    [
        *((kind, "rw", True) for kind in ("ext4", "apfs", "NTFS")),
        *((kind, "rw", False) for kind in ("nfs4", "cifs", "smbfs", "afs", "lustre", "fuse.sshfs")),
        ("NTFS", "rw,remote", False),
    ],
)
def test_the_nearest_mount_says_whether_a_folder_is_local(
    monkeypatch, tmp_path, kind, options, local
):
    places = [(tmp_path.anchor, "xfs", ""), (tmp_path, "autofs", ""), (tmp_path, kind, options)]
    places.append((tmp_path / "da", "nfs" if local else "xfs", ""))
    mounts = [SimpleNamespace(mountpoint=str(p), fstype=k, opts=o) for p, k, o in places]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts)
    assert is_on_local_disk(tmp_path / "data") == local


def test_a_store_that_moves_to_a_network_disk_leaves_wal_and_works(start_server, tmp_path):
    server = start_server()
    first = server.finish(small())
    server.stop()
    (tmp_path / "sitecustomize.py").write_text(
        "import psutil; psutil.disk_partitions = lambda all: []"
    )
    server = start_server(env={"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])})
    for job in [server.submit(spec) for spec in (SWEEP, small(), SWEEP)]:
        assert server.wait(job)["status"] == "done"
    assert_true_to_spec(server, first)
    assert {path.name for path in server.data_dir.glob("store.*")} == {
        "store.sqlite",
        "store.sqlite-journal",
    }


@pytest.mark.skipif(sys.platform != "linux", reason="names descriptors through /proc")
def test_a_move_syncs_the_contents_before_it_and_the_folder_after(monkeypatch, tmp_path):
    synced, (draft, final) = [], (tmp_path / "draft", tmp_path / "final")
    draft.mkdir()
    (draft / "values").touch()

    def note(descriptor):
        synced.append((Path(f"/proc/self/fd/{descriptor}").resolve(), final.exists()))

    monkeypatch.setattr(os, "fsync", note)
    move_durably(draft, final)
    assert synced == [(draft / "values", False), (draft, False), (tmp_path, True)]


@pytest.mark.skipif(not socket.has_dualstack_ipv6(), reason="needs IPv6")
def test_the_link_for_every_ipv6_address_works(start_server):
    server = start_server(host="::")
    assert server.get("session")["role"] == "owner"


@pytest.mark.parametrize(
    ("version", "system", "machine", "advice"),
    [
        ((3, 9), "linux", "x86_64", "3.11 to 3.14"),
        ((3, 15), "linux", "x86_64", "Install 3.14"),
        ((3, 14), "darwin", "x86_64", "Install 3.13"),
    ],
)
def test_a_python_that_cannot_work_gets_a_plain_message(
    monkeypatch, version, system, machine, advice
):
    python = SimpleNamespace(version_info=version, platform=system, argv=["start"], exit=sys.exit)
    monkeypatch.setattr(environment, "sys", python)
    monkeypatch.setattr(environment.platform, "machine", lambda: machine)
    with pytest.raises(SystemExit, match=advice):
        environment.check_python()
