"""A sweep's result: each curve's bands and verdict, and a search's ranking."""

from collections.abc import Sequence
from functools import partial

from descentlab.data.prepare import PARTS
from descentlab.experiments.study import Cell, Json
from descentlab.experiments.sweep.bias_variance import bias_and_variance
from descentlab.experiments.sweep.ranking import ranking
from descentlab.experiments.sweep.scores import error_of
from descentlab.experiments.sweep.series import Series, arrange, main_axis, series_count, usable
from descentlab.experiments.sweep.statistics import band, counts, listed
from descentlab.experiments.sweep.verdict import overall, threshold, verdict
from descentlab.spec.sweep import SweepSpec
from descentlab.tangent.theory import why_no_limit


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
