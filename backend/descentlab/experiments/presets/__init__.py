"""Ready-made jobs. Each module in this folder may list some in its `PRESETS`."""

import pkgutil
from importlib import import_module

from descentlab.experiments.presets.preset import Preset
from descentlab.spec.refusal import Refusal

PRESETS: dict[str, Preset] = {
    found.name: found
    for module in pkgutil.iter_modules(__path__)
    for found in getattr(import_module(f"{__name__}.{module.name}"), "PRESETS", ())
}


def find_preset(name: str) -> Preset:
    if name not in PRESETS:
        raise Refusal(f"There is no preset {name!r}. Choose from {', '.join(PRESETS)}.", "preset")
    return PRESETS[name]
