"""Predicting a whole file, and the kept model's frame."""

import csv
import io

import numpy as np
import pytest

from tests.support.data_files import flats

RENT = {"epochs": 150, "learning_rate": 0.01}


def trained(client, text, target, training=RENT, **data):
    table = client.http.post("api/datasets", files={"file": ("t.csv", text.encode())}).json()
    data = {"source": "table", "dataset": table["id"], "target": target, **data}
    return client.finish({"data": data, "training": training})


def send(client, job, text, name="new.csv", **query):
    files = {"file": (name, text.encode())}
    return client.http.post(f"api/jobs/{job}/predict/file", files=files, params=query)


def rows_of(response):
    assert response.status_code == 200, response.text
    return list(csv.DictReader(io.StringIO(response.text, newline="")))


@pytest.fixture(scope="module")
def rents(server):
    return trained(server, flats(), "rent", inputs=["area", "town", "floor"])


def test_each_row_comes_back_as_written_with_its_prediction(server, rents):
    text = "ref;town;floor;area\n007;Zürich;-1;60,0\n=1+1;Lyon;;100,5\n-2+3;Leeds;3;30,25\n"
    response = send(server, rents, text, "Mai 2024;x.csv")
    rows = rows_of(response)
    assert list(rows[0]) == ["ref", "town", "floor", "area", "predicted_rent"]
    assert [list(row.values())[:4] for row in rows] == [
        ["007", "Zürich", "-1", "60,0"],
        ["'=1+1", "Lyon", "", "100,5"],
        ["'-2+3", "Leeds", "3", "30,25"],
    ]
    found = [float(row["predicted_rent"]) for row in rows]
    assert found == pytest.approx([1100, 1205, 502.5], abs=80)
    typed = [[60, "Zürich", -1], [100.5, "Lyon", None], [30.25, "Leeds", 3]]
    assert found == server.post(f"jobs/{rents}/predict", {"x": typed})["predictions"]
    assert response.headers["content-disposition"].endswith("''Mai-2024-x-predictions.csv")
    assert rows_of(send(server, rents, text, epoch=0)) != rows
    assert not list((server.data_dir / "tables").glob(".*"))


def test_classes_get_a_probability_each_at_any_width(server):
    x = np.random.default_rng(0).normal(size=(60, 400)).round(2)
    labels = ["@up", "down"] * 30
    x[::2] += 1
    names = [*(f"g{at}" for at in range(400)), "kind"]
    lines = [names, *([*row, label] for row, label in zip(x.tolist(), labels, strict=True))]
    text = "\n".join(",".join(map(str, line)) for line in lines)
    job = trained(server, text, "kind", {"epochs": 20})
    first = send(server, job, text)
    rows = rows_of(first)
    assert list(rows[0]) == [*names, "predicted_kind", "probability_@up", "probability_down"]
    assert [row["predicted_kind"] for row in rows] == ["'@up", "down"] * 30
    chances = np.array([list(row.values())[-2:] for row in rows], float)
    assert chances.sum(axis=1) == pytest.approx(1)
    assert chances.argmax(axis=1).tolist() == [0, 1] * 30
    # An answer that is sent again keeps its columns beside the new ones.
    assert len(rows_of(send(server, job, first.text))[0]) == len(names) + 6


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("area,floor\n60,1\n", "no column 'town'"),
        ("area,town,floor\n60,Oslo,1\n", "no category 'Oslo'"),
        ("area,town,floor\n60,Lyon,1\nbig,Lyon,1\n", "Row 2 has 'big'"),
    ],
)
def test_a_file_that_does_not_fit_is_refused(server, rents, text, cause):
    response = send(server, rents, text)
    assert (response.status_code, response.json()["field"]) == (422, "file")
    assert cause in response.json()["message"]


def test_a_file_may_be_as_large_as_a_table(server, rents):
    text = "area,town,floor,note\n" + f"60,Lyon,1,{'n' * 1000}\n" * 34_000
    assert len(rows_of(send(server, rents, text))) == 34_000


def test_only_those_who_can_see_a_run_can_predict_with_it(class_server):
    one, other = class_server.member(), class_server.member()
    job = trained(one, flats(), "band", {"epochs": 1})
    assert send(other, job, flats(3)).status_code == 404
    one.call("PATCH", f"jobs/{job}", {"shared": True})
    assert len(rows_of(send(other, job, flats(3)))) == 3


@pytest.mark.parametrize("training", [{}, {"epochs": 200, "patience": 5}])
def test_the_kept_frame_is_of_the_model_that_predicts(server, training):
    job = trained(server, flats(), "floor", training, task="regression")
    result, frame = server.get(f"jobs/{job}/result"), server.get(f"jobs/{job}/frames/kept")
    points = server.get(f"jobs/{job}/points")
    assert frame["epoch"] == result["kept_epoch"] < result["epoch"]
    for part in ("validation", "test"):
        errors = np.subtract(frame["predicted"][part], points["parts"][part]["y"])
        rmse = pytest.approx(np.sqrt(np.mean(errors**2)), rel=1e-5)
        assert result["metrics"][f"{part}_rmse"] == rmse
        assert points["target_scale"] * np.sqrt(frame["metrics"][f"{part}_mse"]) == rmse
