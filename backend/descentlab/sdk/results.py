"""The results that Python callers get."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, Literal, Never, Self, TypeVar, assert_never, cast

import numpy as np

from descentlab.data.library import default_data_dir
from descentlab.data.prepare import prepare
from descentlab.data.samples import Array, Label, listed
from descentlab.engine.network import nested
from descentlab.experiments.assessment import ClassScores, Headline, Roc
from descentlab.experiments.baselines import Baselines
from descentlab.experiments.continuation import origin_of
from descentlab.experiments.fitted import FittedModel, Predictions, predictions_of
from descentlab.experiments.kinds import Export
from descentlab.experiments.measures import Scores, error_of
from descentlab.experiments.ntk.study import NtkStudy
from descentlab.experiments.ntk.summary import NtkCell, Theory
from descentlab.experiments.reports import DataFacts
from descentlab.experiments.run import Divergence
from descentlab.experiments.sweep.study import SweepStudy
from descentlab.experiments.sweep.summary import Curve, OverallVerdict, Ranked, SweepCell, curves
from descentlab.exports.files import cell_rows, exported, history_rows
from descentlab.exports.saved import Saved
from descentlab.sdk.execution import Cores, LocalJob, execute
from descentlab.sdk.files import AnyPath, export_for, rescue, write_file
from descentlab.sdk.progress import Bar, Interrupted, score_note
from descentlab.sdk.settings import plain
from descentlab.sdk.sources import new_rows
from descentlab.spec.data import Task
from descentlab.spec.job import JobSpec, Kind
from descentlab.spec.refusal import Refusal
from descentlab.spec.train import TrainSpec
from descentlab.wire import Json, as_sent

T = TypeVar("T")


class Absent(Refusal, AttributeError):
    """A refusal that `hasattr` understands."""


class Entry(Generic[T]):
    """A field of the server's result, as an attribute with a type and a description."""

    def __init__(self, description: str) -> None:
        self.__doc__ = description

    def __set_name__(self, _: type, name: str) -> None:
        self._name = name

    def __get__(self, result: "Result | None", _: type) -> T:
        if result is not None and self._name not in result:
            raise AttributeError(f"This result has no {self._name}.")
        return cast(T, self if result is None else result[self._name])

    def __set__(self, result: "Result", value: Never) -> None:
        raise AttributeError(f"A result's {self._name} cannot be changed.")


class Result(ABC):
    """Each field of the server's result is an attribute, and an item: `result["status"]`."""

    kind = Entry[Kind]("`train`, `sweep` or `ntk`.")
    version = Entry[str]("The version of Descent Lab that computed it.")
    seed = Entry[int]("The job's seed.")
    status = Entry[str]("`done`, `diverged`, or `cancelled` if it was cut short.")
    data = Entry[DataFacts]("The data's `source` and `hash`, and `notes` on how it was read.")

    def __init__(self, saved: Saved, job: LocalJob) -> None:
        self._saved = saved
        self._job = job

    @classmethod
    def carried_out(
        cls,
        job: LocalJob,
        bar: Bar,
        cores: Cores,
        earlier: Saved | None = None,
        data_dir: Path | None = None,
    ) -> Self:
        """For `descentlab.run` and the command."""
        saved, interrupted = execute(job, bar, cores, earlier)
        result = cls(saved, replace(job, spec=saved.spec))
        if interrupted:
            folder = (data_dir or default_data_dir()) / "interrupted"
            raise Interrupted(result, rescue(saved, folder))
        return result

    def __getitem__(self, name: str) -> Any:
        return self._saved.result[name]

    def __contains__(self, name: str) -> bool:
        return name in self._saved.result

    def __repr__(self) -> str:
        lines = [*self._describe(), *self.data["notes"], *self._saved.result.get("notes", ())]
        return "\n  ".join([f"{self._job.title}: {self.status}", *lines])

    @property
    def spec(self) -> Json:
        """The spec with every default filled in. `descentlab.run` takes it."""
        return self._saved.settings

    def to_dict(self) -> Json:
        """A copy of the result in the shape that the server gives."""
        return as_sent(self._saved.result)

    def to_frame(self) -> Any:
        """A pandas data frame with a row for each epoch of a run, or each cell of a study."""
        import pandas

        return pandas.DataFrame(self._rows())

    def save(self, path: AnyPath, what: Export | None = None) -> Path:
        """Write the whole result as safetensors, for `descentlab.load`; or else, by the ending:

        `.json` the result with its spec and a run's model, which also loads back; `.csv` a run's
        history or a study's cells; `.py` a stand-alone NumPy script; `.html` the figure.
        `what` chooses another export, such as "spec.json" or "curves.csv".
        """
        path = Path(path).expanduser()
        if what is None and path.suffix.lower() == ".html":
            write_file(path, self.plot().to_html().encode())
        else:
            write_file(path, self.export(what or export_for(path, self.kind)))
        return path

    def export(self, what: Export) -> bytes:
        """The content of one of the files that the server exports."""
        return exported(self._saved, what)

    @abstractmethod
    def plot(self) -> Any:
        """A Plotly figure."""

    @abstractmethod
    def _describe(self) -> list[str]: ...

    @abstractmethod
    def _rows(self) -> list[Json]: ...

    def _require_network(self) -> None:
        if self._saved.is_custom and not self._job.is_custom:
            raise Absent(
                "A saved result holds no code. Give the custom network again: "
                "descentlab.load(path, network=...)."
            )


class TrainResult(Result):
    """A trained network. The kept model is the best under early stopping, and else the last."""

    metrics = Entry[Scores]("The kept model's scores, such as `test_accuracy` or `test_mse`.")
    history = Entry[dict[str, Array]]("Each score's array by epoch, from 0.")
    epoch = Entry[int]("How many epochs were trained.")
    kept_epoch = Entry[int]("The epoch of the kept model.")
    stopped_early = Entry[bool]("Whether early stopping ended the run.")
    sizes = Entry[dict[str, int]]("The rows for `train`, `validation` and `test`.")
    seconds = Entry[dict[str, float]]("The time spent in `training` steps.")
    parameters = Entry[int]("How many parameters the network has.")
    learning_rate = Entry[float]("The absolute rate at the end.")
    task = Entry[Task]("`classification` or `regression`.")
    classes = Entry[list[Label] | None]("The labels, in the order of `probabilities`.")
    divergence = Entry[Divergence | None]("If the cost blew up: its `epoch`, and `advice`.")
    headline = Entry[Headline]("The score that says most beside the baselines', and `warnings`.")
    baselines = Entry[Baselines]("The `metrics` of a `constant` and a `linear` model, split alike.")
    per_class = Entry[list[ClassScores] | None]("Each class's `precision` and `recall`.")
    roc = Entry[Roc | None]("For two classes: the points of the ROC curve.")

    @property
    def weights(self) -> Json:
        """A copy, in the shape of `initial_weights`; for a custom network, of its state dict."""
        named = {name: array.copy() for name, array in self._saved.weights.items()}
        if self._saved.is_custom:
            return named
        spec, encoding = cast(TrainSpec, self._saved.spec), self._model.encoding
        return nested(named) | {"origin": origin_of(spec, encoding, self.data["hash"])}

    @property
    def module(self) -> Any:
        """A custom network's trained `torch.nn.Module`. It takes inputs scaled as in training."""
        if not self._saved.is_custom:
            raise Absent("This run had no custom network. Its parameters are in `weights`.")
        network: Any = self._model.network
        return network.module

    def predict(self, rows: Any) -> Array:
        """Labels, or numbers in the target's own units, for rows in the form of the training data.

        A data frame, dict or file is matched by column name, and may have gaps and further columns.
        """
        return np.asarray(self._answer(rows)["predictions"])

    def probabilities(self, rows: Any) -> Array:
        """The output for each of `classes`: rows × classes."""
        if self.classes is None:
            raise Refusal("A regression has no classes. Use `predict`.")
        return np.asarray(self._answer(rows)["probabilities"])

    def plot(self, view: Literal["history", "fit", "roc"] = "history") -> Any:
        """A Plotly figure of the scores by epoch, the model's fit to the data, or its ROC curve."""
        from descentlab.sdk import plots

        if view == "history":
            return plots.history_figure(self._saved.result)
        if view == "roc":
            return plots.roc_figure(self._saved.result)
        if view != "fit":
            raise Refusal("Choose 'history', 'fit' or 'roc'.", "view")
        spec, model = self._saved.spec, self._model
        return plots.fit_figure(
            model, prepare(spec.data, spec.seed, self._job.library, model.encoding)
        )

    def _answer(self, rows: Any) -> Predictions:
        return self._model.predict(new_rows(rows, self._model.encoding, self._job.reading))

    @cached_property
    def _model(self) -> FittedModel:
        self._require_network()
        return self._saved.model(self._job.backend)

    def _describe(self) -> list[str]:
        rows = ", ".join(f"{count:,} {part}" for part, count in self.sizes.items() if count)
        kept = f", keeping epoch {self.kept_epoch:,}" * (self.kept_epoch != self.epoch)
        scores = (
            score_note({name: value for name, value in self.metrics.items() if part in name})
            for part in self.sizes
        )
        judged = [", ".join(filter(None, scores))]  # of a run that was cut short
        if "headline" in self:
            judged = [self.headline["text"], *self.headline["warnings"]]
        return [
            f"{self.task}; rows: {rows}",
            f"{self.parameters:,} parameters, {self.epoch:,} epochs{kept}",
            *judged,
            *([self.divergence["advice"]] if self.divergence else []),
        ]

    def _rows(self) -> list[Json]:
        return list(history_rows(self._saved))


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


AnyResult = TrainResult | SweepResult | NtkResult


def result_class(spec: JobSpec) -> type[AnyResult]:
    match spec.kind:
        case "train":
            return TrainResult
        case "sweep":
            return SweepResult
        case "ntk":
            return NtkResult
        case unknown:
            assert_never(unknown)
