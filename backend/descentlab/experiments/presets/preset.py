"""A named, ready-made job."""

from typing import Any

from descentlab.spec.base import Spec


class Preset(Spec):
    """`spec` is what to submit, with only the settings that matter spelt out."""

    name: str
    title: str
    description: str
    spec: dict[str, Any]
