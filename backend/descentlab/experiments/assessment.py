"""How good a run's kept model is, in terms that a person can judge."""

import numpy as np

from descentlab.data.samples import Array, Label, listed
from descentlab.experiments.baselines import Baselines, baselines
from descentlab.experiments.fitted import chosen_classes
from descentlab.experiments.measures import Scores, kept_scores, roc_curve
from descentlab.experiments.refit import with_validation_in_training
from descentlab.experiments.reports import Stamp
from descentlab.experiments.run import Run, RunSummary
from descentlab.wire import Answer, Real, Vector

ROC_POINTS = 200
# Accuracy flatters once the commonest class has this many times the rows of the rarest.
IMBALANCE = 3
NAMES = {
    "rmse": "RMSE",
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "auc": "AUC",
}


class ClassScores(Answer):
    label: Label
    rows: int
    predicted: int
    precision: Real
    recall: Real


class Roc(Answer):
    """Of the second class, as the threshold falls."""

    false_positive_rate: list[float]
    true_positive_rate: list[float]


class Headline(Answer):
    """The score that says most, beside the baselines'."""

    part: str
    """The test rows; without any the validation rows, or else the training rows."""
    score: str
    value: Real
    constant: Real
    linear: Real
    text: str
    warnings: list[str]
    """That it does not beat a baseline, or never finds a class."""


class Assessment(Answer, total=False):
    """A run has this while it is not training. Classes are judged on the headline's `part`."""

    baselines: Baselines
    headline: Headline
    per_class: list[ClassScores] | None
    roc: Roc | None


class RunReport(Stamp, RunSummary, Assessment):
    """A training run's result."""

    history: dict[str, Vector]
    """Each score by epoch, from 0."""


class Assessed(Assessment):
    metrics: Scores


def assess(run: Run, in_haste: bool = False) -> Assessed:
    """In haste, as after Ctrl+C, there is no time to fit the baselines."""
    setup, logits = run.setup, run.kept_logits()
    metrics = kept_scores(setup, run.summary()["metrics"], logits)
    if in_haste:
        return {"metrics": metrics}
    rivals = baselines(setup)
    if run.is_refitted and len(setup.data.test):  # the baselines get the same rows to learn from
        refitted = baselines(with_validation_in_training(setup))
        for name in ("constant", "linear"):
            rivals[name] |= {k: v for k, v in refitted[name].items() if k.startswith("test_")}
    part, rows = list(setup.data.parts.items())[-1]
    classes = setup.data.encoding.classes
    per_class = _per_class(classes, rows.y, chosen_classes(logits[part])) if classes else None
    return {
        "metrics": metrics,
        "baselines": rivals,
        "headline": _headline(
            part, metrics, rivals, per_class or [], bool(run.spec.training.class_weight)
        ),
        "per_class": per_class,
        "roc": _roc(logits[part], rows.y) if len(classes or ()) == 2 else None,
    }


def _per_class(classes: list[Label], y: Array, chosen: Array) -> list[ClassScores]:
    counts = (
        np.bincount(each, minlength=len(classes)).tolist() for each in (y, chosen, y[y == chosen])
    )
    return [
        {
            "label": label,
            "rows": rows,
            "predicted": predicted,
            "precision": right / predicted if predicted else np.nan,
            "recall": right / rows if rows else np.nan,
        }
        for label, rows, predicted, right in zip(classes, *counts, strict=True)
    ]


def _roc(logits: Array, y: Array) -> Roc | None:
    if not (curve := roc_curve(logits, y)):
        return None
    # Evenly along the curve's length, so that a rare class keeps its steps.
    length = curve[0] + curve[1]
    marks = np.unique(
        np.searchsorted(length, np.linspace(0, 2, ROC_POINTS)).clip(max=len(length) - 1)
    )
    false, true = (rates[marks if len(length) > ROC_POINTS else ...].tolist() for rates in curve)
    return {"false_positive_rate": false, "true_positive_rate": true}


def _headline(
    part: str, metrics: Scores, rivals: Baselines, classes: list[ClassScores], is_weighted: bool
) -> Headline:
    counts = [each["rows"] for each in classes if each["rows"]]
    uneven = counts and max(counts) >= IMBALANCE * min(counts)
    score = "rmse" if not classes else "balanced_accuracy" if uneven else "accuracy"

    def three(name: str) -> list[float]:
        return [
            scores[f"{part}_{name}"] for scores in (metrics, rivals["constant"], rivals["linear"])
        ]

    def worded(name: str) -> str:
        own, constant, linear = (_shown(name, value) for value in three(name))
        return f"{NAMES[name]} {own} (constant {constant}, linear {linear})"

    names = [name for name in dict.fromkeys([score, *NAMES]) if f"{part}_{name}" in metrics]
    value, constant, linear = three(score)
    sign = -1 if score == "rmse" else 1
    warnings = []
    if not sign * value > sign * constant:
        guess = "the commonest class" if classes else "the mean"
        warnings.append(f"It does not beat always guessing {guess}.")
    elif not sign * value > sign * linear and (score == "rmse" or value < 1):
        warnings.append("It does not beat a linear model.")
    if missed := [each["label"] for each in classes if each["recall"] == 0]:
        warnings.append(f"It finds none of the {part} rows of {listed(missed)}.")
        if uneven and not is_weighted:
            warnings[-1] += " Balanced class weights may help."
    if part != "test":
        warnings.append("There are no test rows, and scores on its own rows flatter it.")
    return {
        "part": part,
        "score": score,
        "value": value,
        "constant": constant,
        "linear": linear,
        "text": f"{part.capitalize()} {'; '.join(map(worded, names))}.",
        "warnings": warnings,
    }


def _shown(name: str, value: float) -> str:
    if not np.isfinite(value):
        return "unknown"
    if name == "rmse":
        return f"{value:,.0f}" if 1000 <= value < 1e12 else f"{value:.3g}"
    return f"{value:.3f}" if name == "auc" else f"{value:.1%}"
