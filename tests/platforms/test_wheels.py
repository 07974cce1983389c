"""Nobody needs a compiler: each library has a wheel, wherever Descent Lab says that it runs."""

import subprocess
import sys
import tomllib

import pytest
from packaging.specifiers import SpecifierSet

from scripts.environment import NEWEST, NEWEST_ON_INTEL_MACS, OLDEST, ROOT

NEWEST_BY_PLATFORM = {
    "x86_64-manylinux_2_28": NEWEST,
    "aarch64-manylinux_2_28": NEWEST,
    "x86_64-pc-windows-msvc": NEWEST,
    "aarch64-apple-darwin": NEWEST,
    "x86_64-apple-darwin": NEWEST_ON_INTEL_MACS,
}


@pytest.mark.parametrize(
    ("platform", "python"),
    [
        (platform, f"3.{minor}.0")
        for platform, newest in NEWEST_BY_PLATFORM.items()
        for minor in range(OLDEST[1], newest[1] + 1)
    ],
)
def test_every_dependency_has_a_wheel(platform, python):
    command = "uv pip compile pyproject.toml --extra=dev -c constraints.txt --only-binary=:all:"
    target = ["--system-certs", f"--python-platform={platform}", f"--python-version={python}"]
    done = subprocess.run(
        [sys.executable, "-m", *command.split(), *target], cwd=ROOT, capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode()


def test_pip_and_the_start_script_agree_on_the_pythons():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    allowed = [n for n in range(30) if f"3.{n}.0" in SpecifierSet(project["requires-python"])]
    assert allowed == list(range(OLDEST[1], NEWEST[1] + 1))
