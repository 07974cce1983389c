"""A server with a login: its owner, the members of a class, and strangers."""

import re
from contextlib import ExitStack

import pytest
from websockets.exceptions import InvalidStatus

from descentlab.jobs.job import MEMBER_LIMITS
from tests.support.reference import HOURS_LONG_CELLS, SWEEP, endless, small
from tests.support.server import Client, closing_code, receive

TABLE = "x,y\n" + "".join(f"{x},{x * x}\n" for x in range(30))


@pytest.fixture
def owner(class_server):
    return class_server


@pytest.fixture
def stranger(owner):
    with (client := Client(owner.url)).http:
        yield client


def calls(owner, containing=""):
    """The method and path of every call that the server has."""
    paths = owner.http.get("openapi.json").json()["paths"]
    return [(method, path) for path in paths for method in paths[path] if containing in path]


def status(client, method, path, name="0"):
    path = re.sub(r"{\w+}", "0", re.sub(r"{(job|dataset)_id}", name, path))
    return client.http.request(method, path, json={"shared": True}).status_code


def upload(client):
    return client.http.post("api/datasets", files={"file": ("t.csv", TABLE)}).json()["id"]


def on_table(dataset, **top):
    return small(data={"source": "table", "dataset": dataset, "target": "y"}, **top)


def test_only_health_and_signing_in_need_no_token(owner, stranger):
    answered = {path for method, path in calls(owner) if status(stranger, method, path) != 401}
    assert answered == {"/api/health", "/api/session"}
    assert stranger.get("health")["status"] == "ok"
    assert stranger.http.get("api/jobs", params={"token": owner.token}).status_code == 401
    assert stranger.http.post("api/session", json={"token": "a guess"}).status_code == 401
    with pytest.raises(InvalidStatus, match="401"):
        stranger.stream("any")


def test_a_token_becomes_a_cookie_that_scripts_and_other_sites_cannot_use(owner, stranger):
    cookie = stranger.http.post("api/session", json={"token": owner.token}).headers["set-cookie"]
    assert "HttpOnly" in cookie
    assert "SameSite=lax" in cookie
    assert stranger.get("session")["role"] == "owner"
    foreign = {"Origin": "https://other.example"}
    assert stranger.http.post("api/jobs", json={}, headers=foreign).status_code == 403
    stranger.call("DELETE", "session")
    assert stranger.http.get("api/jobs").status_code == 401
    assert owner.token not in owner.log


def test_no_call_reaches_another_members_job_or_table(owner):
    ada, bob = owner.member(), owner.member()
    job_id, dataset = ada.finish(small()), upload(ada)
    for part, name in (("{job_id}", job_id), ("{dataset_id}", dataset)):
        for method, path in calls(owner, part):
            # Whatever the answer, it is the one for something that does not exist.
            assert status(bob, method, path, name) == status(bob, method, path) in (404, 422), path
    with bob.stream(job_id) as socket:
        assert closing_code(socket) == 4404
    assert job_id not in bob.http.get("api/jobs", params={"everyone": True}).text
    assert dataset not in bob.http.get("api/datasets").text
    assert bob.http.post("api/jobs", json=on_table(dataset)).status_code == 422
    sideways = {**on_table(upload(bob)), "kind": "sweep", "axes": {"data.dataset": [dataset]}}
    assert bob.http.post("api/jobs", json=sideways).status_code == 422
    assert bob.http.get("api/class").status_code == 403
    assert job_id in owner.http.get("api/jobs", params={"everyone": True}).text


def test_only_the_owner_is_told_whose_a_job_or_table_is(owner):
    ada, bob = owner.member(), owner.member()
    for path in (f"jobs/{ada.submit(small(start_paused=True))}", f"datasets/{upload(ada)}"):
        ada.call("PATCH", path, {"shared": True})
        assert owner.get(path)["member"] == ada.get("session")["member"] is not None
        assert ada.get(path)["member"] is bob.get(path)["member"] is None
        ada.call("DELETE", path)


def test_a_shared_run_can_be_watched_and_forked_but_not_changed(owner):
    member, job_id = owner.member(), owner.submit(endless())
    owner.call("PATCH", f"jobs/{job_id}", {"shared": True})
    assert job_id in [job["id"] for job in member.get("jobs", shared=True)["jobs"]]
    assert not member.get(f"jobs/{job_id}")["editable"]
    for call in ("PATCH ", "DELETE ", "POST /pause", "POST /resume", "POST /step", "POST /cancel"):
        method, _, path = call.partition(" ")
        assert status(member, method, f"api/jobs/{job_id}{path}") == 403
    with member.stream(job_id) as socket:
        while receive(socket)["type"] != "frame":
            pass
        fork = member.post(f"jobs/{job_id}/fork", {"start_paused": True})
        assert (fork["editable"], fork["shared"]) == (True, False)
        owner.call("PATCH", f"jobs/{job_id}", {"shared": False})
        assert closing_code(socket) == 4404
    owner.call("DELETE", f"jobs/{job_id}")


def test_a_shared_table_can_be_used_and_is_not_deleted_under_its_jobs(owner):
    member, dataset = owner.member(), upload(owner)
    owner.call("PATCH", f"datasets/{dataset}", {"shared": True})
    theirs = member.finish(on_table(dataset))
    assert member.http.delete(f"api/datasets/{dataset}").status_code == 403
    mine = owner.submit(on_table(dataset, name="squares"))
    refused = owner.http.delete(f"api/datasets/{dataset}")
    assert refused.status_code == 409
    assert f"{theirs}, squares ({mine})" in refused.json()["detail"]
    for job_id in (theirs, mine):
        owner.call("DELETE", f"jobs/{job_id}")
    owner.call("DELETE", f"datasets/{dataset}")


def test_closing_the_link_keeps_members_and_ending_the_class_shuts_them_out(owner, stranger):
    member, invitation = owner.member(), {"token": owner.get("class")["token"]}
    assert member.post("session", invitation)["token"] is None  # they stay who they are
    owner.call("DELETE", "class")
    assert stranger.http.post("api/session", json=invitation).status_code == 401
    with member.stream(member.submit(small(start_paused=True))) as socket:
        receive(socket)
        owner.call("DELETE", "class", sign_out=True)
        assert closing_code(socket) == 4401
    assert member.http.get("api/jobs").status_code == 401


def test_a_member_past_a_limit_is_refused_and_others_are_not(owner):
    greedy, modest = owner.member(), owner.member()
    too_many_cells = {**SWEEP, "axes": {"width": list(range(1, 61))}, "trials": 100}
    refused = greedy.http.post("api/jobs", json=too_many_cells)
    assert refused.status_code == 429
    assert "5,000 cells" in refused.json()["detail"]
    jobs = [greedy.submit(endless(pace=0.01)) for _ in range(MEMBER_LIMITS.active_jobs)]
    assert greedy.http.post("api/jobs", json=small()).status_code == 429
    waiting = greedy.submit(small(start_paused=True))
    assert greedy.http.post(f"api/jobs/{waiting}/resume").status_code == 429
    with ExitStack() as streams:
        for _ in range(MEMBER_LIMITS.connections):
            receive(streams.enter_context(greedy.stream(waiting)))
        assert greedy.http.get("api/jobs").status_code == 429
        modest.finish(small())
    for job_id in jobs:
        owner.call("DELETE", f"jobs/{job_id}")


def test_a_members_stored_bytes_are_counted_and_limited(owner):
    member = owner.member()
    job_id = member.finish(small())
    with owner.store() as db:
        (counted,) = db.execute("SELECT bytes FROM jobs WHERE id = ?", [job_id]).fetchone()
        assert counted == sum(
            db.execute(f"SELECT total(length(data)) FROM {t} WHERE job = ?", [job_id]).fetchone()[0]
            for t in ("documents", "history", "checkpoints")
        )
        db.execute("UPDATE jobs SET bytes = ? WHERE id = ?", [MEMBER_LIMITS.stored_bytes, job_id])
    assert member.http.post("api/jobs", json=small()).status_code == 429
    assert member.http.post("api/datasets", files={"file": ("t.csv", TABLE)}).status_code == 429
    member.call("DELETE", f"jobs/{job_id}")
    member.finish(small())


def test_one_persons_long_cells_do_not_hold_up_anothers_sweep(owner):
    member, long = owner.member(), owner.submit(HOURS_LONG_CELLS)
    owner.wait(long, lambda job: job["status"] == "running")
    member.finish(SWEEP)
    assert owner.get(f"jobs/{long}")["cells_done"] == 0
    owner.call("DELETE", f"jobs/{long}")
