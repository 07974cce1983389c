import shutil
from pathlib import Path

import pytest

from descentlab.engine import cache
from descentlab.engine.warmup import warm_up


@pytest.fixture
def cache_dir(monkeypatch, tmp_path):
    monkeypatch.setenv("DESCENTLAB_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.mark.usefixtures("cache_dir")
@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        ("# added to the variance", "# reworded\n# over two lines", True),
        ('"""Layer normalisation:', '"""A module, reworded:', True),
        ('"""With g = ', '"""A method, reworded: ', True),
        ("cls(below)", "cls(\nbelow,\n)", True),
        ("EPSILON = 1e-5", "EPSILON = 1e-6", False),
        ('values["normal"]', 'values["a"]', False),
    ],
)
def test_the_fingerprint_follows_the_code_alone(monkeypatch, tmp_path, old, new, same):
    before = cache.fingerprint.__wrapped__()
    engine = shutil.copytree(Path(cache.__file__).parent, tmp_path / "engine")
    source = engine / "layers" / "norm.py"
    text = source.read_text("utf-8")
    assert old in text
    source.write_text(text.replace(old, new), "utf-8")
    monkeypatch.setattr(cache, "__file__", str(engine / "cache.py"))
    assert (cache.fingerprint.__wrapped__() == before) == same


@pytest.mark.usefixtures("cache_dir")
def test_the_same_sources_are_parsed_once(monkeypatch):
    first = cache.fingerprint.__wrapped__()
    monkeypatch.delattr(cache, "ast")
    assert cache.fingerprint.__wrapped__() == first


@pytest.mark.usefixtures("cache_dir")
def test_the_same_sources_on_another_processor_have_another_fingerprint(monkeypatch):
    first = cache.fingerprint.__wrapped__()
    monkeypatch.setenv("NUMBA_CPU_NAME", "another")
    assert cache.fingerprint.__wrapped__() != first


def test_the_fingerprint_needs_no_cache_folder(cache_dir):
    cache_dir.touch()  # a file is in the folder's way
    without = cache.fingerprint.__wrapped__()
    cache_dir.unlink()
    assert cache.fingerprint.__wrapped__() == without


def test_warming_up_leaves_the_callers_arithmetic_as_it_was():
    warm_up()
    assert float("5e-324") * 2 > 0
