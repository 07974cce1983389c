"""The playground's Space, Gallery, Inspector and Health tabs."""

import base64
import json
import re
import zlib

import pytest
from playwright.sync_api import expect

from tests.support.playground import Playground
from tests.support.server import wait_until

MOONS = {
    "data": {"source": "moons", "samples": 80},
    "model": {"hidden": [4, 3]},
    "training": {"epochs": 30},
}


@pytest.fixture
def allowed_errors():
    """A view can still be on its way when its run is replaced, and so deleted."""
    return ["status of 404"]


def finished(page, spec, tab):
    """The playground on a tab, once `spec` has run at full speed."""
    packed = zlib.compress(
        json.dumps(spec | {"pace": None, "start_paused": False}).encode(), wbits=-15
    )
    playground = Playground(page, f"./#spec={base64.urlsafe_b64encode(packed).decode()}")
    playground.until("stage.run.finished && stage.epoch === stage.run.job.epoch")
    page.get_by_role("tab", name=tab).click()
    return playground


def test_space_travels_through_the_layers(page, check_accessibility):
    playground = finished(page, MOONS, "Space")
    note = page.get_by_role("tabpanel", name="Space").locator("p")
    expect(note).to_contain_text("Layer 2: 3 units")
    expect(page.locator(".space-stops button")).to_have_text(["Input", "Layer 1", "Layer 2"])
    check_accessibility(page)

    canvas = page.get_by_role("img", name="The grid and the points")
    pictures = set()
    for depth, text in ((0, "Input"), (40, "Input"), (100, "Layer 1: 4 units")):
        playground.field("Depth in the network").fill(str(depth))
        expect(note).to_contain_text(text)
        pictures.add(
            wait_until(
                lambda: (now := canvas.evaluate("c => c.toDataURL()")) not in pictures and now
            )
        )


def test_the_gallery_trains_nine_starts_on_the_same_data(page, server, check_accessibility):
    playground = finished(page, MOONS, "Gallery")
    tiles = page.locator(".gallery button")
    expect(tiles).to_have_text([re.compile(rf"Seed {seed}[\d.]+%") for seed in range(9)])
    expect(page.locator(".gallery-side")).to_contain_text("Test accuracy at epoch 30")
    expect(playground.button("Train all")).to_be_visible()
    check_accessibility(page)

    before = server.get(f"jobs/{playground.job_id}/points")
    tiles.nth(5).click()
    playground.until("stage.run.job.spec.seed === 5 && stage.epoch === 30")
    assert server.get(f"jobs/{playground.job_id}/points") == before
    accuracy = server.get(f"jobs/{playground.job_id}/result")["metrics"]["test_accuracy"]
    expect(tiles.nth(5)).to_have_text(f"Seed 5{accuracy:.1%}")

    deleted = []
    page.on("request", lambda request: request.method == "DELETE" and deleted.append(request.url))
    page.get_by_role("tab", name="Network").click()
    wait_until(lambda: page.evaluate("true") and len(set(deleted)) >= 9)


def test_the_inspector_follows_the_point_and_the_epoch(page, server, check_accessibility):
    playground = finished(page, MOONS, "Inspector")
    page.mouse.click(*playground.pixel(0.95, 0.95))
    playground.scrub(7)
    index = playground.read("stage.pick.point.index")
    assert playground.read("stage.pick.point.y") == 1
    view = server.get(f"jobs/{playground.job_id}/views/inspection", index=index, epoch=7)
    first = page.locator(".pass").first
    expected = [f"{z:.3f}".replace("-", "−") for z in view["layers"][0]["z"]]
    expect(first.locator("figure", has_text="z1").locator("td")).to_have_text(expected)
    expect(page.locator(".pass figcaption", has_text="∂C")).to_contain_text(
        ["4 × 2", "3 × 4", "1 × 3"]
    )
    expect(first.locator("math")).to_have_count(4)
    check_accessibility(page)


def test_the_inspector_takes_rows_that_cannot_be_drawn(page):
    playground = finished(
        page, {"data": {"source": "auto_mpg"}, "training": {"epochs": 1}}, "Inspector"
    )
    row = page.locator(".inspected strong")
    expect(row).to_contain_text("Training row")
    first = row.inner_text()
    playground.press("Next point")
    expect(row).not_to_have_text(first)


def test_a_cleared_drawing_leaves_no_numbers_behind(page):
    playground = finished(page, MOONS, "Inspector")
    expect(page.locator(".pass")).to_have_count(3)
    playground.press("Draw", "Clear")
    expect(page.get_by_role("tabpanel", name="Inspector")).to_contain_text("once there are points")
    playground.press("Undo")
    expect(page.locator(".pass")).to_have_count(3)


def test_one_click_cures_a_diagnosis_from_the_start(page, check_accessibility):
    model = {"hidden": [16, 16, 16], "activation": "relu"}
    playground = finished(page, {"model": model, "training": {"learning_rate": 0.5}}, "Health")
    notice = page.locator(".diagnosis")
    expect(notice).to_contain_text("Dead.")
    expect(page.locator(".vitals tbody tr")).to_have_count(4)
    check_accessibility(page)

    playground.press("Lower the rate to 0.05")
    spec = playground.until_spec(lambda spec: spec["training"]["learning_rate"] == 0.05)
    assert spec["changes"] == []
    expect(notice).to_contain_text("None of the usual faults. At epoch 200")
