"""`descentlab run`."""

import gc
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

import descentlab
from descentlab import Refusal
from descentlab.cli import app

SPEC = {"name": "Café", "seed": 3, "data": {"source": "moons"}, "training": {"epochs": 4}}
COMMAND = [sys.executable, "-m", "descentlab", "run"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DESCENTLAB_DATA_DIR", str(tmp_path / "data"))
    Path("spec.json").write_text(json.dumps(SPEC))
    Path("rows.csv").write_text(
        "a,b,c\n" + "".join(f"{n % 7}.5,{n % 5}.5,{n % 2}\n" for n in range(40))
    )
    handler, thresholds = signal.getsignal(signal.SIGTERM), gc.get_threshold()
    yield
    signal.signal(signal.SIGTERM, handler)
    gc.set_threshold(*thresholds)


def run(*arguments):
    outcome = CliRunner().invoke(app, ["run", *arguments], catch_exceptions=False)
    assert outcome.exit_code == 0, outcome.output
    return outcome


def test_it_writes_the_result_and_shows_progress_even_in_an_ascii_terminal():
    plain = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = subprocess.run(
        [*COMMAND, "spec.json", "--out", "result.json"], capture_output=True, env=os.environ | plain
    )
    assert (done.returncode, done.stdout) == (0, b""), done.stderr
    assert b"100%" in done.stderr
    result, expected = json.loads(Path("result.json").read_bytes()), descentlab.run(SPEC)
    assert result["history"] == {name: list(values) for name, values in expected.history.items()}
    assert (result["status"], result["metrics"]) == ("done", expected.metrics)


def test_a_refusal_is_one_line_and_a_failure():
    done = subprocess.run([*COMMAND, "spec.json", "--set", "epocs=3"], capture_output=True)
    assert done.returncode == 1
    assert done.stderr.strip().endswith(
        b"epocs: There is no such setting. Did you mean training.epochs?"
    )
    assert len(done.stderr.splitlines()) == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_a_spec_may_be_in_any_unicode_encoding(encoding):
    text = json.dumps(SPEC, ensure_ascii=False, indent=2)
    Path("saved.JSON").write_text(text, encoding=encoding, newline="\r\n")
    outcome = run("saved.JSON", "--quiet")
    assert (json.loads(outcome.stdout)["spec"], outcome.stderr) == (descentlab.run(SPEC).spec, "")


def test_a_result_serves_as_a_spec_and_settings_override_it():
    run("spec.json", "-o", "first.json")
    changed = run("first.json", "--set", "hidden=[2]", "--set", "model.activation=relu")
    expected = descentlab.run(SPEC, hidden=[2], activation="relu")
    assert json.loads(changed.stdout)["metrics"] == expected.metrics


def test_a_table_by_option_or_by_a_path_from_the_specs_folder():
    Path("specs").mkdir()
    for field in ("path", "dataset"):
        data = {"source": "table", field: "../rows.csv", "target": "c"}
        Path(f"specs/{field}.json").write_text(json.dumps({**SPEC, "data": data}))
    expected = descentlab.train("rows.csv", "c", seed=3, epochs=4).metrics
    by_option = ["spec.json", "--table", "rows.csv", "--target", "c"]
    for arguments in (["specs/path.json"], ["specs/dataset.json"], by_option):
        assert json.loads(run(*arguments).stdout)["metrics"] == expected
    run(*by_option, "-o", "own.json")
    with pytest.raises(Refusal, match="--table"):
        run("own.json")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{"seed": 1,}', "not valid JSON.* line 1"),
        (b"", "not valid JSON"),
        (b"[]", "JSON object"),
        (b'{"seed": 1, "seed": 2}', "'seed' is given twice"),
        ('{"name": "é"}'.encode("cp1252"), "UTF-8"),
        (b'{"data": {"noise": NaN}}', "data.noise"),
        (b"[" * 100_000, "too deeply"),
        (b'{"name": ' + b"[" * 600 + b"]" * 600 + b"}", "too deeply"),
    ],
    ids=range(8),
)
def test_a_bad_spec_file_is_refused_with_the_cause(content, message):
    Path("spec.json").write_bytes(content)
    with pytest.raises(Refusal, match=message):
        run("spec.json")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-o", "absent/result.json"], "Cannot write"),
        (["-o", "."], "is a folder"),
        (["-o", "figure.PNG"], "saved as .html"),
        (["-o", "model.pt"], "no .pt export"),
        (["-o", "spec.json"], "is an input"),
        (["--table", "rows.csv", "--target", "c", "-o", "rows.csv"], "is an input"),
        (["--table", "rows.csv"], "--target"),
        (["--set", "epochs"], "NAME=VALUE"),
    ],
)
def test_a_bad_option_is_refused_before_any_work(arguments, message, monkeypatch):
    monkeypatch.setattr("descentlab.sdk.results.execute", pytest.fail)
    with pytest.raises(Refusal, match=message):
        run("spec.json", *arguments)


def test_a_study_resumes_only_from_its_own_result():
    study = ["double-descent-samples", "--set", "trials=1"]
    run(*study, "-o", "study.safetensors")
    whole = json.loads(run(*study, "--resume", "study.safetensors").stdout)
    assert whole["cells"] == descentlab.load("study.safetensors").cells
    with pytest.raises(Refusal, match="another spec"):
        run(*study, "--set", "seed=1", "--resume", "study.safetensors")


@pytest.mark.skipif(sys.platform == "win32", reason="it sends POSIX signals")
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_keeps_the_work_so_far_beside_the_earlier_result(how):
    Path("result.json").write_text("earlier")
    with subprocess.Popen(
        [*COMMAND, "spec.json", "--set", "epochs=1000000", "-o", "result.json"],
        stderr=subprocess.PIPE,
        env=os.environ | {"TTY_COMPATIBLE": "1", "TTY_INTERACTIVE": "1", "TERM": "xterm"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        shown = b""
        while b"epoch" not in shown and (more := process.stderr.read1()):
            shown += more
        process.send_signal(how)
        shown += process.stderr.read()
    assert (process.returncode, b"Traceback" in shown) == (130, False), shown
    assert Path("result.json").read_text() == "earlier"
    partial = descentlab.load("result.partial.json")
    assert partial.status == "cancelled"
    assert partial.metrics == descentlab.run(SPEC, epochs=partial.epoch).metrics
