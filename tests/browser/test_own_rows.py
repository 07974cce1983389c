"""The split, the default model and the kept model's scores, on each page that takes a table."""

import csv
import io
import json
import re
from random import Random

import pytest
from playwright.sync_api import expect

from tests.support.data_files import flats
from tests.support.playground import Playground
from tests.support.sweep_pages import opened_job, press, result_shown


@pytest.fixture
def tables(page):
    page.goto("tables.html", wait_until="networkidle")
    return page


def visits(first=0, count=120):
    """Each patient has four visits, and an outcome that no input foretells."""
    rng, lines = Random(first), ["patient_id,day,a,b,c,outcome"]
    for row in range(first, first + count):
        day = f"2024-{row // 28 + 1:02}-{row % 28 + 1:02}"
        noise = ",".join(f"{rng.gauss(0, 1):.2f}" for _ in range(3))
        lines.append(f"P{row // 4:03},{day},{noise},{'ill' if row // 4 % 3 == 0 else 'well'}")
    return "\n".join(lines)


def give(page, button, name, text):
    with page.expect_file_chooser() as chooser:
        press(page, button)
    chooser.value.set_files({"name": name, "mimeType": "text/csv", "buffer": text.encode()})


def upload(page, name, text):
    file = {"name": name, "mimeType": "text/csv", "buffer": text.encode()}
    page.locator("input[type=file]").first.set_input_files(file)
    expect(page.locator(".table-name")).to_have_text(name)
    expect(page.get_by_label("Column to predict")).to_be_visible()


def train(page, server):
    """What the page sent, and the job and its result once the page shows them."""
    with page.expect_response("**/api/jobs") as submitted:
        press(page, "Train")
    job = server.wait(submitted.value.json()["id"])
    expect(page).to_have_url(re.compile(job["id"]))
    expect(page.get_by_text("Linear baseline")).to_be_visible()
    return submitted.value.request.post_data_json, job, server.get(f"jobs/{job['id']}/result")


def figure(page, label):
    return page.locator(".stat", has_text=label).locator("strong").first


def type_in(page, label, text):
    page.get_by_label(label, exact=True).fill(text)
    page.get_by_label(label, exact=True).blur()


def test_a_sample_gets_the_default_model_and_its_scores(tables, server, check_accessibility):
    page = tables
    # Other tests leave tables on the server, and then the samples are in the menu.
    if page.get_by_text("Drop a table here").is_visible():
        press(page, "Breast cancer")
    else:
        page.get_by_role("combobox", name="Your tables").select_option("breast-cancer.csv")
    expect(page.get_by_text("569 rows, 31 columns")).to_be_visible()
    expect(page.get_by_text("Data by W. Wolberg")).to_be_visible()
    sent, job, result = train(page, server)
    assert not {"model", "training"} & set(sent)

    counts = list(map(int, page.locator(".confusion tbody td").all_inner_texts()))
    benign, alarms, misses, found = counts
    assert (benign + alarms, misses + found) == (89, 53)  # a quarter of 357 and of 212
    expect(figure(page, "Test accuracy")).to_have_text(f"{(benign + found) / 142:.1%}")
    expect(figure(page, "Constant baseline")).to_have_text(f"{89 / 142:.1%}")
    expect(figure(page, "Linear baseline")).to_have_text(f"{result['headline']['linear']:.1%}")
    by_class = page.get_by_role("group", name="Scores by class").locator("tbody tr").last
    expect(by_class.locator("td")).to_have_text(
        ["53", f"{found / (found + alarms):.1%}", f"{found / 53:.1%}"]
    )
    expect(page.get_by_role("row", name="Network").locator("td")).to_contain_text(
        [f"{(benign / 89 + found / 53) / 2:.1%}", f"{result['metrics']['test_auc']:.3f}"]
    )
    expect(page.get_by_text("Recall of malignant")).to_be_visible()
    check_accessibility(page)

    rate = page.get_by_label("Learning rate")
    chosen = f"Auto: {job['spec']['training']['learning_rate']}"
    page.reload()
    expect(rate).to_have_attribute("placeholder", chosen)
    expect(rate).to_have_value("")

    # Once a setting is given, what the server chose for the old run may no longer hold.
    type_in(page, "Hidden layers", "8")
    expect(page).to_have_url(re.compile("edited"))
    page.reload()
    expect(page.get_by_label("Hidden layers")).to_have_value("8")
    expect(rate).to_have_attribute("placeholder", "Auto")
    page.get_by_text("More settings").click()
    page.get_by_label("Class weights").select_option(label="Balanced")
    sent, job, _ = train(page, server)
    assert (sent["model"], sent["training"]) == ({"hidden": [8]}, {"class_weight": "balanced"})

    # From the Runs page there is only the job, whose settings give the same run again.
    assert job["epochs"] == job["spec"]["training"]["epochs"]
    page.goto("about:blank")
    page.goto(f"tables.html#job={job['id']}")
    expect(page.get_by_label("Epochs")).to_have_value(str(job["spec"]["training"]["epochs"]))
    assert train(page, server)[1]["spec"] | {"pace": 0} == job["spec"] | {"pace": 0}
    press(page, "Back to automatic")
    assert not {"model", "training"} & set(train(page, server)[0])


def test_the_split_is_said_and_can_be_changed(tables, server, allowed_errors):
    page, gist = tables, tables.locator(".split-gist")
    upload(page, "visits.csv", visits())
    expect(gist).to_contain_text("Rows with the same “patient_id” stay together.")
    _, job, result = train(page, server)
    split = server.get(f"jobs/{job['id']}/split")
    assert not {row // 4 for row in split["train"]} & {row // 4 for row in split["test"]}
    assert result["headline"]["warnings"]
    expect(page.locator(".run-notices")).to_contain_text(" ".join(result["headline"]["warnings"]))

    page.get_by_text("Split", exact=True).click()
    allowed_errors.append("status of 422")
    page.get_by_label("Test share").fill("25")
    press(page, "Train")
    expect(page.get_by_role("alert").filter(has_text="less than 1")).to_be_visible()
    page.get_by_label("Time order").select_option("day")
    type_in(page, "Test share", "0.1")
    expect(gist).to_have_text("Holds out 10% for testing, the latest by “day”.")
    _, job, _ = train(page, server)
    assert server.get(f"jobs/{job['id']}/split")["test"] == list(range(108, 120))
    type_in(page, "day", "2024-06-01")
    press(page, "Predict")
    expect(page.locator(".prediction")).to_contain_text("outcome: ")

    give(page, "Add a test file", "other.csv", flats())
    expect(page.get_by_role("alert").filter(has_text="no column 'patient_id'")).to_be_visible()
    give(page, "Add a test file", "later.csv", visits(120, 20))
    expect(gist).to_have_text("The test rows have their own file.")
    _, job, _ = train(page, server)
    assert server.get(f"jobs/{job['id']}/split")["test"] == list(range(120, 140))


def test_gap_markers_and_the_order_of_dates_can_be_given(tables):
    page = tables
    lines = [f"0{row % 9 + 1}/02/2024,{77 if row < 3 else row / 2},{row % 4}" for row in range(30)]
    upload(page, "log.csv", "\n".join(["day,level,y", *lines]))
    page.get_by_label("Dates").select_option(label="Day first")
    expect(page.get_by_text("2024-02-01 to 2024-02-09")).to_be_visible()
    type_in(page, "Gap markers", '77, "not known"')
    expect(page.get_by_text("1.50 to 14.5")).to_be_visible()
    expect(page.get_by_label("Gap markers")).to_have_value('77 "not known"')


def test_a_wide_table_is_predicted_by_row_and_by_file(tables, server):
    page, rng, text = tables, Random(0), io.StringIO()
    rows = [[round(rng.gauss(row % 2, 0.3), 2) for _ in range(200)] for row in range(60)]
    lines = [[*cells, "ab"[row % 2]] for row, cells in enumerate(rows)]
    csv.writer(text).writerows([[*(f"g{at}" for at in range(200)), "kind"], *lines])
    upload(page, "genes.csv", text.getvalue())
    train(page, server)
    page.get_by_label("Find an input").fill("g199")
    type_in(page, "g199", "0.125")
    with page.expect_request("**/predict") as asked:
        press(page, "Predict")
    assert list(map(float, asked.value.post_data_json["x"][0].values())) == [*rows[0][:-1], 0.125]
    expect(page.locator(".prediction")).to_contain_text("kind: a")

    with page.expect_download() as download:
        give(page, "Predict a file", "new.csv", text.getvalue())
    assert download.value.suggested_filename == "new-predictions.csv"
    answer = csv.DictReader(download.value.path().read_text().splitlines())
    assert [row["predicted_kind"] for row in answer] == ["a", "b"] * 30


def test_the_playground_heads_with_the_kept_model_and_gives_a_length(page, server):
    table = server.http.post("api/datasets", files={"file": ("v.csv", visits())}).json()
    data = {"source": "table", "dataset": table["id"], "target": "a"}
    job = server.finish({"data": data, "training": {"epochs": 200, "patience": 30}})
    headline = server.get(f"jobs/{job}/result")["headline"]
    playground = Playground(page, f"./#job={job}")
    expect(page.locator(".headline")).to_contain_text("Test RMSE, as kept")
    expect(playground.headline).to_have_text(f"{headline['value']:#.3g}")
    expect(page.locator(".baselines")).to_contain_text(f"linear {headline['linear']:#.3g}")

    playground.type_folded("Epochs", "")
    spec = playground.until_spec(lambda spec: spec["start_paused"])
    assert (spec["model"]["hidden"], spec["training"]["epochs"]) == ([16, 16], 200)
    playground.type_folded("Early stopping", "")
    playground.press("Moons", "Draw")
    spec = playground.until_spec(lambda spec: spec["data"]["source"] == "points")
    assert (spec["model"]["hidden"], spec["training"]["patience"]) == ([16, 16], None)


def test_a_search_takes_folds_and_a_tables_columns(tables, server):
    page = tables
    upload(page, "folds.csv", visits())
    page.get_by_label("Column to predict").select_option("a")
    link = page.get_by_role("link", name="Search").last
    expect(link).to_have_attribute("href", re.compile("spec="))
    page.get_by_role("link", name="Double descent").last.click()
    expect(page.locator(".launcher")).to_contain_text("220 models")
    page.go_back()
    expect(link).to_have_attribute("href", re.compile("spec="))
    expect(page.get_by_label("Column to predict")).to_have_value("a")
    link.click()
    type_in(page, "Trials", "2")
    type_in(page, "Folds", "2")
    page.locator("summary", has_text="Data").first.click()
    expect(page.get_by_label("Keep together").locator(":checked")).to_have_text("Auto: patient_id")
    page.get_by_label("Keep together").select_option(label="None")
    result = result_shown(page, server, lambda: press(page, "Run the search"))
    assert len(result["cells"]) == 12 * 2 * 2
    assert {cell["sizes"]["validation"] for cell in result["cells"]} == {45}
    best = result["ranking"][0]
    expect(figure(page, "Test RMSE")).to_have_text(f"{best['metrics']['test_rmse']:#.3g}")
    cell = server.finish(server.get(f"jobs/{opened_job(page)}/cells/{best['cell']}/spec"))
    linear = server.get(f"jobs/{cell}/result")["baselines"]["linear"]["test_rmse"]
    expect(figure(page, "Linear baseline")).to_have_text(f"{linear:#.3g}")

    press(page, "Open the winner")
    page.locator("#model").get_by_label("Trial").select_option(label="2, fold 2")
    last = result["cells"][best["cell"] % 12 + 36]["metrics"]["test_rmse"]
    expect(figure(page.locator("#model"), "Test RMSE")).to_have_text(f"{last:#.3g}")


def test_an_old_result_runs_as_it_did(page, server):
    data = {"source": "points", "x": list(range(20)), "y": [0, 1] * 10, "task": None}
    spec = {"kind": "train", "data": data, "model": {}, "training": {"epochs": 1}}
    page.goto("runs.html")
    with page.expect_response(lambda r: r.request.method == "POST") as submitted:
        document = {"format": 1, "spec": spec, "task": "regression"}
        give(page, "Run a set-up file", "result.json", json.dumps(document))
    assert submitted.value.ok
    page.wait_for_url(re.compile("job="))
    data = server.get(f"jobs/{opened_job(page)}")["spec"]["data"]
    assert (data["stratify"], data["task"]) == (False, "regression")


def test_a_watcher_sees_the_scores_and_predicts_without_the_table(class_server, new_page):
    table = class_server.http.post("api/datasets", files={"file": ("f.csv", flats())}).json()
    job = class_server.finish(
        {"data": {"source": "table", "dataset": table["id"], "target": "rent"}}
    )
    class_server.call("PATCH", f"jobs/{job}", {"shared": True})
    member = class_server.member()
    page = new_page(base_url=f"{member.url}/", extra_http_headers=member.headers)
    page.goto(f"tables.html#job={job}")
    expect(page.locator(".run-notices")).to_contain_text("You are watching")
    rmse = class_server.get(f"jobs/{job}/result")["metrics"]["test_rmse"]
    expect(figure(page, "Test RMSE")).to_have_text(f"{rmse:#.3g}".rstrip("."))
    with page.expect_download() as download:
        give(page, "Predict a file", "new.csv", flats(3))
    assert len(download.value.path().read_text("utf-8").splitlines()) == 4
    class_server.call("DELETE", f"jobs/{job}")
    class_server.call("DELETE", f"datasets/{table['id']}")
