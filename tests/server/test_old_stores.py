"""Every store that a release has written still opens. Never rewrite one to make this pass."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from descentlab.version import VERSION
from tests.support.server import Client, wait_until
from tests.support.write_store import STORES, TOKEN


def assert_holds(now, then, path):
    """A later version may add fields, but may not change or drop one."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_holds(now[key], value, f"{path}.{key}")
    elif isinstance(then, list):
        for index, pair in enumerate(zip(now, then, strict=True)):
            assert_holds(*pair, f"{path}.{index}")
    # That hash is of the rows as this machine draws them: see docs/platforms.md.
    elif not path.endswith(".origin.data_hash"):
        assert now == then, path


def test_this_version_has_kept_a_store():
    assert (STORES / f"{VERSION}.zip").exists(), "run: python -m tests.support.write_store"


@pytest.mark.parametrize("archive", sorted(STORES.glob("*.zip")), ids=lambda path: path.stem)
def test_an_old_store_gives_the_same_answers_and_its_work_goes_on(archive, start_server, tmp_path):
    shutil.unpack_archive(archive, tmp_path / "data")
    expected = json.loads((tmp_path / "data" / "expected.json").read_text())
    jobs = expected["jobs"]
    with closing(sqlite3.connect(tmp_path / "data" / "store.sqlite")) as db, db:
        db.execute("UPDATE jobs SET visited = 0")
    server = start_server(token=TOKEN)
    # Of jobs that nobody has visited for years, only scratch expires.
    wait_until(lambda: server.get("jobs", scratch=True)["total"] == 0)
    for path, answer in expected["answers"].items():
        assert_holds(server.http.get(f"api/{path}").json(), answer, path)

    with (member := Client(server.url, expected["member"])).http:
        assert {job["id"] for job in member.get("jobs")["jobs"]} == {jobs["run"], jobs["table"]}
        predicted = member.post(f"jobs/{jobs['table']}/predict", {"x": expected["rows"]})
        assert predicted["predictions"] == pytest.approx(expected["predictions"], rel=1e-5)
        assert member.get(f"jobs/{jobs['run']}/frames/7")["epoch"] == 7
    server.post(f"jobs/{jobs['paused']}/resume")
    assert server.wait(jobs["paused"])["status"] == "done"
