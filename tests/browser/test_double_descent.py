import csv
import json
import re
from contextlib import nullcontext

import pytest
from playwright.sync_api import expect

from tests.support.sweep_pages import (
    click_point,
    expect_line,
    expect_scores,
    opened_job,
    press,
    result_shown,
    saved,
)

X = [[step / 10 - 3] for step in range(60)]
SMALL = {
    "kind": "sweep",
    "data": {"source": "points", "x": X, "y": [abs(x) for (x,) in X], "task": "regression"},
    "training": {"epochs": 60},
    "axes": {"width": [8, 2, 4, 6], "data.label_noise": [0, 0.2]},
    "trials": 3,
    "kernel_predictors": ["linearized"],
}


@pytest.fixture(scope="module")
def small(server):
    return server.finish(SMALL)


def test_each_quick_preset_shows_its_curve_and_its_peak(page, server):
    page.goto("double-descent.html")
    for title in ("Wider networks", "More data can hurt", "Training longer", "A noisy spiral"):
        result = result_shown(page, server, lambda title=title: press(page, title))
        curve = result["summaries"][0]
        expect(page.locator(".verdict").first).to_contain_text(curve["verdict"]["text"])
        assert curve["verdict"]["outcome"] == "peak found"
        expect_line(page, "Train and test error", curve["test"]["median"])

    peak = curve["x"].index(curve["verdict"]["peak"]["x"])
    click_point(page, "Train and test error", curve["x"][peak], curve["test"]["median"][peak])
    expect(page.locator(".model-state")).to_contain_text("solved exactly")
    expect_scores(page, result["cells"][curve["points"][peak]]["metrics"])
    expect(page.get_by_label("The opened model's fit")).to_be_visible()

    result = result_shown(page, server, lambda: press(page, "Compare with this penalty"))
    plain, penalised = result["summaries"]
    assert (plain["test"], penalised["at"]) == (curve["test"], {"ridge": 1})
    expect(page.locator(".verdict").last).to_contain_text("No peak found")

    page.locator("summary", has_text="Spiral").click()
    press(page, "Draw")
    press(page, "Clear")
    expect(page.locator(".launcher")).to_contain_text("Draw points of at least two classes")
    pad = page.get_by_role("img", name="The drawing")
    for label in (0, 1):
        press(page, f"Class {label}")
        with page.expect_response("**/api/estimate") if label else nullcontext() as asked:
            pad.drag_to(pad, source_position={"x": 60, "y": 40 + 120 * label})
    points = len(asked.value.request.post_data_json["data"]["x"])
    assert asked.value.json()["train_rows"] == points - round(points / 4) > 10


def test_a_trained_sweep_opens_any_width_at_any_epoch(page, server, small, check_accessibility):
    result = server.get(f"jobs/{small}/result")
    page.goto(f"double-descent.html#job={small}")
    for curve in result["summaries"]:
        for line in (curve["test"], curve["train"], curve["kernel"]["linearized"]["test"]):
            expect_line(page, "Train and test error", line["median"])
        expect_line(page, "Weight norm", curve["weight_norm"]["median"])
        expect_line(page, "Bias and variance", curve["variance"])

    click_point(page, "Test error", 1, 5)  # the second column
    expect(page.locator(".model-state")).to_contain_text("after 5 epochs")
    model = page.get_by_role("region", name="Opened model")
    model.get_by_label("Trial").select_option("3")
    model.get_by_label("Label noise").select_option("20%")
    (curve,) = server.get(f"jobs/{small}/curves", offset=21, limit=1)["curves"]
    assert (curve["at"], curve["trial"]) == ({"width": 4, "data.label_noise": 0.2}, 2)
    expect_scores(page, {name: scores[5] for name, scores in curve["history"].items()})
    check_accessibility(page)

    press(page, "Epoch")
    over_epochs = server.get(f"jobs/{small}/summaries", along="epochs", step=2)
    expect_line(page, "Train and test error", over_epochs["summaries"][0]["test"]["median"])
    expect(page.locator(".verdict")).to_contain_text(["of 4 curves"])


def test_numbers_and_figures_can_be_saved(page, server, small):
    cells = server.get(f"jobs/{small}/result")["cells"]
    page.goto(f"double-descent.html#job={small}")
    expect(page.locator(".verdict")).to_have_count(2)
    assert b"Linearised" in saved(page, "SVG")
    assert saved(page, "PNG").startswith(b"\x89PNG")

    press(page, "Export")
    rows = list(csv.DictReader(saved(page, "Scores .csv").decode("utf-8-sig").splitlines()))
    assert [float(row["test_mse"]) for row in rows] == [c["metrics"]["test_mse"] for c in cells]
    assert len(saved(page, "Curves .csv").splitlines()) == 1 + 24 * 61
    assert json.loads(saved(page, "Result .json"))["cells"] == cells


def test_an_edited_sweep_is_checked_run_and_cancelled(page, server, allowed_errors):
    allowed_errors.append("status of 422")
    page.goto("double-descent.html")
    forecast = page.locator(".launcher")
    expect(forecast).to_contain_text("260 models: about")
    widths = page.get_by_role("textbox", name="Width")
    widths.fill("1, wide")
    widths.press("Enter")
    expect(page.get_by_text("Each width is a whole number")).to_be_visible()

    widths.fill("200..300")
    widths.press("Enter")
    page.get_by_label("Vary another setting").select_option("Label noise")
    expect(forecast).to_contain_text("4,040 models: about")
    press(page, "Run the sweep")
    expect(page.locator(".verdict").first).to_contain_text("So far")
    expect(forecast).to_contain_text(re.compile(r"of 4,040 trained, .* left"))
    press(page, "Cancel")
    expect(page.get_by_role("button", name="Resume")).to_be_visible()
    assert server.get(f"jobs/{opened_job(page)}")["status"] == "cancelled"


def test_every_question_and_method_leads_to_a_sweep_that_can_run(page):
    page.goto("double-descent.html")
    steps = {
        "Training size": 12 * 20,
        "Epochs": 20,
        "Random features": 8 * 20,
    }
    for choice, cells in steps.items():
        press(page, choice)
        expect(page.locator(".launcher")).to_contain_text(re.compile(rf"(?<!\d){cells} models"))


def test_a_users_table_of_classes_can_be_swept(page, server):
    rows = "".join(f"{row % 7},{row % 11},{row % 5},{'abc'[row % 7 // 3]}\n" for row in range(200))
    upload = {"file": ("grades.csv", f"u,v,w,grade\n{rows}")}
    dataset = server.http.post("api/datasets", files=upload).json()["id"]
    page.goto("double-descent.html")
    press(page, "Random features")
    page.locator("summary", has_text="Auto MPG").click()
    menu = page.locator(".data-other select")
    menu.focus()
    expect(menu.locator("option", has_text="grades")).to_be_attached()
    menu.select_option(label=menu.locator("option", has_text="grades").inner_text())
    expect(page.locator("summary", has_text="Auto MPG")).to_have_count(0)

    result = result_shown(page, server, lambda: press(page, "Run the sweep"))
    assert server.get(f"jobs/{opened_job(page)}")["spec"]["data"]["dataset"] == dataset
    assert result["measure"] == "error_rate"
    expect_line(page, "Train and test error", result["summaries"][0]["test"]["median"])
    press(page, "Open the first")
    expect_scores(page, result["cells"][0]["metrics"])
