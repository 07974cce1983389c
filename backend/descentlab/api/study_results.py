"""The results of studies. Cells keep no weights: a cell's model is made anew, bit for bit."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np

from descentlab.api.execution import Cores
from descentlab.api.local_job import LocalJob
from descentlab.api.new_rows import new_rows
from descentlab.api.outcome import carried_out
from descentlab.api.progress import bar_for
from descentlab.api.result import Result
from descentlab.api.settings import plain
from descentlab.api.train_result import TrainResult
from descentlab.data.samples import Array, listed
from descentlab.experiments.ntk.study import NtkStudy
from descentlab.experiments.study import Json
from descentlab.experiments.sweep.study import SweepStudy
from descentlab.experiments.sweep.summary import curves
from descentlab.exports.files import cell_rows, cells_with_curves
from descentlab.exports.saved import Saved
from descentlab.spec.ntk import NtkSpec
from descentlab.spec.refusal import Refusal
from descentlab.spec.sweep import SweepSpec


class StudyResult(Result):
    def resume(
        self, *, workers: int | None = None, scheduler: str | None = None, progress: bool = True
    ) -> Self:
        """The whole result of a study that was cut short. Only its missing cells are run."""
        self._require_network()
        bar, cores = bar_for(self._job.title, progress), Cores(workers, scheduler)
        result: Self = carried_out(self._job, bar, cores, self._saved)
        return result

    def _rows(self) -> list[Json]:
        return cell_rows(self._saved)

    def _tally(self, count: int) -> str:
        diverged = f", of which {self['diverged']:,} diverged" if self["diverged"] else ""
        return f"{len(self['cells']):,} of {count:,} cells{diverged}"


class SweepResult(StudyResult):
    """`cells`, a summary for each curve in `summaries`, a `verdict`, and a search's `ranking`."""

    def __init__(self, saved: Saved, job: LocalJob) -> None:
        super().__init__(saved, job)
        assert isinstance(saved.spec, SweepSpec)
        self._spec = saved.spec
        self._latest: tuple[int, TrainResult] | None = None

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
            study = self._job.study
            assert isinstance(study, SweepStudy)
            job = replace(self._job, spec=study.train_spec(self._spec, index, self._job.library))
            self._latest = index, carried_out(job, bar_for(job.title, progress), Cores(workers=1))
        return self._latest[1]

    def predict(self, rows: Any, at: Mapping[str, Any] | None = None, **choice: Any) -> Array:
        """The predictions of the cell that `model` gives for the same choice."""
        model = self.model(at, **choice)
        if model["status"] == "diverged":
            raise Refusal("That cell diverged. Choose another, such as predict(rows, trial=1).")
        return model.predict(rows)

    def plot(self, view: Literal["error", "heatmap"] = "error", *, along: str | None = None) -> Any:
        """A Plotly figure of the error along an axis or `"epochs"`, or over an axis and epochs."""
        from descentlab.api.plots import sweeps

        if view == "heatmap":
            return sweeps.heatmap_figure(self._curves("epochs"))
        if view != "error":
            raise Refusal("Choose 'error' or 'heatmap'.", "view")
        return sweeps.error_figure(self._curves(along) if along else self._saved.result)

    def _curves(self, along: str) -> Json:
        return curves(self._spec.with_settings({"along": along}), cells_with_curves(self._saved))

    def _index(self, wanted: Json, trial: int | None) -> int:
        spec, ranking = self._spec, self._saved.result.get("ranking")
        if ranking and not wanted and trial is None:
            return int(ranking[0]["cell"])
        if unknown := sorted(wanted.keys() - spec.axes.keys()):
            raise Refusal(
                f"The sweep has no axis {listed(unknown)}. It has {listed([*spec.axes])}."
            )
        at = (ranking[0]["at"] if ranking else spec.point(spec.point_count - 1)) | wanted
        index = _place(trial or 0, range(spec.trials), "trial")
        for path, values in spec.axes.items():
            index = index * len(values) + _place(at[path], values, path)
        return index

    def _describe(self) -> list[str]:
        lines = [self._tally(self._spec.cell_count)]
        if not self._spec.search:
            return [*lines, self["verdict"]["text"]]
        for best in self["ranking"][:1]:
            at = ", ".join(f"{path} = {value}" for path, value in best["at"].items())
            errors = (
                f"{part} error {error:.3g}"
                for part in ("validation", "test")
                if (error := best.get(f"{part}_error")) is not None
            )
            lines.append(f"Best on the validation rows: {at}; {', '.join(errors) or 'diverged'}")
        return lines


class NtkResult(StudyResult):
    """`cells`, their `means` and `scores` by width, the log-log `slopes`, and the `theory`."""

    def __init__(self, saved: Saved, job: LocalJob) -> None:
        super().__init__(saved, job)
        assert isinstance(saved.spec, NtkSpec)
        self._spec = saved.spec
        self._latest: tuple[tuple[int, str], Callable[[Array], Array]] | None = None

    def predict(
        self, rows: Any, predictor: str = "network", *, width: int | None = None, trial: int = 0
    ) -> Array:
        """From the trained `network`, or from `linearized`, `min_norm`, `uncorrected` or
        `infinite`. By default at the largest width."""
        from descentlab.experiments.model import predictions_of

        self._require_network()
        spec, study, library = self._spec, self._job.study, self._job.library
        assert isinstance(study, NtkStudy)
        width = max(spec.widths) if width is None else width
        index = _place(trial, range(spec.trials), "trial") * len(spec.widths)
        index += _place(width, spec.widths, "width")
        encoding = study.setup(spec, library, width).data.encoding
        inputs = encoding.inputs(encoding.numbers(new_rows(rows, encoding, self._job.reading)))
        with self._job.like_a_worker():
            if self._latest is None or self._latest[0] != (index, predictor):
                self._latest = (index, predictor), study.predictor(spec, index, library, predictor)
            outputs = self._latest[1](inputs)
        return np.asarray(predictions_of(outputs, encoding))

    def plot(self) -> Any:
        """A Plotly figure of the gap and the drifts, and of each predictor's error, by width."""
        from descentlab.api.plots.tangent import comparison_figure

        return comparison_figure(self._saved.result)

    def _describe(self) -> list[str]:
        slopes = [f"{name} {slope:.2f}" for name, slope in self["slopes"].items() if slope]
        fitted = [f"Log-log slopes against width: {', '.join(slopes)}"] if slopes else []
        return [self._tally(self._spec.cell_count), *fitted, self["theory"]["text"]]


def _place(value: Any, values: list[Any] | range, name: str) -> int:
    if value not in values:
        raise Refusal(f"{value!r} was not tried. Choose from {listed(values)}.", name)
    return values.index(value)
