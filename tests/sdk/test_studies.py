"""Studies in this process: on any number of cores, interrupted, and asked for their models."""

import _thread
import asyncio
import subprocess
import sys
import threading

import numpy as np
import pytest

import descentlab
from descentlab import Refusal
from descentlab.experiments.study import Study
from tests.support.server import wait_until

X = np.random.default_rng(1).normal(size=(80, 2))
Y = np.sin(X[:, 0]) + X[:, 1]
SMALL = {"axes": {"width": [2, 3, 5]}, "trials": 2, "epochs": 30}


@pytest.fixture(autouse=True)
def data_dir(tmp_path, monkeypatch):
    monkeypatch.setenv("DESCENTLAB_DATA_DIR", str(tmp_path))


@pytest.fixture
def interrupt_after(monkeypatch):
    """Press Ctrl-C once that many cells have finished. Gives the list of cells that did."""

    def arrange(count):
        finished, run_cell = [], Study.run_cell

        def watched(job, index, heartbeat):
            if len(finished) == count:
                monkeypatch.setattr(Study, "run_cell", run_cell)
                _thread.interrupt_main()
                wait_until(heartbeat)
            cell = run_cell(job, index, heartbeat)
            finished.append(index)
            return cell

        monkeypatch.setattr(Study, "run_cell", watched)
        return finished

    return arrange


def test_cells_run_side_by_side_and_give_the_same_numbers(monkeypatch):
    alone = descentlab.sweep(X, Y, workers=1, **SMALL)
    together, run_cell = threading.Barrier(3, timeout=60), Study.run_cell

    def once_three_are_running(*arguments):
        together.wait()
        return run_cell(*arguments)

    monkeypatch.setattr(Study, "run_cell", once_three_are_running)
    monkeypatch.setattr("descentlab.sdk.execution.usable_cores", lambda: 3)
    assert descentlab.sweep(X, Y, **SMALL).to_dict() == alone.to_dict()


def test_a_script_without_a_guard_runs_once_on_worker_processes(tmp_path):
    (tmp_path / "script.py").write_text(
        "import descentlab, descentlab.sdk.execution as cells\n"
        "print('started')\n"
        "cells._on_threads, cells._LOCKED_SECONDS = None, 1e6\n"
        f"descentlab.sweep({X.tolist()}, {Y.tolist()}, workers=2, **{SMALL}).save('result.json')\n"
    )
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True)
    assert (done.returncode, done.stdout.split()) == (0, [b"started"]), done.stderr
    assert descentlab.load(tmp_path / "result.json").cells == descentlab.sweep(X, Y, **SMALL).cells


def test_a_study_runs_inside_an_event_loop_as_in_a_notebook():
    async def cell():
        return descentlab.sweep(X, Y, **SMALL)

    assert len(asyncio.run(cell()).cells) == 6


def test_ctrl_c_keeps_each_finished_cell_and_resuming_runs_only_the_rest(interrupt_after):
    whole = descentlab.sweep(X, Y, **SMALL)
    finished = interrupt_after(4)
    with pytest.raises(KeyboardInterrupt) as caught:
        descentlab.sweep(X, Y, workers=1, **SMALL)
    partial = caught.value.result
    assert partial.status == "cancelled"
    assert partial.cells == [whole.cells[index] for index in sorted(finished)]
    assert len(partial.cells) == 4
    assert partial.plot().data

    rest = interrupt_after(99)
    assert descentlab.load(caught.value.path, X, Y).resume().to_dict() == whole.to_dict()
    assert sorted(finished + rest) == list(range(6))


def test_only_the_newest_interrupted_results_are_kept(interrupt_after, monkeypatch, tmp_path):
    monkeypatch.setattr("descentlab.sdk.files.MOST_RESCUED", 2)
    paths = []
    for _ in range(3):
        interrupt_after(0)
        with pytest.raises(descentlab.Interrupted) as caught:
            descentlab.sweep(X, Y, workers=1, **SMALL)
        paths.append(caught.value.path)
    assert sorted((tmp_path / "interrupted").iterdir()) == paths[1:]


@pytest.mark.parametrize("method", ["descent", "random_features"])
def test_a_cell_predicts_with_the_error_that_it_reported(method):
    axes = {"width": [2, 6], "data.train_size": [80]}
    result = descentlab.sweep(X, Y, axes=axes, trials=2, method=method, test_fraction=0, epochs=20)
    for cell in result.cells:
        predicted = result.predict(X, width=cell["at"]["width"], trial=cell["trial"])
        error = np.mean((predicted - Y) ** 2) / Y.var()
        assert error == pytest.approx(cell["metrics"]["train_mse"], rel=1e-4)
    with pytest.raises(Refusal, match="was not tried"):
        result.model(width=3)


def test_kernel_predictors_predict_with_the_error_that_they_reported():
    result = descentlab.ntk(X[:20], Y[:20], widths=[8, 16], trials=1, test_fraction=0, ridge=0.1)
    for name in ("network", "linearized", "infinite"):
        error = np.mean((result.predict(X[:20], name, width=8) - Y[:20]) ** 2) / Y[:20].var()
        assert error == pytest.approx(result.cells[0]["train_mse"][name], rel=1e-3)


def test_a_preset_takes_the_callers_rows():
    axes = {"data.train_size": [10, 40]}
    result = descentlab.run("double-descent-samples", X, Y, axes=axes, trials=1)
    assert [cell["sizes"]["train"] for cell in result.cells] == [10, 40]
    assert result.spec["data"]["label_noise"] == 0.2
    with pytest.raises(Refusal, match=r"Choose from .*double-descent-width"):
        descentlab.run("double-decent")


@pytest.mark.parametrize(("widest", "too_narrow"), [(8, True), (200, False)])
def test_a_sweep_that_ends_before_the_threshold_says_so(widest, too_narrow):
    curve = descentlab.sweep(
        data={"source": "auto_mpg", "train_size": 40, "label_noise": 0.2},
        method="random_features",
        axes={"width": [2, 4, widest]},
        trials=3,
    )
    assert curve.verdict["outcome"] == "no peak found"
    assert ("ends before any threshold" in curve.verdict["text"]) == too_narrow
