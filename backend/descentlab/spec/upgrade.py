"""Bring a spec that an earlier release stored up to date, so that it gives the same numbers."""

from typing import Any

# What 0.1.0 did, in the terms of settings that came later: by data source, then by dotted path.
FORMER_DEFAULTS: dict[str, dict[str, Any]] = {
    "points": {"data.stratify": False, "data.scaling": "standard"},
    "table": {
        "data.stratify": False,
        "data.group_by": False,
        "data.part_from": False,
        "data.scaling": "standard",
    },
}


def from_first_release(spec: dict[str, Any], task: str | None) -> dict[str, Any]:
    """`spec` has every setting of 0.1.0. `task` is the one that it turned out to have, if known."""
    upgraded = {name: dict(v) if isinstance(v, dict) else v for name, v in spec.items()}
    data = upgraded["data"]
    for path, value in FORMER_DEFAULTS.get(data["source"], {}).items():
        section, name = path.split(".")
        upgraded[section].setdefault(name, value)
    # An upload keeps the task that it was read with. Other rows are judged anew each time.
    if data["source"] == "points" or data.get("dataset") == "local":
        data["task"] = data["task"] or task
    return upgraded


def task_of(record: dict[str, Any]) -> str | None:
    """From a run's summary, or from a study's cell."""
    if "train_mse" in record:
        return "classification" if "train_accuracy" in record else "regression"
    return record.get("task")


def spec_of(result: dict[str, Any]) -> dict[str, Any]:
    """A saved result's spec, in today's terms."""
    if result["format"] != 1:
        return dict(result["spec"])
    return from_first_release(result["spec"], task_of(next(iter(result.get("cells", ())), result)))
