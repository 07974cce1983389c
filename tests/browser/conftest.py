"""A real Chromium on the real server. A console error or a request to another host fails a test."""

import shutil
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

AXE = Path(__file__).parents[2] / "node_modules" / "axe-core" / "axe.min.js"
PATIENCE_MS = 150_000  # a busy machine, or kernels that still compile


@pytest.fixture(scope="session")
def browser():
    found = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=found)
        yield browser
        browser.close()


@pytest.fixture
def allowed_errors():
    """Add part of a console error that the test provokes, such as "status of 422"."""
    return []


@pytest.fixture
def new_page(browser, server, allowed_errors):
    """Opens a page in a fresh profile. It takes Playwright's context options."""
    contexts, problems = [], []

    def open_page(**options):
        options = {
            "base_url": f"{server.url}/",
            "viewport": {"width": 1280, "height": 720},
        } | options
        home = urlsplit(options["base_url"]).netloc

        def check_host(url):
            if urlsplit(url).scheme not in ("blob", "data") and urlsplit(url).netloc != home:
                problems.append(f"request to another host: {url}")

        context = browser.new_context(**options)
        contexts.append(context)
        context.set_default_timeout(PATIENCE_MS)
        context.on("console", lambda line: line.type == "error" and problems.append(line.text))
        context.on("weberror", lambda failure: problems.append(f"uncaught: {failure.error}"))
        context.on("request", lambda request: check_host(request.url))
        page = context.new_page()
        page.on("websocket", lambda socket: check_host(socket.url))
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not [text for text in problems if not any(part in text for part in allowed_errors)]


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture
def check_accessibility():
    """Fails on anything that axe-core rates serious or critical."""
    if not AXE.exists():
        pytest.skip("axe-core is not installed: run `npm install`")

    def check(page):
        page.evaluate(AXE.read_text(encoding="utf-8"))
        report = page.evaluate("axe.run({resultTypes: ['violations']})")
        assert not [
            (violation["id"], node["target"], node["failureSummary"])
            for violation in report["violations"]
            for node in violation["nodes"]
            if node["impact"] in ("serious", "critical")
        ]

    return check
