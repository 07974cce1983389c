"""A browser that lacks what the pages need."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

PAGES = sorted(file.name for file in (Path(__file__).parents[2] / "frontend").glob("*.html"))


@pytest.mark.parametrize("feature", ["HTMLElement.showPopover", "Element.checkVisibility"])
def test_every_page_says_so_and_does_nothing_else(page, server, check_accessibility, feature):
    calls = []
    page.on("request", lambda call: calls.append(call.url))
    page.add_init_script(f"delete {feature.replace('.', '.prototype.')}")
    assert "index.html" in PAGES
    for name in PAGES:
        page.goto(f"{name}#token=kept")
        expect(page.get_by_role("heading")).to_have_text("This browser is too old for Descent Lab")
        assert page.locator("body").inner_text() == page.get_by_role("main").inner_text()
        assert page.locator("script").count() == 1
        assert page.url == f"{server.url}/{name}#token=kept"
    assert not [url for url in calls if url.startswith(f"{server.url}/api/")]
    check_accessibility(page)
