"""Whether an error curve rises and then falls by more than its trials' noise.

Trials differ mostly in level, because each has its own test rows. Differences within a trial
cancel that, and logarithms tame the heavy tails near the interpolation threshold.
"""

from dataclasses import dataclass

import numpy as np

from descentlab.data.samples import Array
from descentlab.experiments.sweep.statistics import counts, mean, median

FALSE_ALARM_RATE = 0.05
FEWEST_TRIALS = 3
# Longer curves are tested in this many runs of neighbours, so a finer grid costs no power.
MOST_STRETCHES = 24
# A smaller change in the logarithm could be rounding that every trial shares.
SMALLEST_CHANGE = 0.01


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
