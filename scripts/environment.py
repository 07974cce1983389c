"""The checkout's .venv, on any system. An old Python must get as far as its message."""

import hashlib
import os
import platform
import shutil
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
WINDOWS = sys.platform == "win32"
PYTHON = VENV / ("Scripts/python.exe" if WINDOWS else "bin/python")
OLDEST, NEWEST = (3, 11), (3, 14)
NEWEST_ON_INTEL_MACS = (3, 13)  # Numba no longer builds for them


def check_python() -> None:
    is_intel_mac = (sys.platform, platform.machine()) == ("darwin", "x86_64")
    newest = NEWEST_ON_INTEL_MACS if is_intel_mac else NEWEST
    if not OLDEST <= sys.version_info[:2] <= newest:
        first, last = (".".join(map(str, version)) for version in (OLDEST, newest))
        python = f"py -{last}" if WINDOWS else f"python{last}"
        sys.exit(
            f"Descent Lab runs on Python {first} to {last}, and this is "
            f"{platform.python_version()}. Install {last}, and run: {python} {sys.argv[0]}"
        )


def set_up(extra: str = "") -> None:
    """Make .venv, or bring it up to date. The extra `dev` is what the tests and checks need."""
    if not (PYTHON.exists() and any(PYTHON.parent.glob("pip*"))):
        check_python()
        run(sys.executable, "-m", "venv", VENV)
    listed = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    stamp, wanted = VENV / f"installed-{extra or 'base'}", hashlib.sha256(listed).hexdigest()
    if not stamp.exists() or stamp.read_text() != wanted:
        print("Installing Descent Lab's libraries in .venv. This happens once.", file=sys.stderr)
        options = ["--quiet", "--disable-pip-version-check", "--constraint", "constraints.txt"]
        run(PYTHON, "-m", "pip", "install", *options, "--editable", f".[{extra}]" if extra else ".")
        stamp.write_text(wanted)
    stamp, npm = ROOT / "node_modules/.installed", shutil.which("npm")
    changed = (ROOT / "package.json").stat().st_mtime
    if extra == "dev" and npm and not (stamp.exists() and stamp.stat().st_mtime > changed):
        run(npm, "install", "--no-audit", "--no-fund", "--silent")
        stamp.touch()


def run(*command: object) -> None:
    if status := subprocess.call(list(map(str, command)), cwd=ROOT):
        sys.exit(status)


def become_python(*arguments: str) -> None:
    """End as .venv's Python, which then gets every signal."""
    if WINDOWS:  # which cannot replace a process, and sends Ctrl-C to both
        for name in ("SIGINT", "SIGBREAK"):
            signal.signal(getattr(signal, name), lambda *_: None)
        sys.exit(subprocess.call([str(PYTHON), *arguments]))
    os.execv(PYTHON, [str(PYTHON), *arguments])
