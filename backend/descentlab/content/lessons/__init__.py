"""The Learn page's lessons. Each is a file `NUMBER-NAME.toml` in this folder.

A lesson's dump is what the page is sent: its prose is parsed, and its settings become `jobs`.
"""

import re
import tomllib
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import product
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, PlainSerializer, computed_field

from descentlab.content.presets import find_preset
from descentlab.spec.base import Spec
from descentlab.spec.job import Kind
from descentlab.spec.ntk import NtkSpec
from descentlab.wire import Answer, Json, mathml

_MARKED = re.compile(r"([^\s$*]*\$[^$]+\$[^\s$*]*|\*\*[^*]+\*\*)")


class Words(Answer):
    text: str


class Term(Answer):
    term: str


class Formula(Answer):
    """MathML, with the punctuation that must stay on its line."""

    before: str
    math: str
    after: str


class Paragraph(Answer):
    paragraph: list[Words | Term | Formula]


class Equations(Answer):
    equations: list[str]


def inline(text: str) -> list[Words | Term | Formula]:
    def piece(part: str) -> Words | Term | Formula:
        if "$" in part:
            before, tex, after = part.split("$")
            return Formula(before=before, math=mathml(tex), after=after)
        return Term(term=part[2:-2]) if part.startswith("**") else Words(text=part)

    return [piece(part) for part in _MARKED.split(" ".join(text.split())) if part]


def blocks(text: str) -> list[Paragraph | Equations]:
    return [
        Equations(equations=[mathml(tex, block=True) for tex in block.split("$$")[1::2]])
        if block.startswith("$$")
        else Paragraph(paragraph=inline(block))
        for block in text.strip().split("\n\n")
    ]


Prose = Annotated[str, PlainSerializer(inline)]


class Variant(Spec):
    """One of the runs that a lesson shows side by side."""

    label: str = ""
    set: Json = Field({}, exclude=True)


Labelled = Annotated[Variant, PlainSerializer(lambda run: run.label, str)]


class Option(Variant):
    """One position of a control."""

    preset: str | None = Field(None, exclude=True, description="Start from this preset's spec.")
    note: Prose = Field("", description="Shown while the option is chosen.")


class Control(Spec):
    label: str
    default: int = 0
    options: list[Option] = Field(min_length=2)


class Panel(Spec):
    """A picture. The page's `panels/index.js` has the code for each `view`."""

    view: str
    title: str
    caption: Prose = ""
    span: int = Field(6, ge=1, le=6, description="Sixths of the experiment's width.")
    kind: Kind = Field("train", description="Shown for such jobs.")
    options: Json = Field({})


class Page(Spec):
    address: str
    title: str


class LessonJob(Answer):
    spec: Json
    playground: Json | None
    """The run that the playground opens. A sweep's models are opened from its chart instead."""


class Outline(Spec):
    name: str
    title: str
    summary: str


class Lesson(Outline):
    text: Annotated[str, PlainSerializer(blocks)]
    steps: list[Prose] = Field(description="What to try.")
    claim: Prose = Field(description="What the experiment shows. A test checks it.")
    page: Page | None = Field(None, description="The page that opens this lesson's studies.")
    spec: Json = Field({}, exclude=True)
    runs: list[Labelled] = Field(default_factory=lambda: [Variant()], min_length=1, max_length=3)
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

    @computed_field  # type: ignore[prop-decorator]
    @property
    def jobs(self) -> dict[str, list[LessonJob]]:
        """For each choice, under a key such as `0-2` that has each control's position."""
        return {
            "-".join(map(str, choice)): [
                {"spec": spec, "playground": _one_run(spec)} for spec in self.specs(choice)
            ]
            for choice in product(*(range(len(control.options)) for control in self.controls))
        }


def _one_run(spec: Json) -> Json | None:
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


@cache
def lessons() -> dict[str, Lesson]:
    """By name, in teaching order."""
    found = {}
    for path in sorted(Path(__file__).parent.glob("*.toml")):
        name = path.stem.partition("-")[2]
        found[name] = Lesson.parse({"name": name, **tomllib.loads(path.read_text("utf-8"))})
    return found
