import shutil
from pathlib import Path

import pytest

from descentlab.engine import warmup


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
    before = warmup.fingerprint()
    engine = shutil.copytree(Path(warmup.__file__).parent, tmp_path / "engine")
    source = engine / "layers" / "norm.py"
    text = source.read_text("utf-8")
    assert old in text
    source.write_text(text.replace(old, new), "utf-8")
    monkeypatch.setattr(warmup, "__file__", str(engine / "warmup.py"))
    assert (warmup.fingerprint.__wrapped__() == before) == same
