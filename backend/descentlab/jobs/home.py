"""Where a user's jobs and data are kept."""

import os
from pathlib import Path

import platformdirs


def default_data_dir() -> Path:
    chosen = os.environ.get("DESCENTLAB_DATA_DIR")
    return Path(chosen).expanduser() if chosen else platformdirs.user_data_path("descentlab")
