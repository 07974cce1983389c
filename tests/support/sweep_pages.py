"""Steps on the Double descent and Search pages."""

import re

from playwright.sync_api import expect

_PLOT = """(label) => document.querySelector(`.chart[aria-label="${label}"] .js-plotly-plot`)"""


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def opened_job(page):
    return re.search(r"job=(\w+)", page.url)[1]


def result_shown(page, server, launch):
    """The server's result for the sweep that `launch` starts, once the page shows it whole."""
    with page.expect_response("**/api/jobs") as submitted:
        launch()
    job = server.wait(submitted.value.json()["id"])
    count = f"{job['cells']:,}"
    expect(page.locator(".launcher")).to_contain_text(f"{count} of {count} trained")
    expect(page.get_by_text(re.compile("so far", re.IGNORECASE))).to_have_count(0)
    return server.get(f"jobs/{job['id']}/result")


def expect_line(page, chart, values):
    """Wait until a chart has a line of these values. Those under a log axis are in its tooltips."""
    page.wait_for_function(
        f"""([label, values]) => ({_PLOT})(label)?.data.some(({{y, customdata}}) =>
            [y, customdata?.map((dot) => dot[2])].some((line) => `${{line}}` === `${{values}}`))
        """,
        arg=[chart, values],
    )


def click_point(page, chart, x, y):
    """Click, with the mouse, where a chart draws these values."""
    area = page.locator(f'.chart[aria-label="{chart}"] .nsewdrag').first
    area.scroll_into_view_if_needed()
    position = page.evaluate(
        f"""([label, x, y]) => {{
            const {{xaxis, yaxis}} = ({_PLOT})(label)._fullLayout;
            return {{x: xaxis.d2p(x), y: yaxis.d2p(y)}};
        }}""",
        [chart, x, y],
    )
    area.hover(position=position)
    expect(page.locator(f'.chart[aria-label="{chart}"] .hovertext')).to_be_visible()
    area.click(position=position)


def expect_scores(page, metrics):
    """The opened model shows these train and test errors."""
    for part in ("train", "test"):
        accuracy = metrics.get(f"{part}_accuracy")
        text = f"{metrics[f'{part}_mse']:#.3g}" if accuracy is None else f"{1 - accuracy:.1%}"
        shown = page.locator("#model .stat", has_text=f"{part} error").locator("strong")
        expect(shown).to_have_text(text)


def saved(page, name):
    """The bytes of the file that a button downloads."""
    with page.expect_download() as download:
        page.get_by_role("button", name=name).first.click()
    return download.value.path().read_bytes()
