"""A comparison's result: how its measures fall with width, and what the theory promises."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from descentlab.experiments.study import Json
from descentlab.spec.ntk import NtkSpec
from descentlab.tangent.theory import departures, why_no_limit

MEASURES = ("gap", "kernel_drift", "weight_drift")
SCORES = ("train_mse", "test_mse", "train_accuracy", "test_accuracy")
PREDICTORS = {
    "network": "The trained network.",
    "linearized_at_step": "Its linearisation, after as many steps.",
    "infinite_at_step": "The mean of infinitely wide networks, after as many steps.",
    "linearized": "The linearisation, trained to convergence.",
    "infinite": "The mean of infinitely wide networks, trained to convergence.",
    "min_norm": "The fit of the linearisation that has the smallest weights.",
    "uncorrected": "Hi! PARIS's formula, for comparison only: it misses its training points.",
}


def summarise(spec: NtkSpec, records: Sequence[Json], custom: bool) -> Json:
    """Lists have an entry for each of `widths`. Means leave out the trials that diverged."""
    widths = sorted(spec.widths)
    sound = [record for record in records if record["status"] == "done"]
    groups = [[record for record in sound if record["width"] == width] for width in widths]
    means = {name: [_mean(r[name] for r in group) for group in groups] for name in MEASURES}
    has_width = custom or bool(spec.model.hidden)
    lines = {name: _power_law(widths, means[name]) if has_width else None for name in MEASURES}
    model = None if custom else spec.model
    left = departures(model, spec.training)
    if any(record["unstable"] for record in records):
        left.append("The rate is 2n/λmax or more, at which the linearisation diverges.")
    return {
        "widths": widths,
        "means": means,
        "slopes": {name: line and line[0] for name, line in lines.items()},
        "fitted": {name: line and line[1] for name, line in lines.items()},
        "scores": {name: found for name in SCORES if (found := _mean_scores(groups, name))},
        "predictors": PREDICTORS,
        "theory": {
            "covered": not left,
            "text": (
                "The theory does not promise a match for this set-up."
                if left
                else "The theory covers this set-up: the gap should vanish as the width grows."
            ),
            "departures": left,
            "no_limit": why_no_limit(model),
        },
        "diverged": len(records) - len(sound),
        "notes": _notes(records, len(records) - len(sound), has_width),
    }


def _mean(values: Iterable[float | None]) -> float | None:
    """None if any is missing: a mean of the rest would flatter a predictor that blew up."""
    known = [math.nan if value is None else value for value in values]
    mean = sum(known) / len(known) if known else math.nan
    return mean if math.isfinite(mean) else None


def _mean_scores(groups: list[list[Json]], score: str) -> Json:
    given = {name for group in groups for record in group for name in record.get(score, ())}
    return {
        name: [_mean(record[score].get(name) for record in group) for group in groups]
        for name in PREDICTORS
        if name in given
    }


def _power_law(widths: list[int], means: list[float | None]) -> tuple[float, list[float]] | None:
    """The least-squares line through log mean against log width: its slope, and its values."""
    known = [(width, mean) for width, mean in zip(widths, means, strict=True) if mean]
    if len(known) < 2:
        return None
    log_widths, log_means = np.log(known).T
    slope, intercept = np.polyfit(log_widths, log_means, 1)
    return float(slope), np.exp(intercept + slope * np.log(widths)).tolist()


def _notes(records: Sequence[Json], diverged: int, has_width: bool) -> list[str]:
    notes = []
    if not has_width:
        notes.append("With no hidden layer there is nothing to widen, so no slope is fitted.")
    if diverged:
        notes.append(
            f"{diverged} of {len(records)} networks diverged, and are left out of the means. "
            "Lower the rate."
        )
    if any(not record["sizes"]["test"] for record in records):
        notes.append("There are no test rows, so the gap is measured on the training rows.")
    kernels = (record.get(name) for record in records for name in ("kernel", "infinite_kernel"))
    if any(kernel and kernel["rank"] < kernel["size"] for kernel in kernels):
        notes.append(
            "Some kernels are singular, so their converged predictors are least-squares fits "
            "that need not pass through the training points."
        )
    return notes
