"""The Runs page and the export menu."""

import json

import pytest
from playwright.sync_api import expect

import descentlab
from descentlab.experiments.kinds import KINDS
from tests.support.server import Server, wait_until

SHORT = {"training": {"epochs": 3}}
SWEEP = {"kind": "sweep", "axes": {"width": [2, 3]}, "trials": 1, **SHORT}
NTK = {"kind": "ntk", "widths": [4, 8], "trials": 1, **SHORT}


@pytest.fixture(scope="module")
def own_server(tmp_path_factory):
    """The shared one has other tests' jobs."""
    server = Server(tmp_path_factory.mktemp("runs"))
    yield server
    server.stop()


@pytest.fixture
def server(own_server):
    for job in own_server.get("jobs", limit=500)["jobs"]:
        own_server.call("DELETE", f"jobs/{job['id']}")
    return own_server


def row(page, job_id):
    return page.locator(f'[data-job="{job_id}"]')


def press(place, name):
    place.get_by_role("button", name=name, exact=True).click()


def section(page, name):
    return page.get_by_role("region", name=name)


def test_every_kind_is_listed_and_reopens_on_its_page(page, server, check_accessibility):
    digits = {"data": {"source": "mnist_sample", "images": 50}, **SHORT}
    specs = {
        "/": SHORT,
        "/digits.html": digits,
        "/double-descent.html": SWEEP,
        "/search.html": {**SWEEP, "search": True},
        "/ntk.html": NTK,
    }
    ids = {path: server.finish(spec) for path, spec in specs.items()}
    page.goto("runs.html")
    expect(page.locator(".run-kind")).to_have_text(
        ["NTK", "Search", "Sweep", "Training", "Training"]
    )
    check_accessibility(page)
    for path, job_id in ids.items():
        link = row(page, job_id).get_by_role("link")
        assert link.evaluate("link => link.href") == f"{server.url}{path}#job={job_id}"
    press(page, "Sweeps")
    expect(page.locator(".run-kind")).to_have_text(["Search", "Sweep"])
    row(page, ids["/double-descent.html"]).get_by_role("link").click()
    expect(page.get_by_text("2 of 2").first).to_be_visible()
    assert server.get("jobs")["total"] == 5


def test_naming_keeping_and_deleting(page, server, check_accessibility):
    named, kept, spare = (server.finish({**SHORT, "scratch": True}) for _ in range(3))
    page.goto("runs.html")
    expect(section(page, "Saved")).to_contain_text("Nothing here yet")

    press(row(page, named), "Rename")
    page.keyboard.type("never mind")
    page.keyboard.press("Escape")
    press(row(page, named), "Rename")
    page.keyboard.type("<b>x</b>")
    page.keyboard.press("Enter")
    expect(section(page, "Saved").get_by_role("link")).to_have_text(["<b>x</b>"])
    press(row(page, kept), "Keep")
    expect(section(page, "Saved").get_by_role("listitem")).to_have_count(2)

    press(page, "Delete all")
    press(page.get_by_role("dialog", name="Delete 1 scratch run?"), "Delete")
    expect(row(page, spare)).to_have_count(0)
    press(row(page, named), "Delete")
    check_accessibility(page)
    press(page.get_by_role("dialog"), "Cancel")
    press(row(page, kept), "Delete")
    press(page.get_by_role("dialog"), "Delete")
    expect(row(page, kept)).to_have_count(0)
    left = [(job["id"], job["name"], job["scratch"]) for job in server.get("jobs")["jobs"]]
    assert left == [(named, "<b>x</b>", False)]


def test_the_list_follows_the_server_without_disturbing_typing(page, server):
    slow = server.submit({"pace": 5, "training": {"epochs": 100_000}})
    page.goto("runs.html")
    press(row(page, slow), "Pause")
    expect(row(page, slow)).to_contain_text("Paused")
    press(row(page, slow), "Resume")
    wait_until(lambda: server.get(f"jobs/{slow}")["status"] == "running")
    press(row(page, slow), "Rename")
    page.keyboard.type("half")
    expect(row(page, server.submit(SHORT))).to_contain_text("Done")
    page.keyboard.type(" typed\n")
    expect(row(page, slow).get_by_role("link")).to_have_text("half typed")


def test_older_jobs_are_a_page_away_on_a_dark_phone(new_page, server, check_accessibility):
    oldest, *_ = (
        server.submit({"name": "long " * 40, "training": {"epochs": 0}}) for _ in range(21)
    )
    page = new_page(viewport={"width": 360, "height": 700}, color_scheme="dark")
    page.goto("runs.html")
    press(page, "Older")
    expect(page.get_by_text("21–21 of 21")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    press(row(page, oldest), "Export")
    check_accessibility(page)
    server.call("DELETE", f"jobs/{oldest}")
    expect(page.get_by_role("listitem")).to_have_count(20)


@pytest.mark.parametrize("spec", [{"kind": "train", **SHORT}, SWEEP, NTK], ids=lambda s: s["kind"])
def test_the_menu_saves_each_file(page, server, spec):
    job_id = server.finish({**spec, "name": "My job"})
    page.goto("runs.html")
    press(row(page, job_id), "Export")
    saved = {}
    for choice in page.locator(".export-choice").all():
        with page.expect_download() as download:
            choice.click()
        saved[download.value.suggested_filename.removeprefix("My-job-")] = download.value.path()
    assert saved.keys() == set(KINDS[spec["kind"]].exports)
    loaded = descentlab.load(saved["result.safetensors"])
    assert loaded.data == server.get(f"jobs/{job_id}/result")["data"]
    assert loaded.spec == json.loads(saved["spec.json"].read_bytes())


def test_an_exported_set_up_runs_again(page, server, tmp_path):
    expected = descentlab.train(data="moons", seed=5, epochs=3)
    (tmp_path / "notes.json").write_text("not JSON")
    page.goto("runs.html")
    page.locator("input[type=file]").set_input_files(tmp_path / "notes.json")
    expect(page.get_by_text("notes.json is not a set-up")).to_be_visible()
    page.locator("input[type=file]").set_input_files(
        expected.save(tmp_path / "a.json", "spec.json")
    )
    page.wait_for_url("**/#job=*")
    (job,) = server.get("jobs", scratch=False)["jobs"]
    server.wait(job["id"])
    assert server.get(f"jobs/{job['id']}/result")["metrics"] == expected.metrics
