"""What every result can do, and the result of one training run."""

from abc import ABC, abstractmethod
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, Literal, Never, Self, TypeVar, cast

import numpy as np

from descentlab.data.library import default_data_dir
from descentlab.data.prepare import prepare
from descentlab.data.samples import Array, Label
from descentlab.engine.network import nested
from descentlab.experiments.assessment import ClassScores, Headline, Roc
from descentlab.experiments.baselines import Baselines
from descentlab.experiments.continuation import origin_of
from descentlab.experiments.fitted import FittedModel, Predictions
from descentlab.experiments.kinds import Export
from descentlab.experiments.measures import Scores
from descentlab.experiments.refit import RefitFacts
from descentlab.experiments.reports import DataFacts
from descentlab.experiments.run import Divergence
from descentlab.exports.files import exported, history_rows
from descentlab.exports.saved import Saved
from descentlab.sdk.execution import Cores, LocalJob, execute
from descentlab.sdk.files import AnyPath, export_for, rescue, write_file
from descentlab.sdk.progress import Bar, Interrupted, score_note
from descentlab.sdk.sources import new_rows
from descentlab.spec.data import Task
from descentlab.spec.job import Kind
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
    refit = Entry[RefitFacts]("After a refit, the `rows` and `epochs` that it trained on.")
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
        if "refit" in self:
            kept += f", then refitted on {self.refit['rows']:,} rows"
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
