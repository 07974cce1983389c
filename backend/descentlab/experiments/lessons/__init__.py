"""The Learn page's lessons. Each is a file `NUMBER-NAME.toml` in `texts/`."""

import tomllib
from functools import cache
from pathlib import Path

from descentlab.experiments.lessons.lesson import Lesson


@cache
def lessons() -> dict[str, Lesson]:
    """By name, in teaching order."""
    found = {}
    for path in sorted((Path(__file__).parent / "texts").glob("*.toml")):
        name = path.stem.partition("-")[2]
        found[name] = Lesson.parse({"name": name, **tomllib.loads(path.read_text("utf-8"))})
    return found
