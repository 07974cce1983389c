"""Drawing, scrubbing, forking, links, and what happens to a run when the page or server goes."""

import base64
import json
import re
import zlib
from collections import Counter
from urllib.parse import urlsplit

from playwright.sync_api import expect

from tests.support.playground import Playground
from tests.support.server import wait_until


def drawn(playground):
    return playground.read("stage.form.spec.data")


def test_draw_train_scrub_fork_and_reopen_the_link(new_page, server):
    def weights(job_id, epoch):
        return server.get(f"jobs/{job_id}/weights", epoch=epoch)["layers"]

    playground = Playground(new_page())
    playground.press("Draw", "Clear")
    playground.drag((0.25, 0.2), (0.3, 0.8))
    expect(playground.page.locator(".drawing-tools")).to_contain_text("at least two classes")
    playground.press("Class 1")
    playground.drag((0.8, 0.2), (0.75, 0.8))
    data = drawn(playground)
    assert min(Counter(data["y"]).values()) > 20
    assert [int(x1 > 0) for x1, _ in data["x"]] == data["y"]

    playground.train(40)
    expect(playground.headline).to_have_text("100.0%")
    original, trained = playground.job_id, playground.picture()
    playground.scrub(3)
    assert playground.picture() != trained

    playground.press("Fork")
    playground.type("New value", 0.1)
    playground.until(f"stage.frame && stage.run.job.id !== '{original}'")
    playground.until_done(40)
    fork = playground.job_id
    assert weights(fork, 3) == weights(original, 3)
    assert weights(fork, 4) != weights(original, 4)
    playground.until_chart(lambda chart: len(chart["traces"]) == 4)
    expect(playground.page.get_by_role("group", name="Pinned runs")).to_contain_text("Adam 0.003")
    for pin, job_id in enumerate((original, fork)):
        playground.page.locator(".pins a[href]").nth(pin).click()
        playground.until(f"stage.epoch === 40 && stage.run.job.id === '{job_id}'")

    # Without the job's id, the link alone must give the same run.
    visitor = Playground(new_page(), playground.address_without_job)
    visitor.press("Play")
    visitor.until_done(40)
    assert visitor.job_id != fork
    assert weights(visitor.job_id, 40) == weights(fork, 40)


def test_stamps_eraser_undo_and_a_drawn_curve(page):
    playground = Playground(page)
    playground.press("Draw", "Ring stamp")
    assert len(drawn(playground)["x"]) == 750
    playground.press("Clear")
    playground.drag((0.52, 0.48), (0.85, 0.48))
    ring = drawn(playground)["x"]
    centre = [sum(column) / len(ring) for column in zip(*ring, strict=True)]
    radii = [abs(complex(x1 - centre[0], x2 - centre[1])) for x1, x2 in ring]
    assert max(radii) - min(radii) < 0.05 < min(radii)

    playground.press("Class 2", "Spiral stamp")
    playground.drag((0.52, 0.48), (0.7, 0.48))
    both = drawn(playground)
    assert set(both["y"]) == {0, 2}
    playground.press("Eraser")
    playground.drag((0.1, 0.48), (0.95, 0.48))
    assert len(drawn(playground)["x"]) < len(both["x"])
    playground.press("Undo")
    assert drawn(playground) == both
    playground.press("Moons", "Draw")
    playground.until("stage.form.spec.data.x?.length === 750")
    playground.press("Undo")
    assert drawn(playground) == both

    playground.press("Curve", "Brush")
    playground.drag((0.15, 0.8), (0.5, 0.2))
    playground.drag((0.5, 0.2), (0.9, 0.8))
    playground.train(400)
    assert float(playground.headline.inner_text()) < 0.1


def test_trying_settings_leaves_only_what_was_kept(page, server):
    playground = Playground(page)
    tried = playground.job_id
    playground.press("Moons", "Step")
    expect(playground.epoch).to_have_text("1")
    wait_until(lambda: server.http.get(f"api/jobs/{tried}").status_code == 404)

    expect(page.locator(".saved-state")).to_contain_text("Scratch")
    playground.press("Keep")
    expect(page.locator(".saved-state")).to_contain_text("kept on the Runs page")
    kept = playground.job_id
    playground.type("Learning rate", 0.5)
    playground.until_spec(lambda spec: spec["changes"])
    job = server.get(f"jobs/{kept}")
    assert (job["scratch"], job["spec"]["changes"]) == (False, [])


def test_a_run_outlives_a_reload_and_a_restart_but_not_its_tab(
    new_page, start_server, allowed_errors
):
    allowed_errors.extend(["ERR_CONNECTION", "ERR_EMPTY_RESPONSE", "WebSocket connection"])
    server = start_server(unwatched_seconds=1)
    page = new_page(base_url=f"{server.url}/")
    playground = Playground(page)
    playground.press("Step", "Step")
    job_id = playground.job_id
    assert job_id in playground.address
    expect(playground.epoch).to_have_text("2")
    page.reload()
    expect(playground.epoch).to_have_text("2")
    assert playground.job_id == job_id

    server.stop()
    lost = page.get_by_text("The connection to the server is lost")
    expect(lost).to_be_visible()
    playground.type("Learning rate", 0.02)
    server = start_server(unwatched_seconds=1, port=urlsplit(server.url).port)
    expect(lost).to_be_hidden()
    playground.until_spec(lambda spec: spec["changes"])

    playground.field("Speed").press("Home")
    playground.press("Play")
    playground.until("stage.epoch > 2")
    assert playground.job_id == job_id
    page.close()
    # Asking for the job itself would count as watching it.
    wait_until(lambda: [job["status"] for job in server.get("jobs")["jobs"]] == ["paused"], 60)


def test_links_from_scripts_open_and_broken_ones_say_so(page, allowed_errors):
    allowed_errors.append("status of 404")
    page.goto("./#spec=cut-short")
    expect(page.locator(".toasts")).to_contain_text("cut short")
    expect(page.locator(".headline strong")).to_contain_text("%")
    expect(page).to_have_url(re.compile(r"spec=.{100}"))
    page.goto("./#job=0123456789ab")
    expect(page.locator(".toasts")).to_contain_text("cannot be opened")
    expect(page).to_have_url(re.compile(r"spec=.{100}"))

    data = {"source": "points", "x": [[100, 2], [200, 3]], "y": ["<b>a", "b"], "test_fraction": 0}
    spec = {"data": data, "training": {"epochs": 7}, "start_paused": False}
    packed = zlib.compress(json.dumps(spec).encode(), wbits=-15)
    playground = Playground(
        page, f"./#spec={base64.urlsafe_b64encode(packed).decode().rstrip('=')}"
    )
    playground.until_done(7)
    expect(page.locator("#output .legend")).to_contain_text("<b>a")
