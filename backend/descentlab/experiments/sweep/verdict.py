"""What a curve shows: its interpolation threshold, and whether it has a peak.

Trials differ mostly in level, because each has its own test rows. Differences within a trial
cancel that, and logarithms tame the heavy tails near the interpolation threshold.
"""

from dataclasses import dataclass
from typing import Any, NotRequired

import numpy as np

from descentlab.data.samples import Array
from descentlab.experiments.sweep.statistics import Series, counts, mean, median
from descentlab.wire import Answer

FALSE_ALARM_RATE = 0.05
FEWEST_TRIALS = 3
# Longer curves are tested in this many runs of neighbours, so a finer grid costs no power.
MOST_STRETCHES = 24
# A smaller change in the logarithm could be rounding that every trial shares.
SMALLEST_CHANGE = 0.01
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


class Threshold(Answer):
    """Where the median trial starts, or stops, fitting every training row."""

    x: Any
    parameters: int


class Mark(Answer):
    x: Any
    error: float


class Verdict(Answer):
    outcome: str
    """`peak found` or `no peak found`."""
    text: str
    dip: NotRequired[Mark]
    peak: NotRequired[Mark]
    end: NotRequired[Mark]


@dataclass(frozen=True)
class Peak:
    """Indices of the lowest point before the peak, of the peak, and of the lowest after it."""

    dip: int
    top: int
    end: int
    # +1 if the second descent ends clearly above the first, -1 if clearly below, else 0.
    end_against_dip: int


def find_peak(errors: Array, step: float = 0.0) -> Peak | None:
    """`errors` is trials × points in order. `step` is one test row's share of an error rate."""
    if errors.shape[1] < 3 or not np.isfinite(errors).any():
        return None
    floored = errors + (step or max(1e-9 * float(np.nanmax(errors)), 1e-300))
    logs = np.log(floored)
    stretches = np.array_split(np.arange(logs.shape[1]), min(logs.shape[1], MOST_STRETCHES))
    pooled = np.column_stack([mean(logs[:, points].T) for points in stretches])
    # Counts of mistakes can agree by luck, so their spread is at least that of rounding.
    rounding = np.nan_to_num(mean((step / floored) ** 2 / 12))
    higher = _clearly_higher(pooled, np.array([rounding[points].mean() for points in stretches]))

    rises, falls = np.tril(higher), np.triu(higher)
    candidates = rises.any(axis=1) & falls.any(axis=1)
    if not candidates.any():
        return None
    level, fine_level = mean(pooled), mean(logs)
    top = int(np.argmax(np.where(candidates, level, -np.inf)))
    dip, end = (int(np.argmin(np.where(side[top], level, np.inf))) for side in (rises, falls))
    first, last = (int(stretches[at][np.nanargmin(fine_level[stretches[at]])]) for at in (dip, end))
    # The test shows that there is a peak in between. Its place is where the drawn curve is highest.
    enough = counts(errors) >= min(FEWEST_TRIALS, counts(errors)[stretches[top]].max())
    between = np.where(enough, median(errors), -np.inf)[first + 1 : last]
    return Peak(
        dip=first,
        top=first + 1 + int(np.argmax(between)),
        end=last,
        end_against_dip=int(higher[end, dip]) - int(higher[dip, end]),
    )


def _clearly_higher(logs: Array, least_variance: Array) -> Array:
    """[i, j] says that point i lies above point j, by a one-sided paired t-test.

    Claiming a peak where there is none takes at least one false entry, so sharing the false
    alarm rate among all pairs (Bonferroni) bounds it whichever three points are picked.
    """
    from scipy.special import stdtrit

    points = logs.shape[1]
    differences = (logs[:, :, None] - logs[:, None, :]).reshape(len(logs), -1)
    pairs, change = counts(differences), mean(differences)
    freedom = np.maximum(pairs - 1, 1)
    variance = np.nansum((differences - change) ** 2, axis=0) / freedom
    variance = np.maximum(variance, np.add.outer(least_variance, least_variance).ravel())
    critical = stdtrit(freedom, 1 - FALSE_ALARM_RATE / (points * (points - 1) / 2))
    needed = np.maximum(critical * np.sqrt(variance / (freedom + 1)), SMALLEST_CHANGE)
    return np.asarray((pairs >= FEWEST_TRIALS) & (change > needed)).reshape(points, points)


def threshold(series: Series, train: Array, classes: bool) -> Threshold | None:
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


def verdict(series: Series, test: Array, classes: bool, fitted: Threshold | None) -> Verdict:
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
    dip, top, end = marks = [
        Mark(x=series.x[column], error=float(typical[column]))
        for column in (peak.dip, peak.top, peak.end)
    ]
    text = _story(series, marks, peak, classes) + _fit(series, fitted)
    return {"outcome": PEAK, "text": text, "dip": dip, "peak": top, "end": end}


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
    return PLACES.get(series.along, series.along + " = {}").format(number)


def _story(series: Series, marks: list[Mark], peak: Peak, classes: bool) -> str:
    style = ".1%" if classes else ".3g"
    dip, top, end = (f"{m['error']:{style}} at {_place(series, m['x'])}" for m in marks)
    story = f"Peak found: the median test error rises from {dip} to {top}, then falls to {end}."
    # A curve that climbs from its very start has no first descent to compare with.
    return story + (ENDINGS[peak.end_against_dip] if peak.dip else "")


def _fit(series: Series, fitted: Threshold | None) -> str:
    return f" The interpolation threshold is at {_place(series, fitted['x'])}." if fitted else ""
