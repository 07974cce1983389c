"""Draw a saved sweep as the Double descent page draws it, for the docs.

Usage: python -m benchmarks.figure RESULT.json FIGURE.png
"""

import json
import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.serving import running_server

DRAW = """async (result) => {
    const { Chart } = await import("./js/lib/chart.js");
    const { errorFigure } = await import("./js/sweeps/figures.js");
    const chart = new Chart("Figure");
    chart.element.style.cssText = "width: 900px; height: 540px";
    document.body.replaceChildren(chart.element);
    chart.draw(() => errorFigure(result));
}"""


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    result = json.loads(Path(sys.argv[1]).read_bytes())
    with running_server() as served, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(device_scale_factor=1.5)
        page.goto(f"{served.url}double-descent.html")
        page.evaluate(DRAW, result)
        page.locator(".legend").wait_for()
        page.get_by_label("Figure").screenshot(path=sys.argv[2])


if __name__ == "__main__":
    main()
