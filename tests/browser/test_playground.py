"""Training in the playground, and its settings."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.playground import Playground


@pytest.fixture
def playground(page):
    return Playground(page)


def test_play_lowers_the_cost_and_the_defaults_solve_the_spiral(playground, server):
    page = playground.page
    untrained = playground.picture()
    playground.press("Play")
    playground.until("stage.epoch >= 5")
    assert playground.picture() != untrained
    playground.full_speed()
    playground.until_done(1000)

    assert float(playground.headline.inner_text().rstrip("%")) >= 97
    history = server.get(f"jobs/{playground.job_id}/result")["history"]
    chart = playground.until_chart(lambda chart: chart["traces"]["Train"]["x"][-1] == 1000)
    for name, curve in chart["traces"].items():
        costs = history[f"{name.lower()}_cost"]
        assert curve["y"] == pytest.approx([costs[epoch] for epoch in curve["x"]], rel=1e-5)
        assert curve["y"][-1] < 0.2 * curve["y"][0]

    page.get_by_role("tab", name="Confusion").click()
    cells = page.locator(".confusion tbody td")
    expect(cells).to_have_count(4)
    counts = [int(text) for text in cells.all_inner_texts()]
    assert (counts[0] + counts[3]) / sum(counts) == pytest.approx(history["test_accuracy"][-1])

    pictures = {playground.picture()}
    playground.press("Discrete")
    pictures.add(playground.picture())
    playground.field("Test points").uncheck()
    pictures.add(playground.picture())
    assert len(pictures) == 3
    playground.press("Both")
    expect(page.locator(".surfaces canvas:visible")).to_have_count(2)


def test_weights_units_layers_and_inputs_are_edited_by_hand(playground, server):
    def first_layer():
        return server.get(f"jobs/{playground.job_id}/weights")["layers"][0]

    playground.button("Layer 1, unit 3").hover()
    shown = playground.page.locator(".unit-card input").evaluate_all(
        "boxes => boxes.map((box) => Number(box.value.replace('−', '-')))"
    )
    before = first_layer()
    assert shown == pytest.approx([*before["weight"][2], before["bias"][2]], rel=0.01)

    playground.press("Layer 1, unit 3")
    playground.type("From x₂", -4.5)
    playground.until("stage.frame?.weights[0].weight[5] === -4.5")
    before["weight"][2][1] = -4.5
    assert first_layer() == before
    playground.page.keyboard.press("Escape")

    playground.press("Remove a layer", "More units in layer 1", "x₁x₂")
    playground.field("Activation of layer 2").select_option("relu")
    playground.type("Units in layer 2", 512)
    spec = playground.until_spec(lambda spec: "512" in str(spec["model"]["hidden"]))
    first, second = spec["model"]["hidden"]
    assert (first, second["units"], second["activation"]) == (9, 512, "relu")
    assert spec["data"]["features"] == ["x1", "x2", "x1*x2"]
    # The wide layer is a matrix, so only the other columns have units to point at.
    expect(playground.page.locator("button.unit")).to_have_count(3 + 9 + 1)


def test_a_live_change_is_marked_scrubbed_past_and_replayed(playground):
    playground.type_folded("Epochs", 4)
    playground.press("Step", "Step", "Step")
    expect(playground.epoch).to_have_text("3")
    job_id = playground.job_id
    playground.type("Learning rate", 0.05)
    playground.press("Step")
    expect(playground.epoch).to_have_text("4")
    assert playground.job_id == job_id
    assert playground.until_chart(lambda chart: chart["marks"])["marks"] == [
        ["Learning rate → 0.05", 3]
    ]
    playground.scrub(1)
    expect(playground.field("Learning rate")).to_have_value("0.003")

    playground.read("stage.on('frame', () => (window.seen ??= []).push(stage.epoch))")
    playground.press("Play")
    playground.until_done(4)
    seen = playground.page.evaluate("seen")
    assert seen == sorted(seen)
    assert (playground.job_id, seen[-1]) == (job_id, 4)
    expect(playground.field("Learning rate")).to_have_value("0.05")


def test_refusals_and_divergence_are_explained(playground, allowed_errors):
    allowed_errors.append("status of 422")
    page = playground.page
    playground.type("Samples", "1000000000")
    expect(page.locator('[data-path="data.samples"] .refusal')).to_be_visible()
    playground.type("Samples", "1,000")
    playground.until_spec(lambda spec: spec["data"]["samples"] == 1000)
    playground.type("Samples", 100)
    expect(page.locator(".refusal:visible")).to_have_count(0)

    playground.field("Optimiser").select_option(label="SGD")
    playground.type("Learning rate", 10)
    playground.type("L2", 30)
    expect(page.locator('#training [data-path="training.l2"] .refusal')).to_contain_text("flip")
    expect(playground.field("L2")).to_have_attribute("aria-invalid", "true")
    playground.type("L2", 0)

    playground.field("Activation").select_option(label="Linear")
    playground.press("Cubic", "Play")
    expect(page.locator("#run-notice")).to_contain_text(re.compile("diverged.*epoch.*rate"))


def test_pictures_and_files_are_saved(playground):
    page = playground.page
    playground.train(6)
    playground.press("Export")
    for choice, starts in {
        "Surface": [b"\x89PNG"],
        "Training": [b"ftyp", b"\x1a\x45\xdf\xa3"],
        "Curves": [b"<svg"],
        "History": [b"epoch,"],
    }.items():
        with page.expect_download() as saving:
            page.get_by_role("button", name=re.compile(f"^{choice} ")).click()
        content = saving.value.path().read_bytes()
        assert any(start in content[:12] for start in starts), choice
        assert len(content) > 200
