"""A comparison's result: how its distances fall with width, and what the theory promises."""

import math
from collections.abc import Iterable, Sequence
from typing import NotRequired

import numpy as np
from pydantic import with_config

from descentlab.experiments.measures import MEASURES, Scores
from descentlab.experiments.run import Divergence
from descentlab.experiments.study import CellRecord, StudyReport
from descentlab.spec.model import Model
from descentlab.spec.ntk import NtkSpec
from descentlab.tangent.infinite import departures, why_no_limit
from descentlab.wire import ANSWER, Answer, Json, Real

DISTANCES = ("gap", "kernel_drift", "weight_drift")
PREDICTORS = {
    "network": "The trained network.",
    "linearized_at_step": "Its linearisation, after as many steps.",
    "infinite_at_step": "The mean of infinitely wide networks, after as many steps.",
    "linearized": "The linearisation, trained to convergence.",
    "infinite": "The mean of infinitely wide networks, trained to convergence.",
    "min_norm": "The fit of the linearisation that has the smallest weights.",
    "uncorrected": "Hi! PARIS's formula, for comparison only: it misses its training points.",
}


class KernelFacts(Answer):
    size: int
    rank: int
    condition: Real
    largest_eigenvalue: Real


@with_config(ANSWER | {"extra": "allow"})
class NtkCell(CellRecord):
    """Each score of each part is a key, as `test_mse` is."""

    width: int
    epoch: int
    steps: int
    learning_rate: float
    divergence: Divergence | None
    unstable: bool
    kernel: KernelFacts
    infinite_kernel: NotRequired[KernelFacts]
    gap: float | None
    kernel_drift: float | None
    weight_drift: float | None
    test_mse: Scores
    """By predictor."""


class Theory(Answer):
    covered: bool
    text: str
    departures: list[str]
    no_limit: str | None


class NtkSummary(Answer):
    widths: list[int]
    means: dict[str, list[float | None]]
    """Of each distance at each width, over the trials that did not diverge."""
    slopes: dict[str, float | None]
    fitted: dict[str, list[float] | None]
    scores: dict[str, dict[str, list[float | None]]]
    predictors: dict[str, str]
    theory: Theory
    diverged: int
    notes: list[str]


class NtkReport(StudyReport, NtkSummary):
    """A kernel comparison's result."""

    cells: list[NtkCell]


def summarise(spec: NtkSpec, records: Sequence[Json], model: Model | None) -> NtkSummary:
    """A custom network has no `model`."""
    widths = sorted(spec.widths)
    sound = [record for record in records if record["status"] == "done"]
    groups = [[record for record in sound if record["width"] == width] for width in widths]
    means = {name: [_mean(r[name] for r in group) for group in groups] for name in DISTANCES}
    has_width = model is None or bool(model.hidden)
    lines = {name: _power_law(widths, means[name]) if has_width else None for name in DISTANCES}
    scores = [f"{part}_{name}" for name in MEASURES for part in ("train", "test")]
    left = departures(model, spec.training)
    if any(record["unstable"] for record in records):
        left.append("The rate is 2n/λmax or more, at which the linearisation diverges.")
    return {
        "widths": widths,
        "means": means,
        "slopes": {name: line[0] if line else None for name, line in lines.items()},
        "fitted": {name: line[1] if line else None for name, line in lines.items()},
        "scores": {name: found for name in scores if (found := _mean_scores(groups, name))},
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
