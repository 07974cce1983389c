"""What a curve shows, in words: its interpolation threshold, and whether it has a peak."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from descentlab.data.samples import Array
from descentlab.experiments.study import Json
from descentlab.experiments.sweep.peak import FEWEST_TRIALS, Peak, find_peak
from descentlab.experiments.sweep.series import Series
from descentlab.experiments.sweep.statistics import counts, median

NO_PEAK, PEAK = "no peak found", "peak found"
# A regression fits its training rows once it leaves this share of their variance unexplained.
FITTED_SHARE = 0.01
AMPLE_TRIALS = 10
PLACES = {"width": "width {}", "epochs": "epoch {}", "data.train_size": "{} training rows"}
ENDINGS = {
    -1: " The second descent goes below the first dip.",
    0: " The second descent does not clearly beat the first dip.",
    1: " The second descent stays above the first dip.",
}


def threshold(series: Series, train: Array, classes: bool) -> Json | None:
    """Where the median trial starts, or stops, fitting every training row."""
    excess = _excess(series, train, classes)
    known = np.flatnonzero(np.isfinite(excess))
    fitted = excess[known] <= 0
    if not series.ordered or fitted.all() or not fitted.any():
        return None
    # More rows undo a fit, so along such an axis the threshold is the last value that fits.
    column = int(known[np.argmin(fitted) - 1 if fitted[0] else np.argmax(fitted)])
    return {"x": series.x[column], "parameters": series.cells[column][0].record["parameters"]}


def _excess(series: Series, train: Array, classes: bool) -> Array:
    """The median trial's training error beyond what counts as a fit."""
    allowed = 0.0 if classes else FITTED_SHARE * series.values(lambda r: r["target_variance"])
    return median(train - allowed)


def verdict(series: Series, test: Array, classes: bool, fitted: Json | None) -> Json:
    if obstacle := _obstacle(series, test):
        return {"outcome": NO_PEAK, "text": f"No peak found: {obstacle}"}
    step = 1 / min(record["sizes"]["test"] for record in series.records) if classes else 0.0
    peak = find_peak(test, step)
    if peak is None:
        text = "the test error shows no rise and fall that both stand clear of the trials' noise."
        if series.trials < AMPLE_TRIALS:
            text += " A faint peak takes more trials."
        if series.along == "width" and (_excess(series, series.errors("train"), classes) > 0).all():
            text += " No width fits the training rows, so the curve ends before any threshold."
        return {"outcome": NO_PEAK, "text": f"No peak found: {text}{_fit(series, fitted)}"}
    typical = median(test)
    marks = {
        name: {"x": series.x[column], "error": float(typical[column])}
        for name, column in (("dip", peak.dip), ("peak", peak.top), ("end", peak.end))
    }
    return {
        "outcome": PEAK,
        "text": _story(series, marks, peak, classes) + _fit(series, fitted),
        **marks,
    }


def overall(summaries: Sequence[Json]) -> Json:
    """The verdict of the curve with the highest peak, else of the first."""
    peaked = [summary for summary in summaries if summary["verdict"]["outcome"] == PEAK]
    chosen = max(peaked, key=lambda s: s["verdict"]["peak"]["error"], default=summaries[0])
    found = {**chosen["verdict"], "at": chosen["at"], "threshold": chosen["threshold"]}
    if len(summaries) > 1:
        held = ", ".join(f"{path} = {value}" for path, value in chosen["at"].items())
        tally = f"{len(peaked) or 'None'} of {len(summaries)} curves"
        found["text"] += f" That is with {held}. {tally} {'have' if peaked[1:] else 'has'} a peak."
    return found


def _obstacle(series: Series, test: Array) -> str | None:
    if not series.ordered:
        return f"the values of {series.along} have no order."
    if len(series.x) < 3:
        return "a rise and a fall take at least three values."
    if any(record["sizes"]["test"] == 0 for record in series.records):
        return "there are no test rows. Hold some out."
    if (counts(test) >= FEWEST_TRIALS).sum() < 3:
        return (
            f"telling a peak from noise takes at least {FEWEST_TRIALS} trials that have finished "
            f"without diverging, and {AMPLE_TRIALS} or more for a faint one."
        )
    return None


def _place(series: Series, x: Any) -> str:
    number = f"{x:,}" if isinstance(x, int) else f"{x:g}"
    return (
        PLACES[series.along].format(number)
        if series.along in PLACES
        else (f"{series.along} = {number}")
    )


def _story(series: Series, marks: Json, peak: Peak, classes: bool) -> str:
    style = ".1%" if classes else ".3g"
    dip, top, end = (f"{m['error']:{style}} at {_place(series, m['x'])}" for m in marks.values())
    story = f"Peak found: the median test error rises from {dip} to {top}, then falls to {end}."
    # A curve that climbs from its very start has no first descent to compare with.
    return story + (ENDINGS[peak.end_against_dip] if peak.dip else "")


def _fit(series: Series, fitted: Json | None) -> str:
    return f" The interpolation threshold is at {_place(series, fitted['x'])}." if fitted else ""
