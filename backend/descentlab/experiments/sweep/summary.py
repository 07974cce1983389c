"""A sweep's result: each curve's bands and verdict, and a search's ranking."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from statistics import fmean
from typing import Any, Literal, NotRequired, cast

from descentlab.data.samples import PARTS
from descentlab.experiments.measures import Scores, error_of
from descentlab.experiments.run import Divergence
from descentlab.experiments.study import Cell, CellRecord, StudyReport
from descentlab.experiments.sweep import statistics
from descentlab.experiments.sweep.statistics import Band, Series, band, usable
from descentlab.experiments.sweep.verdict import PEAK, Threshold, Verdict, threshold, verdict
from descentlab.spec.data import Task
from descentlab.spec.sweep import SweepSpec
from descentlab.tangent.infinite import why_no_limit
from descentlab.wire import Answer, Json, Real, Vector


class SweepCell(CellRecord):
    at: Json
    """Its value on each axis."""
    task: Task
    metrics: Scores
    weight_norm: float | None
    target_variance: NotRequired[float]
    kernel: NotRequired[dict[str, Scores]]
    """Each kernel predictor's scores."""
    epoch: NotRequired[int]
    kept_epoch: NotRequired[int]
    divergence: NotRequired[Divergence | None]


class CellHistory(Answer):
    """A cell's scores at its log-spaced epochs. An exact fit has none."""

    index: int
    at: Json
    trial: int
    status: str
    epochs: list[int]
    history: dict[str, Vector]


class Curve(Answer):
    """Errors along one axis, with the other axes held `at` one value. Lists follow `x`."""

    at: Json
    x: list[Any]
    points: list[int]
    parameters: list[int | None]
    trials: list[int]
    diverged: list[int]
    train: Band
    test: Band
    threshold: Threshold | None
    verdict: Verdict
    validation: NotRequired[Band]
    weight_norm: NotRequired[Band]
    bias: NotRequired[list[float | None]]
    variance: NotRequired[list[float | None]]
    kernel: NotRequired[dict[str, dict[str, Band]]]


class OverallVerdict(Verdict):
    """That of the curve with the highest peak, else of the first."""

    at: Json
    threshold: Threshold | None
    final: NotRequired[bool]


class Curves(Answer):
    along: str
    measure: Literal["error_rate", "mse"] | None
    curve_count: int
    summaries: list[Curve]
    verdict: OverallVerdict | None


class Ranked(Answer):
    """One setting of a search, as means over its trials. `cell` is the best of them."""

    at: Json
    parameters: int
    trials: int
    diverged: int
    metrics: Scores
    cell: int
    validation_error: NotRequired[Real]
    validation_range: NotRequired[list[Real]]
    test_error: NotRequired[Real]
    kept_epoch: NotRequired[float]


class SweepSummary(Curves):
    diverged: int
    notes: list[str]
    ranking: NotRequired[list[Ranked]]


class SweepReport(StudyReport, SweepSummary):
    """A sweep's result."""

    cells: list[SweepCell]


def summarise(spec: SweepSpec, cells: Sequence[Cell]) -> SweepSummary:
    no_limit = why_no_limit(spec.model) if "infinite" in spec.kernel_predictors else None
    summary: SweepSummary = {
        **cast(SweepSummary, curves(spec, cells)),
        "diverged": len(cells) - len(usable(cells)),
        "notes": [no_limit] if no_limit else [],
    }
    if summary["verdict"]:
        summary["verdict"]["final"] = len(cells) == spec.cell_count
    if spec.search:
        summary["ranking"] = ranking(spec, _in_one_unit(spec, cells))
    return summary


def curves(spec: SweepSpec, cells: Sequence[Cell], wanted: slice = slice(None)) -> Curves:
    """The summaries along `spec.along`. Change that to see the same cells along another axis."""
    classes = any(cell.record["task"] == "classification" for cell in cells[:1])
    cells = _in_one_unit(spec, cells)
    found = [_curve(spec, series, classes) for series in statistics.arrange(spec, cells, wanted)]
    along = statistics.main_axis(spec)
    return {
        "along": along,
        "measure": None if not cells else "error_rate" if classes else "mse",
        "curve_count": math.prod(len(axis) for path, axis in spec.axes.items() if path != along),
        "summaries": found,
        "verdict": _overall(found) if found else None,
    }


def cell_history(cell: Cell) -> CellHistory:
    record = cell.record
    scores = {name: cell.arrays[name] for name in record["metrics"] if name in cell.arrays}
    return {
        "index": cell.index,
        "at": record["at"],
        "trial": record["trial"],
        "status": record["status"],
        "epochs": cell.arrays["epochs"].tolist() if scores else [],
        "history": scores,
    }


def _in_one_unit(spec: SweepSpec, cells: Sequence[Cell]) -> Sequence[Cell]:
    """Where only some cells standardise, a regression's errors count in its target's variance."""
    if "data.standardize" not in spec.axes:
        return cells

    def rescaled(cell: Cell) -> Cell:
        variance = cell.record.get("target_variance") or 1

        def each(scores: Mapping[str, Any]) -> Json:
            units = {"mse": variance, "cost": variance, "residuals": math.sqrt(variance)}
            return {
                name: value / unit
                if value is not None and (unit := units.get(name.rpartition("_")[2]))
                else value
                for name, value in scores.items()
            }

        kernel = {name: each(scores) for name, scores in cell.record.get("kernel", {}).items()}
        scaled = {"metrics": each(cell.record["metrics"]), "kernel": kernel, "target_variance": 1}
        return Cell(cell.index, cell.record | scaled, each(cell.arrays))

    return list(map(rescaled, cells))


def _curve(spec: SweepSpec, series: Series, classes: bool) -> Curve:
    errors = {part: series.errors(part) for part in PARTS}
    fitted = threshold(series, errors["train"], classes)
    curve: Curve = {
        "at": series.at,
        "x": series.x,
        "points": series.points,
        "parameters": [cells[0].record["parameters"] if cells else None for cells in series.cells],
        "trials": statistics.counts(errors["train"]).tolist(),
        "diverged": [len(cells) - len(usable(cells)) for cells in series.cells],
        "train": band(errors["train"]),
        "test": band(errors["test"]),
        "threshold": fitted,
        "verdict": verdict(series, errors["test"], classes, fitted),
    }
    if statistics.counts(errors["validation"]).any():
        curve["validation"] = band(errors["validation"])
    if series.along == "epochs":
        return curve
    # The rest is measured once, on each cell's kept model.
    curve["weight_norm"] = band(series.values(lambda record: record["weight_norm"]))
    pairs = [statistics.bias_and_variance(usable(cells)) for cells in series.cells]
    bias, variance = zip(*pairs, strict=True)
    curve["bias"], curve["variance"] = statistics.listed(bias), statistics.listed(variance)
    curve["kernel"] = {
        name: {
            part: band(series.values(partial(_kernel_error, name, part)))
            for part in ("train", "test")
        }
        for name in spec.kernel_predictors
    }
    return curve


def _overall(found: Sequence[Curve]) -> OverallVerdict:
    peaked = [curve for curve in found if curve["verdict"]["outcome"] == PEAK]
    chosen = max(peaked, key=lambda curve: curve["verdict"]["peak"]["error"], default=found[0])
    text = chosen["verdict"]["text"]
    if len(found) > 1:
        held = ", ".join(f"{path} = {value}" for path, value in chosen["at"].items())
        tally = f"{len(peaked) or 'None'} of {len(found)} curves"
        text += f" That is with {held}. {tally} {'have' if peaked[1:] else 'has'} a peak."
    its_own = cast(OverallVerdict, chosen["verdict"])
    return {**its_own, "text": text, "at": chosen["at"], "threshold": chosen["threshold"]}


def _kernel_error(predictor: str, part: str, record: Json) -> float | None:
    error: float | None = error_of(record["kernel"].get(predictor) or {}, part)
    return error


def ranking(spec: SweepSpec, cells: Sequence[Cell]) -> list[Ranked]:
    """Best on the validation rows first. Settings that ever diverged come after all the rest."""
    entries = [_entry(tried) for tried in statistics.cells_by_point(spec, cells) if tried]
    return sorted(entries, key=lambda entry: (entry["diverged"], *_score(entry["metrics"])))


def _score(metrics: Json) -> tuple[float, float]:
    """Equal counts of mistakes are common, and the cost tells them apart."""
    error = error_of(metrics, "validation")
    return (float("inf"), 0) if error is None else (round(error, 12), metrics["validation_cost"])


def _entry(tried: list[Cell]) -> Ranked:
    records = [cell.record for cell in usable(tried)]
    entry: Ranked = {
        "at": tried[0].record["at"],
        "parameters": tried[0].record["parameters"],
        "trials": len(records),
        "diverged": len(tried) - len(records),
        "metrics": {},
        "cell": tried[0].index,
    }
    if not records:
        return entry
    scores = {name: [r["metrics"].get(name) for r in records] for name in records[0]["metrics"]}
    metrics = {name: math.nan if None in each else fmean(each) for name, each in scores.items()}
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
