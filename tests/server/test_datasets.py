"""Tables and MNIST through the REST API."""

import csv
import io
import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.support.data_files import HOSTILE_NAMES, flats, outside
from tests.support.mirror import mirror
from tests.support.server import wait_until

SHORT = {"epochs": 150, "learning_rate": 0.01}


def send(client, text, name="flats.csv", **reading):
    return client.http.post(
        "api/datasets", files={"file": (name, text.encode())}, data={"reading": json.dumps(reading)}
    )


def on(table, target="rent", **more):
    return {"source": "table", "dataset": table["id"], "target": target, **more}


@pytest.fixture(scope="module")
def table(server):
    response = send(server, flats())
    assert response.status_code == 201, response.text
    return response.json()


def test_an_upload_is_described_and_listed(server, table):
    assert (table["name"], table["rows"], table["rows_with_missing"]) == ("flats.csv", 120, 12)
    assert [(c["name"], c["type"], c["missing"]) for c in table["columns"][:4]] == [
        ("id", "number", 0),
        ("area", "number", 0),
        ("town", "category", 0),
        ("floor", "number", 12),
    ]
    assert table["columns"][0]["mean"] == 60.5
    assert server.get(f"datasets/{table['id']}") == table
    assert table["id"] in [listed["id"] for listed in server.get("datasets")["datasets"]]


def test_a_test_file_joins_its_table_and_stays_with_it(server):
    def parts(table):
        part = next(c for c in table["columns"] if c["name"] == table["part_column"])
        return dict(zip(part["categories"], part["histogram"], strict=True))

    def post(path, **texts):
        return server.http.post(path, files={name: text.encode() for name, text in texts.items()})

    table = post("api/datasets", file=flats(40), test=flats(10)).json()
    assert parts(table) == {"train": 40, "test": 10}
    again = server.post(f"datasets/{table['id']}/reread", {"types": {"floor": "category"}})
    assert parts(again) == parts(table)
    more = post(f"api/datasets/{again['id']}/parts", validation=flats(7)).json()
    assert parts(more) == {"train": 40, "validation": 7, "test": 10}
    assert more["columns"][3]["type"] == "category"
    job = server.finish({"data": on(more), "training": {"epochs": 1}})
    sizes = server.get(f"jobs/{job}/result")["sizes"]
    assert [sizes[part] for part in ("train", "validation", "test")] == [40, 7, 10]
    refused = post(f"api/datasets/{table['id']}/parts", test="area,town\n5,Lyon\n")
    assert (refused.status_code, refused.json()["field"]) == (422, "test")
    assert "no column 'id'" in refused.text
    assert server.http.post(f"api/datasets/{table['id']}/parts").status_code == 422


def test_predictions_take_raw_rows_and_come_in_the_users_units(server, table):
    job = server.finish({"data": on(table, inputs=["area", "town", "floor"]), "training": SHORT})
    rows = [{"area": 50, "town": town, "floor": None} for town in ("Lyon", "zürich")]
    predictions = server.post(f"jobs/{job}/predict", {"x": rows})["predictions"]
    assert predictions == pytest.approx([700, 1000], abs=60)
    refused = server.http.post(f"api/jobs/{job}/predict", json={"x": [[50, "Oslo", 1]]})
    assert refused.status_code == 422
    assert "no category 'Oslo'" in refused.text
    assert "Left out: id (row number)" in " ".join(
        server.get(f"jobs/{job}/result")["data"]["notes"]
    )


def test_two_inputs_give_a_surface_and_classes_keep_their_names(server, table):
    job = server.finish({"data": on(table, "band", inputs=["area", "rent"]), "training": SHORT})
    assert server.get(f"jobs/{job}/frames/1")["surface"]
    answer = server.post(f"jobs/{job}/predict", {"x": [[30, 500], [110, 1500]]})
    assert answer["predictions"] == ["cheap", "dear"]


def test_a_table_in_a_sweep(server, table):
    spec = {"kind": "sweep", "trials": 1, "axes": {"width": [4, 8]}, "training": SHORT}
    cells = server.get(f"jobs/{server.finish({**spec, 'data': on(table)})}/result")["cells"]
    assert len(cells) == 2
    assert all(cell["metrics"]["test_mse"] < 0.2 for cell in cells)


def test_a_table_in_a_kernel_study(server, table):
    spec = {"kind": "ntk", "trials": 1, "widths": [64], "data": on(table)}
    [cell] = server.get(f"jobs/{server.finish(spec)}/result")["cells"]
    assert cell["test_mse"]["infinite"] < 0.2


def test_names_stay_text_in_exports(server):
    text = io.StringIO()
    rows = [[row % 7, row % 3, row * row % 11, HOSTILE_NAMES[row % 2]] for row in range(40)]
    csv.writer(text).writerows([HOSTILE_NAMES, *rows])
    table = send(server, text.getvalue()).json()
    job = server.finish({"data": on(table, HOSTILE_NAMES[3]), "training": {"epochs": 2}})
    script = {"__name__": "exported"}
    exec(server.http.get(f"api/jobs/{job}/export/predict.py").text, script)
    raw = [dict(zip(HOSTILE_NAMES, row, strict=True)) for row in rows]
    served = server.post(f"jobs/{job}/predict", {"x": raw})
    assert served["classes"] == HOSTILE_NAMES[:2]
    assert script["predict"](raw).tolist() == served["predictions"]

    axes = {"data.target": HOSTILE_NAMES[:2]}
    spec = {"kind": "sweep", "trials": 1, "axes": axes, "training": {"epochs": 1}}
    sweep = server.finish({**spec, "data": on(table, "=1+1")})
    assert ",'=1+1," in server.http.get(f"api/jobs/{sweep}/export/cells.csv").text


def test_an_ambiguous_file_names_the_setting_that_settles_it(server):
    text = "a;b\n1.234;1\n2.500;7\n"
    refused = send(server, text)
    assert refused.status_code == 422
    assert refused.json()["field"] == "reading.decimal"
    first = send(server, text, decimal=",").json()
    second = server.post(f"datasets/{first['id']}/reread", {"decimal": "."})
    assert server.get(f"datasets/{first['id']}")["columns"][0]["max"] == 2500
    assert second["columns"][0]["max"] == 2.5


def test_bad_requests(server, table):
    assert send(server, flats(), separator="x").json()["field"] == "reading.separator"
    assert "empty" in send(server, "").text
    assert server.http.get("api/datasets/no.such").status_code == 404
    assert send(server, flats(), "../../up.csv").json()["name"] == "up.csv"
    job = server.http.post("api/jobs", json={"data": on(table, "rnet")})
    assert job.status_code == 422
    assert "Did you mean 'rent'" in job.text
    assert server.http.post("api/jobs", json={"data": {"path": "t.csv"}}).status_code == 422


def test_a_table_stays_while_a_job_uses_it(server):
    table = send(server, flats()).json()
    job = server.finish({"data": on(table), "training": {"epochs": 1}})
    assert server.http.delete(f"api/datasets/{table['id']}").status_code == 409
    server.call("DELETE", f"jobs/{job}")
    server.call("DELETE", f"datasets/{table['id']}")
    assert not (server.data_dir / "tables" / table["id"]).exists()


def test_the_digit_views_agree_with_the_run(server):
    data = {"source": "mnist_sample", "digits": [3, 5, 8]}
    job = server.finish({"data": data, "model": {"hidden": [6]}, "training": {"epochs": 2}})
    views, result = server.get(f"jobs/{job}/digits"), server.get(f"jobs/{job}/result")
    confusion = np.array(views["confusion"])
    assert confusion.trace() / confusion.sum() == pytest.approx(result["metrics"]["test_accuracy"])
    assert views["wrong"] == confusion.sum() - confusion.trace() > 0
    assert "built-in sample" in result["data"]["notes"][0]
    weight = np.array(server.get(f"jobs/{job}/weights")["layers"][0]["weight"])
    scaled = 127 * weight / np.abs(weight).max(axis=1, keepdims=True)
    np.testing.assert_allclose(views["weights"], scaled, atol=0.501)
    mistakes = views["mistakes"]
    read = server.post(f"jobs/{job}/predict", {"x": [m["pixels"] for m in mistakes]})
    assert read["predictions"] == [m["predicted"] for m in mistakes]
    assert all(m["label"] != m["predicted"] for m in mistakes)


def test_offline_a_job_on_mnist_says_what_to_do(server):
    response = server.http.post("api/jobs", json={"data": {"source": "mnist"}})
    said = server.wait(response.json()["id"])["error"] if response.is_success else response.text
    assert "descentlab data add-mnist" in str(said)


def test_the_server_downloads_mnist_with_progress(start_server):
    with mirror({path.name: path.read_bytes() for path in outside("mnist").iterdir()}) as source:
        server = start_server(env={"DESCENTLAB_MNIST_MIRRORS": source.url, "no_proxy": "127.0.0.1"})
        assert server.get("mnist") == {"installed": False, "progress": None}
        source.flowing.clear()
        with ThreadPoolExecutor() as pool:
            download = pool.submit(server.post, "mnist/download")
            share = wait_until(lambda: server.get("mnist")["progress"])
            source.flowing.set()
        assert 0 < share < 0.5
        assert download.result()["installed"]
    spec = {"data": {"source": "mnist", "images": 700}, "training": {"epochs": 1}}
    result = server.get(f"jobs/{server.finish(spec)}/result")
    assert result["sizes"] == {"train": 500, "validation": 100, "test": 100}
    assert "whole of MNIST" in result["data"]["notes"][0]
