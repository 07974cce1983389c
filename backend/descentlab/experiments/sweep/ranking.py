"""Rank a search's settings by their validation error. Test rows have no say."""

from collections.abc import Sequence
from statistics import fmean

from descentlab.experiments.study import Cell, Json
from descentlab.experiments.sweep.scores import error_of
from descentlab.experiments.sweep.series import cells_by_point, usable
from descentlab.spec.sweep import SweepSpec


def ranking(spec: SweepSpec, cells: Sequence[Cell]) -> list[Json]:
    """Best first. Settings that diverged in some trial come after all that never did."""
    entries = [_entry(tried) for tried in cells_by_point(spec, cells) if tried]
    return sorted(entries, key=lambda entry: (entry["diverged"], *_score(entry["metrics"])))


def _score(metrics: Json) -> tuple[float, float]:
    """Equal counts of mistakes are common, and the cost tells them apart."""
    error = error_of(metrics, "validation")
    return (float("inf"), 0) if error is None else (round(error, 12), metrics["validation_cost"])


def _entry(tried: list[Cell]) -> Json:
    records = [cell.record for cell in usable(tried)]
    entry = {
        "at": tried[0].record["at"],
        "parameters": tried[0].record["parameters"],
        "trials": len(records),
        "diverged": len(tried) - len(records),
    }
    if not records:
        return {**entry, "metrics": {}, "cell": tried[0].index}
    metrics = {name: fmean(r["metrics"][name] for r in records) for name in records[0]["metrics"]}
    validation = [error_of(record["metrics"], "validation") for record in records]
    return {
        **entry,
        "metrics": metrics,
        "validation_error": error_of(metrics, "validation"),
        "validation_range": [min(validation), max(validation)],
        "test_error": error_of(metrics, "test"),
        "kept_epoch": fmean(record["kept_epoch"] for record in records),
        "cell": min(records, key=lambda record: _score(record["metrics"]))["index"],
    }
