"""`descentlab data`, and a table given by its path."""

import json
import os
import subprocess
import sys

from descentlab.data.library import FolderLibrary
from descentlab.data.mnist import is_installed
from tests.support.data_files import HOSTILE_NAMES, flats, outside


def descentlab(folder, *arguments):
    return subprocess.run(
        [sys.executable, "-m", "descentlab", *map(str, arguments)],
        cwd=folder,
        env=os.environ | {"DESCENTLAB_DATA_DIR": str(folder / "data"), "COLUMNS": "200"},
        capture_output=True,
        encoding="utf-8",
    )


def test_add_mnist(tmp_path):
    assert descentlab(tmp_path, "data", "add-mnist", outside("mnist")).returncode == 0
    assert is_installed(tmp_path / "data" / "mnist")


def test_offline_the_download_says_what_to_do(tmp_path):
    done = descentlab(tmp_path, "data", "download-mnist")
    assert done.returncode == 1
    assert "descentlab data add-mnist FOLDER" in done.stderr
    assert "Traceback" not in done.stderr


def test_a_table_is_shown_as_text_and_added_with_its_corrections(tmp_path):
    rows = ["\t".join([*HOSTILE_NAMES[:3], "\x1b[2Jy"]), "1,234\t2\t3\t4", "5\t7\t6\t9"]
    (tmp_path / "t.tsv").write_text("\n".join(rows))
    refused = descentlab(tmp_path, "data", "table", "t.tsv", "--add")
    assert "--decimal" in refused.stderr
    options = ["--decimal", ".", "--types", "=1+1=category", "--add"]
    shown = descentlab(tmp_path, "data", "table", "t.tsv", *options).stdout
    assert all(name in shown for name in HOSTILE_NAMES[:3])
    assert "\x1b" not in shown
    store = FolderLibrary(tmp_path / "data").tables
    [upload] = store.uploads()
    first, second, *_ = store.info(upload.id).columns
    assert (first.max, second.categories) == (1234, [2, 7])
    assert [path.name for path in store.folder.iterdir()] == [upload.id]


def test_a_spec_names_its_table_by_path(tmp_path):
    (tmp_path / "flats.csv").write_text(flats(), "utf-8")
    spec = {"kind": "train", "data": {"path": "flats.csv", "target": "rent"}}
    (tmp_path / "spec.json").write_text(json.dumps(spec))
    done = descentlab(tmp_path, "run", "spec.json", "--out", "result.json")
    assert done.returncode == 0, done.stderr
    result = json.loads((tmp_path / "result.json").read_text("utf-8"))
    assert result["sizes"] == {"train": 72, "validation": 18, "test": 30}
    assert result["metrics"]["test_mse"] < 0.1
