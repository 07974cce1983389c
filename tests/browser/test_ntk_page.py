import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.support.server import wait_until

SMALL = {"kind": "ntk", "widths": [4, 32], "trials": 1, "training": {"epochs": 40}}
PIXELS = """canvas => {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  return Array.from(data.filter((_, at) => at % (4 * 37) === 0));
}"""


@pytest.fixture
def page(new_page):
    """Without the replay that starts by itself."""
    return new_page(reduced_motion="reduce")


def open_setup(page, spec):
    page.goto("ntk.html")
    expect(page.get_by_text("Press Compare to train")).to_be_visible()
    page.evaluate(
        "async spec => location.assign(await (await import('./js/lib/link.js'))"
        ".linkTo('ntk.html', {spec}))",
        spec,
    )
    expect(page.get_by_label("Preset")).to_have_value("-1")


def finished_job(page, server, fits=3):
    """The id of the job that the page shows, once it shows all of it."""
    expect(page).to_have_url(re.compile("job="))
    job = server.wait(re.search(r"job=(\w[\w-]*)", page.url)[1])
    expect(page.get_by_text(f"{job['cells']} of {job['cells']} trained")).to_be_visible()
    expect(page.locator("figure.fitted")).to_have_count(fits)
    narrowest = f"Width {min(job['spec']['widths'])}"
    expect(page.get_by_role("region", name="spectrum")).to_contain_text(narrowest)
    return job["id"]


def compare(page, server):
    page.get_by_role("button", name="Compare", exact=True).click()
    return finished_job(page, server)


def traces(page, label):
    plot = page.get_by_role("img", name=label).locator(".js-plotly-plot")
    return plot.evaluate("plot => plot.data")


def fit(page, name):
    return page.get_by_role("img", name=f"{name}: its fit")


def distance(page, one, other):
    first, second = (np.array(fit(page, name).evaluate(PIXELS)) for name in (one, other))
    return np.abs(first - second).mean()


def test_the_first_preset_shows_three_fits_and_the_jobs_own_figures(
    new_page, server, check_accessibility
):
    page = new_page()
    page.goto("ntk.html")
    page.get_by_label("Widths", exact=True).fill("4, 32")
    page.keyboard.press("Tab")
    page.get_by_label("Learning rate", exact=True).fill("0.4")
    page.keyboard.press("Tab")
    job = compare(page, server)
    result = server.get(f"jobs/{job}/result")
    training = server.get(f"jobs/{job}")["spec"]["training"]
    assert (training["learning_rate"], training["relative_rate"]) == (0.4, True)
    picture = server.get(f"jobs/{job}/comparison", width=4)

    for name in ("Network", "Linearisation", "Infinite width"):
        expect(fit(page, name)).to_be_visible()
    expect(page.get_by_text("95% of infinitely wide networks")).to_be_visible()
    expect(page.get_by_role("slider", name="Step shown")).to_have_attribute("aria-valuetext", "500")
    expect(
        page.get_by_text(f"Gap ({result['slopes']['gap']:#.2g})".replace("-", "−"))
    ).to_be_visible()
    assert traces(page, "Gap and drift")[2]["y"] == result["means"]["gap"]
    assert traces(page, "spectrum")[0]["y"] == picture["eigenvalues"]
    learnt = [row[0] for row in picture["network_learnt"][1:]]
    wait_until(lambda: traces(page, "How fast")[1]["y"] == learnt)
    expect(page.get_by_role("img", name="The kernel matrix")).to_have_count(4)
    network_row = page.get_by_role("row", name="Network").get_by_role("cell").last
    assert float(network_row.inner_text()) == pytest.approx(
        result["scores"]["test_mse"]["network"][0], rel=0.01
    )

    page.get_by_role("button", name="Pick a point").click()
    assert len(traces(page, "between the picked point")) == 2
    check_accessibility(page)

    page.reload()
    assert finished_job(page, server) == job


def test_surfaces_draw_together_with_width_and_a_click_shows_the_kernel(page, server):
    rings = {"source": "circles", "samples": 60, "classes": 3}
    open_setup(page, SMALL | {"data": rings, "widths": [4, 1024]})
    compare(page, server)
    narrow = distance(page, "Network", "Linearisation")

    page.get_by_role("slider", name="Width shown").press("End")
    expect(page.get_by_role("region", name="spectrum")).to_contain_text("Width 1,024")
    assert 0 < distance(page, "Network", "Linearisation") < narrow / 2
    page.get_by_role("slider", name="Step shown").press("Home")
    assert distance(page, "Network", "Linearisation") < 0.01

    with page.expect_response(re.compile("similarity")) as asked:
        fit(page, "Network").click()
    assert "width=1024" in asked.value.url
    expect(page.get_by_role("img", name="kernel around the picked point")).to_have_count(2)

    page.get_by_label("Ridge").fill("1")
    page.keyboard.press("Tab")
    expect(page.get_by_text("The set-up has changed")).to_be_visible()


def test_a_drawn_curve_is_fitted(page, server):
    open_setup(page, SMALL | {"data": {"source": "sine", "samples": 20, "test_fraction": 0}})
    page.get_by_role("button", name="Draw", exact=True).click()
    page.get_by_role("button", name="Clear").click()
    pad = page.get_by_role("img", name="The drawing")
    for x, y in ((50, 60), (100, 180), (150, 90), (200, 150)):
        pad.click(position={"x": x, "y": y})
    job = compare(page, server)

    assert server.get(f"jobs/{job}/result")["cells"][0]["sizes"]["train"] == 4
    expect(page.get_by_text("the gap is measured on the training rows")).to_be_visible()


@pytest.mark.parametrize("inputs", [["<b>dose</b>"], ["a", "b", "c"]])
def test_an_uploaded_table_of_classes_is_compared(new_page, server, check_accessibility, inputs):
    rows = np.random.default_rng(0).uniform(0, 30, (40, len(inputs))).round(2)
    grades = np.array(["low", "<i>middle</i>", "high"])[(rows[:, 0] // 10).astype(int)]
    lines = [[*inputs, "grade"], *([*row, grade] for row, grade in zip(rows, grades, strict=True))]
    text = "\n".join(",".join(map(str, line)) for line in lines)
    table = server.http.post("api/datasets", files={"file": ("doses.csv", text)}).json()["id"]
    phone = {"viewport": {"width": 390, "height": 800}, "color_scheme": "dark"}
    page = new_page(reduced_motion="reduce", **phone)
    open_setup(page, SMALL | {"data": {"source": "table", "dataset": table, "target": "grade"}})
    job = compare(page, server)

    if len(inputs) == 1:
        expect(page.get_by_text("<i>middle</i>")).to_be_visible()
    else:
        picture = server.get(f"jobs/{job}/comparison", width=4)
        y, x = (np.ravel(picture[name][-1]).tolist() for name in ("network", "linearized"))
        wait_until(lambda: traces(page, "Network against linearisation")[1]["y"] == y)
        assert traces(page, "Network against linearisation")[1]["x"] == x
        check_accessibility(page)
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_the_playground_hands_over_its_very_run(page, server):
    run = {
        "kind": "train",
        "seed": 5,
        "data": {"source": "moons", "samples": 40},
        "model": {"hidden": [6, 12], "activation": "gelu"},
        "training": {"epochs": 12, "batch_size": 8},
    }
    trained = server.finish(run)
    page.goto(f"./#job={trained}")
    link = page.get_by_role("link", name="Compare with NTK")
    expect(link).to_have_attribute("href", re.compile("spec="))
    link.click()
    job = finished_job(page, server, fits=2)

    own, *wider = server.get(f"jobs/{job}/result")["cells"]
    weights = (server.get(f"jobs/{trained}/weights", epoch=epoch)["layers"] for epoch in (0, 12))
    start, end = (
        np.hstack([np.ravel(layer[part]) for layer in layers for part in ("weight", "bias")])
        for layers in weights
    )
    assert (own["width"], wider[0]["width"]) == (6, 24)
    assert own["weight_drift"] == pytest.approx(
        np.linalg.norm(end - start) / np.linalg.norm(start), rel=1e-5
    )
    expect(page.get_by_text("The theory does not promise a match")).to_be_visible()
    expect(page.get_by_role("figure", name="Infinite width")).to_contain_text("no infinite-width")

    page.get_by_role("button", name="Use the theory's settings").click()
    wait_until(lambda: job not in page.evaluate("location.hash"))
    mended = finished_job(page, server)
    assert server.get(f"jobs/{mended}/result")["theory"]["covered"]
    assert server.get(f"jobs/{mended}")["spec"]["model"]["activation"] == "gelu"


def test_too_many_rows_are_refused_beside_the_setting_that_helps(page, server, allowed_errors):
    allowed_errors.append("status of 422")
    open_setup(page, SMALL | {"data": {"source": "mnist_sample"}, "widths": [8]})
    page.get_by_role("button", name="Compare", exact=True).click()
    expect(page.get_by_text("Set data.train_size to 500 or less")).to_be_in_viewport()

    page.get_by_label("Training rows", exact=True).fill("10")
    page.keyboard.press("Tab")
    compare(page, server)
    expect(page.get_by_text(re.compile(r"^\d+ of 100$"))).to_be_visible()
