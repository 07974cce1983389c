"""The server, Python and the exported script read the same rows in the same way."""

import json

import numpy as np
import pandas as pd
import pytest

import descentlab
from descentlab import Refusal

X = np.random.default_rng(0).normal(size=(40, 2))
FRAME = pd.DataFrame(X, columns=["x1", "x2"])
ROW = {"cost": 1234.5, "depth": 2.5, "pet": "cat", "owned": "True"}
NO_DEPTH, NO_PET = {**ROW, "depth": None}, {**ROW, "pet": None}
# Each row with its plain form.
AWKWARD = [
    (dict(reversed(ROW.items())) | {"more": [1]}, ROW),
    ({f" {name}\u200b": cell for name, cell in ROW.items()}, ROW),
    (["$1,234.50", "2,5", " CAT.", True], ROW),
    (["1 234,5", "2.5", "cat", 1, 99], ROW),
    ([1234.5, 2.5, 1, 0, 0, 1], ROW),
    ({**ROW, "depth": "−3"}, {**ROW, "depth": -3}),
    *(({**ROW, "depth": gap}, NO_DEPTH) for gap in (np.nan, "", "n/a", "-", -999, "-999")),
    *(({**ROW, "pet": gap}, NO_PET) for gap in (np.nan, "?")),
    ([1234.5, np.nan, "cat", "True"], NO_DEPTH),
]
REFUSED = [
    ([{**ROW, "cost": "1,234"}], "Row 1 has '1,234' for 'cost'"),
    ([{**ROW, "depth": "1_0"}], "Row 1 has '1_0' for 'depth'"),
    ([ROW, {**ROW, "depth": 1e31}], "Row 2 has no finite number"),
    ([{**ROW, "depth": np.inf}], "no finite number"),
    ([{**ROW, "depth": [1]}], "no finite number"),
    ([{**ROW, "pet": "bird"}], "no category 'bird'"),
    ([ROW, {"cost": 1}], "Row 2 has no 'depth'"),
    ([{**ROW, "cost ": 1}], "same name"),
    ([ROW, list(ROW.values())], "Only some of the rows have names"),
    ([[1, 2, "cat", "True"], [1]], "differ in length"),
    ([[1, 2]], "Give each row as 4 values"),
]


def predictors(result):
    script = {"__name__": "model"}
    exec(result.export("predict.py"), script)
    return [result.predict, script["predict"]]


def test_awkward_rows_mean_the_same_everywhere(server, tmp_path):
    table = {
        "cost": [f"${100 * n}.5" for n in range(40)],
        "depth": [n % 11 + 0.5 if n % 9 else -999 for n in range(40)],
        "pet": ["cat", "dog", "dog", "cat"] * 10,
        "owned": X[:, 0] > 0,
        "y": X[:, 1],
    }
    pd.DataFrame(table).to_csv(path := tmp_path / "rows.csv", index=False)
    with descentlab.Client(server.url) as lab:
        job = lab.submit({}, path, target="y", epochs=2, dtype="float64")
        result = job.wait()

    def served(rows):
        content, headers = json.dumps({"x": rows}), {"content-type": "application/json"}
        reply = server.http.post(f"api/jobs/{job.id}/predict", content=content, headers=headers)
        if reply.status_code == 422:
            raise Refusal(reply.json()["message"])
        return reply.json()["predictions"]

    assert len(set(result.predict([ROW, NO_DEPTH, NO_PET]))) == 3
    for predict in (served, *predictors(result)):
        for row, plain in AWKWARD:
            assert predict([row]) == pytest.approx(result.predict([plain]), rel=1e-9), row
        for rows, cause in REFUSED:
            with pytest.raises(ValueError, match=cause):
                predict(rows)


def test_typed_values_are_read_as_the_table_was(server, tmp_path):
    lines = [
        f"{n % 9 + 1}.{n:03} €;{n % 7},5 %;{n % 28 + 1:02}.03.2021;{n % 5 or 'k.A.'};{n % 6},25"
        for n in range(40)
    ]
    path = tmp_path / "rows.csv"
    path.write_text("\n".join(["cost;rate;day;rooms;y", *lines]), "utf-8")
    with descentlab.Client(server.url) as lab:
        job = lab.submit(
            {}, path, target="y", reading={"missing": ["k.A."]}, epochs=2, dtype="float64"
        )
        result = job.wait()
    typed = [["7.000 €", "2,5 %", "04.03.2021", "k.A."]]
    expected = pytest.approx(result.predict([[7000, 2.5, "2021-03-04", None]]), rel=1e-9)
    assert result.predict([[7, 2.5, "2021-03-04", None]]) != expected
    assert server.post(f"jobs/{job.id}/predict", {"x": typed})["predictions"] == expected
    for predict in predictors(result):
        assert predict(typed) == expected


def test_names_are_matched_wherever_both_sides_have_them():
    result = descentlab.train(FRAME, X @ [1, 5], epochs=2, dtype="float64")
    expected, turned = result.predict(X), FRAME[["x2", "x1"]]
    series = [row for _, row in turned.iterrows()]
    for predict in predictors(result):
        for rows in (turned, turned.to_records(), turned.to_dict("series"), series):
            assert predict(rows) == pytest.approx(expected)
        assert predict(series[0]) == pytest.approx(expected[:1])
        assert predict(pd.DataFrame(X)) == pytest.approx(expected)
        for rows in (FRAME.add_prefix("other"), series[0].add_prefix("other")):
            with pytest.raises(ValueError, match="no 'x1', 'x2'"):
                predict(rows)


def test_only_a_model_without_names_takes_any_frame():
    result = descentlab.train(X, X @ [1, 5], epochs=2, dtype="float64")
    for predict in predictors(result):
        assert predict(FRAME.add_prefix("other")) == pytest.approx(result.predict(X))
    for predict in predictors(descentlab.train(data="auto_mpg", epochs=0)):
        with pytest.raises(ValueError, match="no 'cylinders'"):
            predict(pd.DataFrame(np.ones((1, 7))).add_prefix("other"))


def test_for_one_input_a_series_is_a_column_unless_it_has_that_name():
    result = descentlab.train(FRAME, "x2", epochs=2, dtype="float64")
    for predict in predictors(result):
        assert predict(FRAME["x1"].add_prefix("row")) == pytest.approx(result.predict(FRAME))
        assert predict(FRAME.iloc[0]) == pytest.approx(result.predict(FRAME[:1]))


def test_a_masked_cell_is_a_gap():
    result = descentlab.train(X, X @ [1, 5], epochs=2, dtype="float64")
    for predict in predictors(result):
        masked = np.ma.masked_array([[1, 2]], [[False, True]])
        assert predict(masked) == pytest.approx(result.predict([[1, None]]))
