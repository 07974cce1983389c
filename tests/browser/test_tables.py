"""The Tables page."""

import csv
import io
import re

import pytest
from playwright.sync_api import expect

from tests.support.data_files import HOSTILE_NAMES, flats

DROP = """([name, text]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], name));
  dispatchEvent(new DragEvent("drop", { dataTransfer, cancelable: true }));
}"""


@pytest.fixture
def tables(page):
    page.goto("tables.html", wait_until="networkidle")
    return page


def upload(page, name, text):
    file = {"name": name, "mimeType": "text/csv", "buffer": text.encode()}
    page.locator("input[type=file]").first.set_input_files(file)
    expect(page.locator(".table-name")).to_have_text(name)


def train(page):
    page.get_by_role("button", name="Train", exact=True).click()
    expect(page.locator(".badge.done")).to_be_visible()


def test_upload_train_and_predict(tables, check_accessibility):
    page = tables
    upload(page, "flats.csv", flats())
    expect(page.get_by_text("120 rows, 6 columns; gaps in 12 rows")).to_be_visible()
    expect(page.get_by_text("Left out: row number")).to_be_visible()
    expect(page.get_by_role("img", name="Histogram of town").locator("span")).to_have_count(3)
    check_accessibility(page)

    page.get_by_label("Column to predict").select_option("rent")
    page.get_by_label("Use band").uncheck()
    train(page)
    expect(page.get_by_text("True rent")).to_be_visible()
    page.get_by_label("area", exact=True).fill("60")
    page.get_by_label("town", exact=True).select_option("Zürich")
    page.get_by_role("button", name="Predict", exact=True).click()
    answer = page.locator(".prediction")
    expect(answer).to_contain_text("rent: ")
    assert float(re.sub(r"[^\d.]", "", answer.inner_text())) == pytest.approx(1100, abs=80)
    check_accessibility(page)

    late = []
    page.route("**/api/datasets", lambda route: late.append(route), times=1)
    page.reload()
    expect(page.locator(".run-notes")).to_contain_text("Rows: ")
    late.pop().continue_()
    expect(page.locator(".badge.done")).to_be_visible()
    expect(page.get_by_role("button", name="Predict", exact=True)).to_be_visible()
    page.get_by_role("link", name="Search").last.click()
    expect(page.get_by_label("Column to predict").locator(":checked")).to_have_text("rent")


def test_a_dropped_file_that_is_ambiguous_is_corrected(tables, allowed_errors):
    page = tables
    allowed_errors.append("status of 422")
    page.evaluate(DROP, ["de.csv", "a;b\n1.234;1\n2.500;7\n3.000;7\n"])
    expect(page.get_by_role("alert").filter(has_text="could be 1234")).to_be_visible()
    page.get_by_label("Decimal mark").select_option(label="Comma: 1,5")
    expect(page.get_by_text("1234 to 3000")).to_be_visible()
    page.get_by_label("Type of b").select_option("category")
    expect(page.get_by_text("1, 7", exact=True)).to_be_visible()
    page.get_by_label("First row", exact=True).select_option(label="Data")
    expect(page.get_by_text("There is no header, so the first row is data.")).to_be_visible()
    expect(page.get_by_text("'column_1' holds numbers, but also 'a' on line 1")).to_be_visible()
    page.get_by_role("button", name="Make the rest gaps").first.click()
    expect(page.get_by_text("Those are gaps.")).to_be_visible()
    expect(page.get_by_label("Your tables").get_by_text("de.csv")).to_have_count(1)


def test_names_stay_text_in_the_page_and_its_charts(tables):
    page, text = tables, io.StringIO()
    rows = [[row % 7 + 0.5, row * row % 11, row % 3 + 0.5, row % 5] for row in range(40)]
    csv.writer(text).writerows([HOSTILE_NAMES, *rows])
    upload(page, "<i>t<i>.csv", text.getvalue())
    expect(page.locator(".column-list tbody th")).to_have_text(HOSTILE_NAMES)
    page.get_by_label("Column to predict").select_option("<b>x</b>")
    train(page)
    expect(page.get_by_text("True <b>x</b>")).to_be_visible()
    expect(page.locator("main :is(b, i, img)")).to_have_count(0)

    page.get_by_role("tab", name="Columns").click()
    page.get_by_label("Use [red]a[/]").uncheck()
    page.get_by_role("button", name="Train", exact=True).click()
    expect(page.locator(".surface canvas").first).to_be_visible()
