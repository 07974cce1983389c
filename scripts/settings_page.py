"""Write docs/settings.md from the spec's models."""

import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from descentlab.spec import base
from descentlab.spec.data import GeneratedData, MnistData, PointsData, Split, TableData
from descentlab.spec.model import HiddenLayer, Model
from descentlab.spec.ntk import NtkSpec
from descentlab.spec.sweep import SweepSpec
from descentlab.spec.train import Experiment, TrainSpec
from descentlab.spec.training import Training

PAGE = Path(__file__).parents[1] / "docs" / "settings.md"
INTRODUCTION = f"""# Settings

A job is a JSON object, the same in the browser, the REST API, Python and the command. Every field
has a default, so `{{"kind": "train"}}` is a whole job. An unknown field is refused.

```json
{{"kind": "train", "seed": 0,
 "data": {{"source": "spiral", "samples": 1000, "test_fraction": 0.5}},
 "model": {{"hidden": [16, 16], "activation": "tanh"}},
 "training": {{"optimizer": "adam", "learning_rate": 0.01, "epochs": 200}}}}
```

Besides the ranges below, a network has at most {base.MAX_PARAMETERS:,} parameters, \
{base.MAX_INPUTS:,} inputs and
{base.MAX_OUTPUTS:,} outputs. `scripts/settings_page.py` writes this page from the spec's models.
"""
SECTIONS: dict[str, tuple[type[BaseModel], type[BaseModel]]] = {
    # A title, its model, and the model whose fields an earlier section has shown.
    "Every job": (Experiment, BaseModel),
    "`model`": (Model, BaseModel),
    "A layer in `model.hidden`": (HiddenLayer, BaseModel),
    "`training`": (Training, BaseModel),
    "`data`, from any source": (Split, BaseModel),
    "`data`, generated": (GeneratedData, Split),
    "`data`, inline": (PointsData, Split),
    "`data`, MNIST": (MnistData, Split),
    "`data`, a table": (TableData, Split),
    '`"kind": "train"`': (TrainSpec, Experiment),
    '`"kind": "sweep"`': (SweepSpec, Experiment),
    '`"kind": "ntk"`': (NtkSpec, Experiment),
}
OWN_SECTION = ("kind", "data", "model", "training")
BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}


def _values(schema: dict[str, Any]) -> str:
    if options := schema.get("anyOf") or schema.get("oneOf"):
        return " or ".join(_values(option) for option in options if option.get("type") != "null")
    if choices := schema.get("enum") or ([schema["const"]] if "const" in schema else None):
        return ", ".join(f"`{choice}`" for choice in choices)
    if schema.get("type") == "array":
        most = f"up to {schema['maxItems']:,} " if "maxItems" in schema else ""
        return f"list of {most}({_values(schema['items'])})" if schema["items"] else "list"
    bounds = [f"{sign} {schema[name]:,.16g}" for name, sign in BOUNDS.items() if name in schema]
    return f"{schema.get('type', 'object')} {', '.join(bounds)}".strip()


def _table(model: type[BaseModel], shown: type[BaseModel]) -> str:
    lines = ["| Field | Values | Default | Meaning |", "|---|---|---|---|"]
    for name, schema in model.model_json_schema()["properties"].items():
        earlier, field = shown.model_fields.get(name), model.model_fields[name]
        if name in OWN_SECTION or (earlier and earlier.default == field.default):
            continue
        default = "" if schema.get("default") is None else f"`{json.dumps(schema['default'])}`"
        meaning = schema["description"].replace("|", "\\|")
        lines.append(f"| `{name}` | {_values(schema)} | {default} | {meaning} |")
    return "\n".join(lines)


def page() -> str:
    sections = (f"\n## {title}\n\n{_table(*models)}\n" for title, models in SECTIONS.items())
    return INTRODUCTION + "".join(sections)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
