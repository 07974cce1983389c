"""The examples of the pages on kernels and custom networks, run as they stand."""

import re
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture
def names_after(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(page):
        text, names = (DOCS / page).read_text(encoding="utf-8"), {}
        exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), names)
        return names

    return run


def test_the_tangent_kernel_page(names_after):
    names = names_after("tangent-kernel.md")

    assert names["lazy"].slopes["gap"] < 0
    assert "Test, linearized" in [trace.name for trace in names["both"].plot().data]


def test_the_custom_networks_page(names_after):
    torch = pytest.importorskip("torch")
    names = names_after("custom-networks.md")

    assert names["curve"].cells[-1]["metrics"]["test_accuracy"] > 0.5
    assert names["lazy"].cells[-1]["train_accuracy"]["linearized"] == 1
    assert torch.equal(names["again"].module[1].weight, names["module"][1].weight)
