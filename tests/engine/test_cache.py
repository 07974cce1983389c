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
@pytest.mark.parametrize("variable", ["NUMBA_CPU_NAME", "NUMBA_CPU_FEATURES"])
def test_the_same_sources_on_another_processor_have_another_fingerprint(monkeypatch, variable):
    first = cache.fingerprint.__wrapped__()
    monkeypatch.setenv(variable, "another")
    assert cache.fingerprint.__wrapped__() != first


@pytest.fixture
def shipped(monkeypatch, tmp_path, cache_dir):
    """A kernel's file as an installation brings it, and the place of its copy."""
    name = cache.fingerprint.__wrapped__()
    (cache_dir / "kernels" / name / "descend.nbc").write_text("shipped")
    monkeypatch.setattr(cache, "SHIPPED", (cache_dir / "kernels").rename(tmp_path / "shipped"))
    return cache_dir / "kernels" / name / "descend.nbc"


def test_shipped_kernels_are_copied_once(shipped):
    assert cache.fingerprint.__wrapped__() == shipped.parent.name
    assert shipped.read_text() == "shipped"
    shipped.write_text("since compiled")
    cache.fingerprint.__wrapped__()
    assert shipped.read_text() == "since compiled"


def test_kernels_shipped_for_another_processor_are_left(monkeypatch, shipped):
    monkeypatch.setenv("NUMBA_CPU_NAME", "another")
    assert cache.fingerprint.__wrapped__() != shipped.parent.name
    assert not shipped.parent.exists()


def test_a_copy_that_fails_leaves_no_broken_kernel(monkeypatch, shipped, cache_dir):
    def fill_the_disk(_source, target, **_):
        Path(target).write_text("ship")
        raise OSError("No space left on device")

    monkeypatch.setattr(shutil, "copyfile", fill_the_disk)
    assert cache.fingerprint.__wrapped__() == shipped.parent.name
    assert not list(cache_dir.rglob("*.nbc"))


def test_the_fingerprint_needs_no_cache_folder(cache_dir):
    cache_dir.touch()  # a file is in the folder's way
    without = cache.fingerprint.__wrapped__()
    cache_dir.unlink()
    assert cache.fingerprint.__wrapped__() == without


def test_warming_up_leaves_the_callers_arithmetic_as_it_was():
    warm_up()
    assert float("5e-324") * 2 > 0
