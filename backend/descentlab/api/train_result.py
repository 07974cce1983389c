"""The result of one training run."""

from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from descentlab.api.new_rows import new_rows
from descentlab.api.progress import score_note
from descentlab.api.result import Result
from descentlab.data.prepare import prepare
from descentlab.data.samples import Array
from descentlab.experiments.study import Json
from descentlab.exports.files import history_rows
from descentlab.exports.weights import nested
from descentlab.spec.refusal import Refusal

if TYPE_CHECKING:
    from descentlab.experiments.model import Model


class TrainResult(Result):
    """`metrics` are the kept model's scores, and `history` has each score's array by epoch."""

    @property
    def weights(self) -> Json:
        """A copy, in the shape of `initial_weights`; for a custom network, of its state dict."""
        named = {name: array.copy() for name, array in self._saved.weights.items()}
        return named if self._saved.is_custom else nested(named)

    @property
    def module(self) -> Any:
        """A custom network's trained `torch.nn.Module`. It takes inputs scaled as in training."""
        if not self._saved.is_custom:
            raise Refusal("This run had no custom network. Its parameters are in `weights`.")
        network: Any = self._model.network
        return network.module

    def predict(self, rows: Any) -> Array:
        """Labels, or numbers in the target's own units, for rows in the form of the training data.

        A data frame, dict or file is matched by column name, and may have gaps and further columns.
        """
        return np.asarray(self._answer(rows)["predictions"])

    def probabilities(self, rows: Any) -> Array:
        """The output for each of `classes`: rows × classes."""
        if self["classes"] is None:
            raise Refusal("A regression has no classes. Use `predict`.")
        return np.asarray(self._answer(rows)["probabilities"])

    def plot(self, view: Literal["history", "fit"] = "history") -> Any:
        """A Plotly figure of the scores by epoch, or of the model's fit to the data."""
        from descentlab.api.plots import training

        if view == "history":
            return training.history_figure(self._saved.result)
        if view != "fit":
            raise Refusal("Choose 'history' or 'fit'.", "view")
        spec = self._saved.spec
        return training.fit_figure(self._model, prepare(spec.data, spec.seed, self._job.library))

    def _answer(self, rows: Any) -> Json:
        return self._model.predict(new_rows(rows, self._model.encoding, self._job.reading))

    @cached_property
    def _model(self) -> "Model":
        from descentlab.exports.models import dense_model

        self._require_network()
        custom = self._job.custom
        return custom.restored(self._saved) if custom else dense_model(self._saved)

    def _describe(self) -> list[str]:
        rows = ", ".join(f"{count:,} {part}" for part, count in self["sizes"].items() if count)
        kept = f", keeping epoch {self['kept_epoch']:,}" * (self["kept_epoch"] != self["epoch"])
        scores = (
            score_note({name: value for name, value in self["metrics"].items() if part in name})
            for part in self["sizes"]
        )
        return [
            f"{self['task']}; rows: {rows}",
            f"{self['parameters']:,} parameters, {self['epoch']:,} epochs{kept}",
            ", ".join(filter(None, scores)),
            *([self["divergence"]["advice"]] if self["divergence"] else []),
        ]

    def _rows(self) -> list[Json]:
        return list(history_rows(self._saved))
