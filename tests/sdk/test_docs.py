"""The examples of docs/python.md and docs/scores.md, run as they stand."""

import json
import os
import re
import runpy
import shutil
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import pytest
from typer.main import get_command

from descentlab.cli import app
from descentlab.experiments.kinds import KINDS

DOCS = Path(__file__).parents[2] / "docs"
PAGE = (DOCS / "python.md").read_text(encoding="utf-8")


def examples(language, page=PAGE):
    return re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    shutil.copy(files("descentlab.data") / "builtin" / "auto-mpg.csv", tmp_path / "cars.csv")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)


def test_ten_lines_go_from_a_csv_file_to_double_descent():
    script = examples("python")[0]
    assert len(script.splitlines()) <= 10
    Path("script.py").write_text(script)
    curve = runpy.run_path("script.py", run_name="__main__")["curve"]
    assert curve.verdict["outcome"] == "peak found"
    assert "Interpolation threshold" in Path("double-descent.html").read_text(encoding="utf-8")


def test_the_other_python_examples(server):
    names = {"url": server.url}
    exec("\n".join(["import descentlab", *examples("python")[1:]]), names)
    assert names["best"].spec["training"]["learning_rate"] == 0.01
    assert names["remote"].status == "done"
    assert names["longer"].history["train_cost"][0] == names["fuel"].metrics["train_cost"]


def test_the_examples_of_splits():
    names = {}
    exec(*examples("python", (DOCS / "scores.md").read_text(encoding="utf-8")), names)
    assert names["by_patient"].sizes["test"] == names["given"].sizes["test"] == 150
    assert len(names["search"].cells) == 6


@pytest.mark.skipif(not shutil.which("sh"), reason="the examples are for a POSIX shell")
def test_the_shell_examples():
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    subprocess.run(["sh", "-ec", *examples("sh")], check=True, env=os.environ | {"PATH": path})
    assert json.loads(Path("result.json").read_text())["metrics"]["test_accuracy"] > 0.9
    assert len(Path("cells.csv").read_text().splitlines()) == 1 + 3 * 26
    assert all(Path(name).stat().st_size for name in ("cars.safetensors", "cars.py", "figure.html"))


def test_every_option_and_export_is_documented():
    options = [option.opts[0] for option in get_command(app).commands["run"].params[1:]]
    exports = [name for kind in KINDS.values() for name in kind.exports]
    assert [name for name in [*options, *exports] if f"`{name}" not in PAGE] == []
