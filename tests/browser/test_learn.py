"""The Learn page: every lesson opens, runs on the real engine and fills its pictures."""

import re

import pytest
from playwright.sync_api import expect

from descentlab.content.lessons import lessons
from tests.support.playground import Playground
from tests.support.server import PATIENCE

STUDY_MS = 1000 * PATIENCE  # studies run at low priority
# For each view, something that is there only once the server's numbers have been drawn.
DRAWN = {
    "curves": ".scatterlayer .js-line",
    "ensemble": "text=The average of 200",
    "errors": "a[href*='job=']:text('Open in the playground')",
    "fits": "canvas",
    "forward": ".product td",
    "hill": ".scatterlayer .point",
    "inspector": ".pass math",
    "landscape": ".contourlevel path",
    "linearisation": ".fitted",
    "outputs": ".meter",
    "paths": "text=Sum over the paths",
    "signs": ".number-grid td",
    "space": "text=one straight line",
    "spread": ".histogram",
    "stopping": ".shapelayer path",
    "surface": r"text=/(accuracy|Cost) \d/",
    "weights": ".scatterlayer .js-line",
}


@pytest.fixture
def allowed_errors():
    """A view can still be on its way when its run is replaced, and so deleted."""
    return ["status of 404"]


def open_lesson(page, name, paced=False):
    def without_pace(route):
        lesson = route.fetch().json()
        for jobs in lesson["jobs"].values():
            for job in jobs:
                job["spec"].pop("pace", None)
        route.fulfill(json=lesson)

    if not paced:
        page.route("**/api/lessons/*", without_pace)
    page.goto(f"learn.html?lesson={name}")
    expect(page.get_by_role("heading", level=1)).to_have_text(lessons()[name].title)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def run_to_the_end(page):
    press(page, "Run")
    expect(page.locator(".lesson-transport")).to_contain_text("Run again")


def expect_pictures(page, lesson, kind):
    shown = [panel.view for panel in lesson.panels if panel.kind == kind]
    for view in shown:
        expect(page.locator(f"[data-view={view}]").locator(DRAWN[view]).first).to_be_attached(
            timeout=STUDY_MS
        )
    expect(page.locator(".panel:visible")).to_have_count(len(shown))


@pytest.mark.parametrize("name", lessons())
def test_a_lesson_runs(page, check_accessibility, name):
    lesson = lessons()[name]
    spec, *_ = lesson.specs([control.default for control in lesson.controls])
    open_lesson(page, name)
    if spec["kind"] == "train":
        run_to_the_end(page)
        expect(page.locator(".lesson-transport")).to_contain_text(f"{spec['training']['epochs']:,}")
    else:
        expect(page.locator(".lesson-controls .badge")).to_have_text("Done", timeout=STUDY_MS)
    expect_pictures(page, lesson, spec["kind"])
    if spec.get("search"):
        expect(page.locator(".confusion caption")).to_contain_text("validation rows")
        expect(page.get_by_text("Test error")).to_be_hidden()
    expect(page.locator(".equations math").first).to_be_visible()
    expect(
        page.get_by_role("link", name=re.compile("Open.* in the playground")).first
    ).to_be_visible()
    expect(page.locator(".toasts")).to_be_empty()
    check_accessibility(page)
    page.set_viewport_size({"width": 375, "height": 700})
    page.wait_for_function("() => document.documentElement.scrollWidth <= innerWidth")


def test_the_list_leads_to_a_lesson_and_that_to_the_next(page, check_accessibility):
    page.goto("learn.html?lesson=calculus")
    expect(page.locator(".toasts")).to_contain_text("no such lesson")
    expect(page.locator(".contents h2")).to_have_text([each.title for each in lessons().values()])
    check_accessibility(page)
    page.get_by_role("link", name="Softmax").click()
    page.get_by_role("link", name="Next:").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Overfitting, L1 and L2")


def test_a_choice_runs_at_once_and_the_playground_repeats_it(page):
    open_lesson(page, "neuron")
    run_to_the_end(page)
    for name in ("New seed", "Moons"):
        press(page, name)
    score = page.locator("[data-view=surface] figcaption")
    expect(page.locator(".lesson-transport")).to_contain_text("Run again")
    expect(score).to_have_text(re.compile(r"accuracy [89]\d\.\d%"))

    link = page.get_by_role("link", name="Open in the playground").get_attribute("href")
    playground = Playground(page.context.new_page(), link)
    spec = playground.read("stage.run.job.spec")
    assert (spec["seed"], spec["data"]["source"], spec["model"]["hidden"]) == (1, "moons", [])
    playground.full_speed()
    playground.press("Play")
    playground.until_done(150)
    accuracy = playground.read("stage.run.metricsAt().train_accuracy")
    expect(score).to_have_text(f"Train accuracy {accuracy:.1%}")


def test_pausing_and_going_back_moves_every_path(page):
    open_lesson(page, "descent", paced=True)
    press(page, "Run")
    expect(page.locator(".lesson-transport")).to_contain_text(re.compile(r"Epoch ([4-9]|\d\d)"))
    page.get_by_label("Epoch shown").fill("1")
    expect(page.get_by_role("button", name="Pause")).to_be_hidden()
    page.wait_for_function(
        """() => document.querySelector("[data-view=landscape] .js-plotly-plot")
          ?.data.slice(-3).map(({x}) => x.length - 1).join() === "24,4,1" """
    )


def test_a_lesson_can_go_from_a_sweep_to_a_run(page):
    open_lesson(page, "hyper-parameters")
    press(page, "5 Stop early")
    run_to_the_end(page)
    expect_pictures(page, lessons()["hyper-parameters"], "train")
    expect(page.locator(".run-notices")).to_contain_text("Stopped early")
