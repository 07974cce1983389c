from playwright.sync_api import expect

from tests.support.sweep_pages import expect_line, press, result_shown


def test_a_search_ranks_its_settings_and_opens_the_winner(page, server, check_accessibility):
    page.goto("search.html")
    result = result_shown(page, server, lambda: press(page, "Auto MPG: rate and L2"))
    ranking, rows = result["ranking"], page.locator(".ranking tbody tr")
    best = ranking[0]
    expect(page.get_by_role("heading", name="Best settings")).to_be_visible()
    expect(rows.first.locator("td").nth(1)).to_have_text(f"{best['at']['training.learning_rate']}")
    expect(rows.first).to_contain_text(f"{best['metrics']['validation_rmse']:.2f}")
    sound = [entry["validation_error"] for entry in ranking if not entry["diverged"]]
    assert sound == sorted(sound)
    in_mpg = [entry["metrics"]["validation_rmse"] for entry in ranking if not entry["diverged"]]
    expect_line(page, "Learning rate", in_mpg)

    press(page, "Open the winner")
    winner = result["cells"][best["cell"]]
    assert winner["kept_epoch"] < winner["epoch"]
    expect(page.locator(".model-state")).to_contain_text(f"after {winner['kept_epoch']} epochs")
    for part in ("train", "test"):
        shown = page.locator("#model .stat", has_text=f"{part} RMSE").locator("strong")
        expect(shown).to_have_text(f"{winner['metrics'][f'{part}_rmse']:#.3g}")

    press(page, "Show more")
    expect(rows).to_have_count(30)
    expect(rows.last).to_contain_text("diverged")
    check_accessibility(page)

    page.get_by_role("link", name="Open in the playground").click()
    expect(page.get_by_role("link", name="Playground", exact=True)).to_have_attribute(
        "aria-current", "page"
    )
