"""Ready-made jobs, which `presets.toml` lists."""

import tomllib
from importlib.resources import files

from pydantic import Field

from descentlab.spec.base import Spec
from descentlab.spec.refusal import Refusal
from descentlab.wire import Json


class Preset(Spec):
    """`spec` is what to submit, with only the settings that matter spelt out."""

    name: str
    title: str
    description: str
    spec: Json
    published: dict[str, float] = Field({}, exclude=True)  # a source's scores at its best epoch


_LISTED = tomllib.loads(files(__package__).joinpath("presets.toml").read_text("utf-8"))
PRESETS = {name: Preset(name=name, **entry) for name, entry in _LISTED.items()}


def find_preset(name: str) -> Preset:
    if name not in PRESETS:
        raise Refusal(f"There is no preset {name!r}. Choose from {', '.join(PRESETS)}.", "preset")
    return PRESETS[name]
