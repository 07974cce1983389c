"""The results of sweeps and kernel comparisons."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, Literal, Self, cast

import numpy as np

from descentlab.data.samples import Array, listed
from descentlab.experiments.fitted import predictions_of
from descentlab.experiments.measures import error_of
from descentlab.experiments.ntk.study import NtkStudy
from descentlab.experiments.ntk.summary import NtkCell, Theory
from descentlab.experiments.sweep.study import SweepStudy
from descentlab.experiments.sweep.summary import Curve, OverallVerdict, Ranked, SweepCell, curves
from descentlab.exports.files import cell_rows
from descentlab.sdk.execution import Cores
from descentlab.sdk.progress import Bar
from descentlab.sdk.results import Entry, Result, TrainResult
from descentlab.sdk.settings import plain
from descentlab.sdk.sources import new_rows
from descentlab.spec.refusal import Refusal
from descentlab.wire import Json


class StudyResult(Result):
    """Cells keep no weights: a cell's model is made anew, bit for bit."""

    diverged = Entry[int]("How many cells diverged. The statistics leave them out.")
    notes = Entry[list[str]]("What to know before trusting the figures.")

    def resume(
        self, *, workers: int | None = None, scheduler: str | None = None, progress: bool = True
    ) -> Self:
        """The whole result of a study that was cut short. Only its missing cells are run."""
        self._require_network()
        bar, cores = Bar(self._job.title, progress), Cores(workers, scheduler)
        return self.carried_out(self._job, bar, cores, self._saved)

    def _rows(self) -> list[Json]:
        return cell_rows(self._saved)

    def _tally(self) -> str:
        diverged = f", of which {self.diverged:,} diverged" if self.diverged else ""
        return f"{len(self['cells']):,} of {self._job.study.spec.cell_count:,} cells{diverged}"


class SweepResult(StudyResult):
    """A model for each combination of settings, and the statistics of their errors."""

    cells = Entry[list[SweepCell]]("A record for each fitted model: its `at`, `metrics` and more.")
    along = Entry[str]("The axis that the curves follow, or `epochs`.")
    measure = Entry[str | None]("What the curves show: `error_rate` or `mse`.")
    curve_count = Entry[int]("How many curves the other axes make.")
    summaries = Entry[list[Curve]]("Each curve's bands over the trials, threshold and verdict.")
    verdict = Entry[OverallVerdict]("Whether the test error has a peak: its `outcome` and `text`.")
    ranking = Entry[list[Ranked]]("Only in a search: the settings, best on validation rows first.")

    _latest: tuple[int, TrainResult] | None = None

    @property
    def _study(self) -> SweepStudy:
        return cast(SweepStudy, self._job.study)

    def model(
        self,
        at: Mapping[str, Any] | None = None,
        *,
        trial: int | None = None,
        progress: bool = True,
        **values: Any,
    ) -> TrainResult:
        """One cell as a training run: `model(width=64)`, `model({"training.l2": 1}, trial=2)`.

        An axis that is left out has the winner's value in a search, and otherwise its last.
        """
        index = self._index(plain({**(at or {}), **values}), trial)
        if self._latest is None or self._latest[0] != index:
            self._require_network()
            job = replace(self._job, spec=self._study.train_spec(index))
            bar = Bar(job.title, progress)
            self._latest = index, TrainResult.carried_out(job, bar, Cores(workers=1))
        return self._latest[1]

    def predict(self, rows: Any, at: Mapping[str, Any] | None = None, **choice: Any) -> Array:
        """The predictions of the cell that `model` gives for the same choice."""
        model = self.model(at, **choice)
        if model.status == "diverged":
            raise Refusal("That cell diverged. Choose another, such as predict(rows, trial=1).")
        return model.predict(rows)

    def plot(self, view: Literal["error", "heatmap"] = "error", *, along: str | None = None) -> Any:
        """A Plotly figure of the error along an axis or `"epochs"`, or over an axis and epochs."""
        from descentlab.sdk import plots

        if view == "heatmap":
            return plots.heatmap_figure(self._curves("epochs"))
        if view != "error":
            raise Refusal("Choose 'error' or 'heatmap'.", "view")
        return plots.error_figure(self._curves(along) if along else self._saved.result)

    def _curves(self, along: str) -> Json:
        return dict(curves(self._study.spec.with_settings({"along": along}), self._saved.cells()))

    def _index(self, wanted: Json, trial: int | None) -> int:
        spec, ranking = self._study.spec, self._saved.result.get("ranking")
        if ranking and not wanted and trial is None:
            return int(ranking[0]["cell"])
        if unknown := sorted(wanted.keys() - spec.axes.keys()):
            raise Refusal(
                f"The sweep has no axis {listed(unknown)}. It has {listed([*spec.axes])}."
            )
        at = (ranking[0]["at"] if ranking else spec.point(spec.point_count - 1)) | wanted
        index = _place(trial or 0, range(spec.repeats), "trial")
        for path, values in spec.axes.items():
            index = index * len(values) + _place(at[path], values, path)
        return index

    def _describe(self) -> list[str]:
        lines = [self._tally()]
        if not self._study.spec.search:
            return [*lines, self.verdict["text"]]
        for best in self.ranking[:1]:
            at = ", ".join(f"{path} = {value}" for path, value in best["at"].items())
            errors = (
                f"{part} error {error:.3g}"
                for part in ("validation", "test")
                if (error := error_of(best["metrics"], part)) is not None
            )
            lines.append(f"Best on the validation rows: {at}; {', '.join(errors) or 'diverged'}")
        return lines


class NtkResult(StudyResult):
    """Networks of several widths, each beside its linearisation and the infinite-width limit."""

    cells = Entry[list[NtkCell]]("A record for each network: its `width`, `gap` and more.")
    widths = Entry[list[int]]("In rising order. The other lists follow them.")
    means = Entry[dict[str, list[float | None]]]("Of `gap`, `kernel_drift` and `weight_drift`.")
    slopes = Entry[dict[str, float | None]]("Of each mean against the width, on log-log axes.")
    fitted = Entry[dict[str, list[float] | None]]("The lines that have those slopes.")
    scores = Entry[dict[str, dict[str, list[float | None]]]]("Mean scores of each predictor.")
    predictors = Entry[dict[str, str]]("What each predictor is.")
    theory = Entry[Theory]("Whether the theory of lazy training has `covered` this set-up.")

    _latest: tuple[tuple[str, int, int], Callable[[Array], Array]] | None = None

    def predict(
        self, rows: Any, predictor: str = "network", *, width: int | None = None, trial: int = 0
    ) -> Array:
        """From the trained `network`, or from `linearized`, `min_norm`, `uncorrected` or
        `infinite`. By default at the largest width."""
        self._require_network()
        study = cast(NtkStudy, self._job.study)
        trial, widths = _place(trial, range(study.spec.trials), "trial"), study.spec.widths
        width = max(widths) if width is None else widths[_place(width, widths, "width")]
        encoding = study.setup(study.spec.train_spec(width)).data.encoding
        inputs = encoding.inputs(encoding.numbers(new_rows(rows, encoding, self._job.reading)))
        with study.backend.on_one_thread():
            if self._latest is None or self._latest[0] != (predictor, width, trial):
                self._latest = (predictor, width, trial), study.predictor(predictor, width, trial)
            return np.asarray(predictions_of(self._latest[1](inputs), encoding))

    def plot(self) -> Any:
        """A Plotly figure of the gap and the drifts, and of each predictor's error, by width."""
        from descentlab.sdk.plots import comparison_figure

        return comparison_figure(self._saved.result)

    def _describe(self) -> list[str]:
        slopes = [f"{name} {slope:.2f}" for name, slope in self.slopes.items() if slope]
        fitted = [f"Log-log slopes against width: {', '.join(slopes)}"] if slopes else []
        return [self._tally(), *fitted, self.theory["text"]]


def _place(value: Any, values: list[Any] | range, name: str) -> int:
    if value not in values:
        raise Refusal(f"{value!r} was not tried. Choose from {listed(values)}.", name)
    return values.index(value)
