"""Every configuration survives saving: as a result, as a spec and as a script."""

import ast
import csv
import json
import random
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd
import pytest
from safetensors import safe_open

import descentlab
from descentlab import Refusal
from descentlab.exports.saved import FORMAT
from descentlab.spec.data import Feature
from descentlab.spec.model import Activation, Init
from descentlab.spec.upgrade import FORMER_DEFAULTS

RNG = np.random.default_rng(3)
X = RNG.normal(size=(60, 2))
TABLE = pd.DataFrame(
    {
        "size": np.where(RNG.random(60) < 0.1, np.nan, 50 + 9 * X[:, 0]),
        '"""; =1+1 <b>': RNG.choice(["it's", "b\\n", "ü"], 60),
        "owned": X[:, 1] > 0,
        "grade": pd.Categorical(RNG.integers(1, 4, 60)),
        "price": 1000 + 100 * X.sum(axis=1),
        "kind": RNG.choice(["=cmd", "two", "3"], 60),
    }
)
IMAGES = RNG.integers(0, 256, (60, 3, 3), np.uint8)
CLASS_COSTS = ["quadratic", "binary_cross_entropy", "softmax_cross_entropy"]
# x and y, further settings, rows to predict, and whether it is a classification.
SOURCES = [
    ((), {"data": "spiral", "samples": 60, "classes": 3, "features": get_args(Feature)}, X, True),
    ((), {"data": "sine", "samples": 60, "standardize": False}, X[:, 0], False),
    ((X, X[:, 0] > 0), {}, X, True),
    ((X, np.column_stack([X[:, 0], 1e4 * X[:, 1]])), {}, X, False),
    ((TABLE, "price"), {}, TABLE, False),
    ((TABLE, "kind"), {"reading": {"types": {"grade": "number"}}}, TABLE, True),
    ((IMAGES, np.arange(60) % 3), {}, IMAGES, True),
]


def configuration(number):
    """With 56 numbers, each source meets each activation. The rest is drawn."""
    pick = random.Random(number).choice
    rows, settings, new, classes = SOURCES[number % 7]
    own = {"units": 3, "activation": pick(get_args(Activation)), "dropout": 0.1, "layer_norm": True}
    drawn = {
        "seed": pick([0, 2**53 - 1]),
        "activation": get_args(Activation)[number % 8],
        "hidden": pick([[], [5], [5], [4, own], [own, 17, 2]]),
        "init": pick(get_args(Init)),
        "input_norm": pick([False, False, True]),
        "parameterization": pick(["standard", "ntk"]),
        "cost": pick(CLASS_COSTS) if classes else None,
        "optimizer": pick(["sgd", "momentum", "adam"]),
        "batch_size": pick([7, "full"]),
        "dtype": pick(["float32", "float64"]),
        "l1": pick([0, 0.1]),
        "l2": pick([0, 0.1]),
        "patience": pick([None, 1]),
        "label_noise": pick([0, 0.2]),
        "changes": pick([[], [{"epoch": 2, "set": {"training.dropout": 0.2}}]]),
    }
    return rows, {**settings, **drawn, "epochs": 5}, new


def script_of(result):
    names = {"__name__": "model"}
    exec(result.export("predict.py"), names)
    return names


def numbers(model, rows):
    return model.probabilities(rows) if model.classes else model.predict(rows)


@pytest.mark.parametrize("number", range(56))
def test_a_configuration_survives(number, tmp_path):
    rows, settings, new = configuration(number)
    result = descentlab.train(*rows, **settings)
    expected = numbers(result, new)

    for name in ("model.safetensors", "model.json"):
        loaded = descentlab.load(result.save(tmp_path / name))
        assert np.array_equal(numbers(loaded, new), expected)
        assert loaded.predict(new).tolist() == result.predict(new).tolist()
        assert loaded.spec == result.spec
        np.testing.assert_equal(loaded.to_dict(), result.to_dict())

    again = descentlab.run(result.save(tmp_path / "spec.json", "spec.json"), *rows)
    np.testing.assert_equal(again.weights, result.weights)

    script = script_of(result)
    rounding = 1e-4 if settings["dtype"] == "float32" else 1e-9
    given = script["probabilities" if result.classes else "predict"](new)
    assert (np.abs(given - expected) <= rounding * np.abs(expected).max(axis=0)).all()
    if result.classes:
        clear = np.diff(np.sort(expected)[:, -2:]).ravel() > 1e-3
        assert script["predict"](new)[clear].tolist() == result.predict(new)[clear].tolist()


def test_the_script_runs_on_a_csv_file_with_only_numpy(tmp_path):
    result = descentlab.train(TABLE, "price", epochs=5)
    TABLE.to_csv(tmp_path / "rows.csv", index=False)
    source = result.export("predict.py").decode()
    guard = "import sys; sys.modules.update(descentlab=None, scipy=None, pandas=None, numba=None)\n"
    (tmp_path / "model.py").write_text(guard + source, encoding="utf-8")
    printed = subprocess.check_output([sys.executable, "model.py", "rows.csv"], cwd=tmp_path)
    assert list(map(float, printed.split())) == pytest.approx(result.predict(TABLE), rel=1e-5)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"a;b\n1,5;2\n", "not semicolons"),
        (b"a\tb\n1.5\t2\n", "tabs"),
        (b'a,b\n"1,500",2\n', "Row 1 has '1,500' for 'a'"),
        (b"a,b\n1,5,2\n", "Row 1 has 3 cells, and the header 2"),
        (b"a,b\n1,2\n\n,\n3\n", "Row 2 has 1 cells"),
        (b"p,q\n1,2\n", "have no"),
        ("a,b\n1,2\n".encode("utf-16"), "UTF-8"),
        (b"", "needs a header"),
    ],
)
def test_the_script_names_what_it_cannot_read_in_a_file(content, cause, tmp_path, monkeypatch):
    source = descentlab.train({"a": X[:, 0], "b": X[:, 1]}, X[:, 0], epochs=0).export("predict.py")
    (tmp_path / "rows.csv").write_bytes(content)
    monkeypatch.setattr(sys, "argv", ["model.py", str(tmp_path / "rows.csv")])
    with pytest.raises(SystemExit, match=cause):
        exec(source, {"__name__": "__main__"})


def test_the_script_imports_only_numpy_and_defines_each_name_once():
    tree = ast.parse(descentlab.train(epochs=0).export("predict.py"))
    imported = {
        (getattr(node, "module", None) or node.names[0].name).partition(".")[0]
        for node in ast.walk(tree)
        if isinstance(node, ast.Import | ast.ImportFrom)
    }
    assert imported - sys.stdlib_module_names == {"numpy"}
    defined = Counter()
    for node in tree.body:
        match node:
            case ast.Import(names=[alias]) | ast.ImportFrom(names=[alias]):
                defined[alias.asname or alias.name] += 1
            case ast.Assign(targets=[ast.Name(name)]) | ast.AnnAssign(target=ast.Name(name)):
                defined[name] += 1
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                defined[name] += 1
    assert set(defined.values()) == {1}
    assert "read_numbers" not in defined


def test_the_script_reads_units_gap_markers_and_spellings_as_predict_does(tmp_path):
    rows = [
        {"cost": f"${n % 13}.5", "depth": n % 11 + 0.5 if n % 9 else -999, "pet": pet, "y": n / 7}
        for n, pet in enumerate(["cat", "dog", "Cat", "dog"] * 15)
    ]
    pd.DataFrame(rows).to_csv(tmp_path / "rows.csv", index=False)
    result = descentlab.train(tmp_path / "rows.csv", "y", epochs=5)
    expected = result.predict(tmp_path / "rows.csv")
    assert result.predict([{**rows[0], "depth": None}]) == pytest.approx(expected[:1])
    assert result.predict(rows) == pytest.approx(expected)
    assert script_of(result)["predict"](rows) == pytest.approx(expected, abs=1e-5)


def test_weights_open_without_descent_lab_and_name_their_origin(tmp_path):
    result = descentlab.train(X, X[:, 0], hidden=[3], standardize=False, seed=7, epochs=3)
    with safe_open(result.save(tmp_path / "model.safetensors"), "numpy") as file:
        w0, b0, w1, b1 = (
            file.get_tensor(f"layers.{n}.{p}") for n in "01" for p in ("weight", "bias")
        )
        about = file.metadata()
    assert (np.tanh(X @ w0.T + b0) @ w1.T + b1).ravel() == pytest.approx(
        result.predict(X), abs=1e-5
    )
    origin = descentlab.__version__, 7, result.data["hash"]
    assert (about["version"], int(about["seed"]), about["data_hash"]) == origin
    model = script_of(result)["MODEL"]
    assert (model["version"], model["seed"], model["data_hash"]) == origin
    assert descentlab.train(X, X[:, 1], epochs=0).data["hash"] != result.data["hash"]


def test_the_history_as_csv(tmp_path):
    result = descentlab.train(epochs=4)
    with result.save(tmp_path / "history.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["epoch"] for row in rows] == list("01234")
    assert {name: [float(row[name]) for row in rows] for name in result.history} == {
        name: list(values) for name, values in result.history.items()
    }


@pytest.mark.parametrize("ending", ["safetensors", "json"])
@pytest.mark.parametrize(
    "spec",
    [
        {"kind": "sweep", "axes": {"width": [2, 3], "model.activation": ["relu"]}, "search": True},
        {"kind": "sweep", "axes": {"width": [2, 3]}, "method": "random_features"},
        {"kind": "ntk", "widths": [4, 8]},
    ],
)
def test_a_study_survives_and_needs_its_own_rows_to_predict(spec, ending, tmp_path):
    result = descentlab.run(spec, TABLE, "price", trials=2, epochs=5)
    loaded = descentlab.load(path := result.save(tmp_path / f"study.{ending}"))
    assert (loaded.to_dict(), loaded.spec) == (result.to_dict(), result.spec)
    assert (loaded.version, loaded.seed, len(loaded.data["hash"])) == (
        descentlab.__version__,
        0,
        64,
    )
    assert loaded.plot() == result.plot()
    assert descentlab.run(loaded.spec, TABLE).cells == result.cells
    assert np.array_equal(descentlab.load(path, TABLE).predict(TABLE), result.predict(TABLE))
    with pytest.raises(Refusal, match="Give them again"):
        loaded.predict(TABLE)
    with pytest.raises(Refusal, match="hash differs"):
        descentlab.load(path, TABLE[1:])


def test_curves_that_json_left_out_are_not_passed_off_as_empty(tmp_path):
    result = descentlab.sweep(axes={"width": [2]}, trials=1, epochs=3)
    whole = descentlab.load(result.save(tmp_path / "a.safetensors"))
    assert whole.export("curves.csv") == result.export("curves.csv")
    thinned = descentlab.load(result.save(tmp_path / "a.json")).save(tmp_path / "b.safetensors")
    with pytest.raises(Refusal, match="JSON leaves"):
        descentlab.load(thinned).export("curves.csv")


def test_a_file_of_the_first_format_still_loads():
    loaded = descentlab.load(Path(__file__).with_name("format-1.safetensors"))
    assert loaded.predict([[2, 2], [-2, 2], [-2, -2]]).tolist() == ["same", "other", "same"]


def test_damaged_and_foreign_files_are_refused(tmp_path):
    result, path = descentlab.train(epochs=1), tmp_path / "file"
    document = json.loads(result.export("result.json"))
    narrower = {**document, "spec": {**document["spec"], "model": {"hidden": [3]}}}
    damaged = [
        {"columns": [{"name": 1}]},
        {"columns": [{"name": "x1", "more": 1}, {"name": "x2"}]},
        {"features": ["x1", "x3"]},
        {"fill": [0, float("nan")]},
        {"x_scaling": {"mean": [0, 0]}},
        {"x_scaling": {"mean": [0, 0], "std": [1, float("inf")]}},
        {"more": 1},
    ]
    for content, message in [
        *(
            (json.dumps({**document, "encoding": document["encoding"] | part}).encode(), "damaged")
            for part in damaged
        ),
        (b"", "not a result"),
        (result.export("result.safetensors")[:-9], "cut short"),
        (result.export("result.json")[:-9], "cut short"),
        (result.export("spec.json"), "not a result"),
        (json.dumps({**document, "format": FORMAT + 1}).encode(), "newer"),
        (json.dumps(narrower).encode(), "do not fit"),
    ]:
        path.write_bytes(content)
        with pytest.raises(Refusal, match=message):
            descentlab.load(path)
    path.write_text(json.dumps(document), encoding="utf-16")  # as PowerShell's > saves it
    assert descentlab.load(path).metrics == result.metrics


def test_a_failed_save_leaves_the_earlier_file(tmp_path, monkeypatch):
    def full_disk(*_):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "model.json").write_text("earlier")
    monkeypatch.setattr(Path, "write_bytes", full_disk)
    with pytest.raises(Refusal, match="No space left"):
        descentlab.train(epochs=0).save(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_a_result_of_the_first_format_runs_again_with_its_own_split(tmp_path, server):
    """Its rows were not stratified, and that release's specs do not say so."""
    x, y = np.linspace(0, 1, 40).tolist(), [0] * 34 + [1] * 6
    spec = {"data": {"source": "points", "x": x, "y": y}, "training": {"epochs": 3}}
    then = descentlab.run(spec, **FORMER_DEFAULTS["points"])
    document = json.loads(then.export("result.json")) | {"format": 1}
    for path in FORMER_DEFAULTS["points"]:
        section, name = path.split(".")
        del document["spec"][section][name]
    (tmp_path / "old.json").write_text(json.dumps(document))
    assert descentlab.run(document["spec"]).metrics != then.metrics
    assert descentlab.run(tmp_path / "old.json").metrics == then.metrics
    assert descentlab.run(descentlab.load(tmp_path / "old.json").spec).metrics == then.metrics
    assert server.get(f"jobs/{server.finish(document)}/result")["metrics"] == then.metrics
