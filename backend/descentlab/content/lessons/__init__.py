"""The Learn page's lessons. Each is a file `NUMBER-NAME.toml` in this folder."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from descentlab.content.presets import find_preset
from descentlab.experiments.views.inspection import mathml
from descentlab.spec.base import Spec
from descentlab.spec.ntk import NtkSpec
from descentlab.wire import Json

_MARKED = re.compile(r"([^\s$*]*\$[^$]+\$[^\s$*]*|\*\*[^*]+\*\*)")


class Variant(Spec):
    """One of the runs that a lesson shows side by side."""

    label: str = ""
    set: Json = Field({})


class Option(Variant):
    """One position of a control."""

    preset: str | None = Field(None, description="Start from this preset's spec.")
    note: str = Field("", description="Shown while the option is chosen.")


class Control(Spec):
    label: str
    default: int = 0
    options: list[Option] = Field(min_length=2)


class Panel(Spec):
    """A picture. The page's `panels/index.js` has the code for each `view`."""

    view: str
    title: str
    caption: str = ""
    span: int = Field(6, ge=1, le=6, description="Sixths of the experiment's width.")
    kind: Literal["train", "sweep", "ntk"] = Field("train", description="Shown for such jobs.")
    options: Json = Field({})


class Page(Spec):
    address: str
    title: str


class Lesson(Spec):
    name: str
    title: str
    summary: str
    text: str
    steps: list[str] = Field(description="What to try.")
    claim: str = Field(description="What the experiment shows. A test checks it.")
    page: Page | None = Field(None, description="The page that opens this lesson's studies.")
    spec: Json = Field({})
    runs: list[Variant] = Field([Variant()], min_length=1, max_length=3)
    controls: list[Control] = Field(min_length=1, max_length=2)
    panels: list[Panel]

    def specs(self, choice: Sequence[int]) -> list[Json]:
        """A job for each run, given the position of each control."""
        spec = self.spec
        for control, position in zip(self.controls, choice, strict=True):
            option = control.options[position]
            preset = find_preset(option.preset).spec if option.preset else {}
            spec = _merged(_merged(preset, spec), option.set)
        return [{"kind": "train"} | _merged(spec, run.set) for run in self.runs]

    @property
    def choices(self) -> list[tuple[int, ...]]:
        return list(product(*(range(len(control.options)) for control in self.controls)))

    def outline(self) -> Json:
        return {"name": self.name, "title": self.title, "summary": self.summary}

    def for_page(self) -> Json:
        """With its prose parsed, and its jobs under keys such as `0-2` for each choice."""
        return self.outline() | {
            "text": blocks(self.text),
            "steps": [inline(step) for step in self.steps],
            "claim": inline(self.claim),
            "page": self.page and self.page.model_dump(),
            "runs": [run.label for run in self.runs],
            "controls": [
                {
                    "label": control.label,
                    "default": control.default,
                    "options": [
                        {"label": o.label, "note": inline(o.note)} for o in control.options
                    ],
                }
                for control in self.controls
            ],
            "panels": [p.model_dump() | {"caption": inline(p.caption)} for p in self.panels],
            "jobs": {
                "-".join(map(str, choice)): [
                    {"spec": spec, "playground": _one_run(spec)} for spec in self.specs(choice)
                ]
                for choice in self.choices
            },
        }


def _one_run(spec: Json) -> Json | None:
    """What the playground opens. A sweep's models are opened from its chart instead."""
    if spec["kind"] != "ntk":
        return spec if spec["kind"] == "train" else None
    comparison = NtkSpec.parse(spec)
    narrowest = comparison.train_spec(min(comparison.widths))
    return narrowest.model_dump(mode="json", exclude_defaults=True, exclude={"seed"})


def _merged(base: Mapping[str, Any], over: Mapping[str, Any]) -> Json:
    merged = dict(base)
    for key, value in over.items():
        both = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _merged(base[key], value) if both else value
    return merged


def inline(text: str) -> list[dict[str, str]]:
    """Pieces that each have one of `text`, `term` and `math`, which keeps its punctuation."""

    def piece(part: str) -> dict[str, str]:
        if "$" in part:
            before, tex, after = part.split("$")
            return {"before": before, "math": mathml(tex), "after": after}
        return {"term": part[2:-2]} if part.startswith("**") else {"text": part}

    return [piece(part) for part in _MARKED.split(" ".join(text.split())) if part]


def blocks(text: str) -> list[dict[str, Any]]:
    """Blocks that each have a `paragraph`, or `equations` that belong together."""
    return [
        {"equations": [mathml(tex, block=True) for tex in block.split("$$")[1::2]]}
        if block.startswith("$$")
        else {"paragraph": inline(block)}
        for block in text.strip().split("\n\n")
    ]


@cache
def lessons() -> dict[str, Lesson]:
    """By name, in teaching order."""
    found = {}
    for path in sorted(Path(__file__).parent.glob("*.toml")):
        name = path.stem.partition("-")[2]
        found[name] = Lesson.parse({"name": name, **tomllib.loads(path.read_text("utf-8"))})
    return found
