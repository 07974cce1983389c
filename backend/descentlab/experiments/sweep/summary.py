"""A sweep's result: each curve's bands and verdict, and a search's ranking."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from statistics import fmean

from descentlab.data.prepare import PARTS
from descentlab.experiments.measures import error_of
from descentlab.experiments.study import Cell
from descentlab.experiments.sweep.series import (
    Series,
    arrange,
    cells_by_point,
    main_axis,
    series_count,
    usable,
)
from descentlab.experiments.sweep.statistics import band, bias_and_variance, counts, listed
from descentlab.experiments.sweep.verdict import overall, threshold, verdict
from descentlab.spec.sweep import SweepSpec
from descentlab.tangent.theory import why_no_limit
from descentlab.wire import Json

FACTS = ("trial", "seed", "status", "parameters", "epoch", "kept_epoch", "weight_norm")


def summarise(spec: SweepSpec, cells: Sequence[Cell]) -> Json:
    result = curves(spec, cells)
    complete = len(cells) == spec.cell_count
    result["verdict"] = {**overall(result["summaries"]), "final": complete}
    result["diverged"] = len(cells) - len(usable(cells))
    no_limit = why_no_limit(spec.model) if "infinite" in spec.kernel_predictors else None
    result["notes"] = [no_limit] if no_limit else []
    if spec.search:
        result["ranking"] = ranking(spec, cells)
    return result


def curves(spec: SweepSpec, cells: Sequence[Cell], wanted: slice = slice(None)) -> Json:
    """The summaries along `spec.along`. Change that to see the same cells along another axis."""
    classes = any(cell.record["task"] == "classification" for cell in cells[:1])
    return {
        "along": main_axis(spec),
        "measure": None if not cells else "error_rate" if classes else "mse",
        "curve_count": series_count(spec),
        "summaries": [_summary(spec, series, classes) for series in arrange(spec, cells, wanted)],
    }


def _summary(spec: SweepSpec, series: Series, classes: bool) -> Json:
    errors = {part: series.errors(part) for part in PARTS}
    fitted = threshold(series, errors["train"], classes)
    summary = {
        "at": series.at,
        "x": series.x,
        "points": series.points,
        "parameters": [cells[0].record["parameters"] if cells else None for cells in series.cells],
        "trials": counts(errors["train"]).tolist(),
        "diverged": [len(cells) - len(usable(cells)) for cells in series.cells],
        **{part: band(errors[part]) for part in ("train", "test")},
        "threshold": fitted,
        "verdict": verdict(series, errors["test"], classes, fitted),
    }
    if counts(errors["validation"]).any():
        summary["validation"] = band(errors["validation"])
    # The rest is measured once, on each cell's kept model.
    return summary if series.along == "epochs" else summary | _explanations(spec, series)


def _explanations(spec: SweepSpec, series: Series) -> Json:
    bias, variance = zip(*(bias_and_variance(usable(c)) for c in series.cells), strict=True)
    return {
        "weight_norm": band(series.values(lambda record: record["weight_norm"])),
        "bias": listed(bias),
        "variance": listed(variance),
        "kernel": {
            name: {
                part: band(series.values(partial(_kernel_error, name, part)))
                for part in ("train", "test")
            }
            for name in spec.kernel_predictors
        },
    }


def _kernel_error(predictor: str, part: str, record: Json) -> float | None:
    error: float | None = error_of(record["kernel"].get(predictor) or {}, part)
    return error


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


def cell_row(record: Json) -> Json:
    kernel = {
        f"{predictor}_{name}": score
        for predictor, scores in record.get("kernel", {}).items()
        for name, score in scores.items()
    }
    facts = {name: record[name] for name in FACTS if name in record}
    return {"cell": record["index"], **record["at"], **facts, **record["metrics"], **kernel}


def curve(cell: Cell) -> Json:
    """A cell's scores at its log-spaced epochs. An exact fit has none."""
    scores = {name: cell.arrays[name] for name in cell.record["metrics"] if name in cell.arrays}
    return {
        **{name: cell.record[name] for name in ("index", "at", "trial", "status")},
        "epochs": cell.arrays["epochs"].tolist() if scores else [],
        "history": {name: values.tolist() for name, values in scores.items()},
    }


def curve_rows(cells: Iterable[Cell]) -> Iterator[Json]:
    """A row for each cell and scored epoch."""
    for one in map(curve, cells):
        name = {"cell": one["index"], **one["at"], "trial": one["trial"], "status": one["status"]}
        for epoch, *scores in zip(one["epochs"], *one["history"].values(), strict=True):
            yield {**name, "epoch": epoch, **dict(zip(one["history"], scores, strict=True))}
