"""The spec of a sweep."""

from collections.abc import Mapping
from itertools import permutations
from math import prod
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from descentlab.spec.base import MAX_UNITS
from descentlab.spec.data import MAX_FOLDS
from descentlab.spec.ntk import KernelPredictor
from descentlab.spec.refusal import Refusal
from descentlab.spec.train import TrainSpec, Trials, with_width

MAX_AXES = 8
MAX_CELLS = 20_000
MAX_RIDGE = 1e12
SECTIONS = ("data", "model", "training")


class SweepSpec(Trials):
    """Fit a model for each combination of settings, several times over."""

    kind: Literal["sweep"] = "sweep"
    axes: dict[str, Annotated[list[Any], Field(min_length=1, max_length=MAX_CELLS)]] = Field(
        {"width": [1, 2, 4, 8, 16, 32]}, max_length=MAX_AXES
    )
    """The values to try for `width`, `ridge` or any setting's dotted path."""
    along: str | None = Field(None, title="Curves along")
    """The axis, or `epochs`, that curves follow. Other axes give a curve each."""
    search: bool = False
    """Hold out validation rows, and rank the settings by their error there."""
    folds: int | None = Field(None, ge=2, le=MAX_FOLDS)
    """Search by cross-validation: each trial validates on each of this many parts in turn."""
    method: Literal["descent", "random_features"] = "descent"
    """Train every layer, or freeze the hidden ones and solve the last exactly."""
    ridge: float = Field(0.0, ge=0, le=MAX_RIDGE)
    """The L2 penalty λ of the exact fits: random features and kernel predictors."""
    kernel_predictors: list[KernelPredictor] = Field([], max_length=4)
    """Also score these predictors, made from each network's starting kernel."""

    @property
    def point_count(self) -> int:
        return prod(len(values) for values in self.axes.values())

    @property
    def repeats(self) -> int:
        """The cells of each point. Each is numbered as a `trial`, and folds change fastest."""
        return self.trials * (self.folds or 1)

    @property
    def cell_count(self) -> int:
        return self.point_count * self.repeats

    def point(self, number: int) -> dict[str, Any]:
        """The axis values of one combination. The last axis changes fastest."""
        at, stride = {}, self.point_count
        for path, values in self.axes.items():
            stride //= len(values)
            at[path] = values[number // stride % len(values)]
        return at

    def place(self, index: int) -> tuple[int, int]:
        """A cell's trial and point number. More trials add cells without renumbering any."""
        return divmod(index, self.point_count)

    def ridge_at(self, at: Mapping[str, Any]) -> float:
        return float(at.get("ridge", self.ridge))

    def train_spec(self, at: Mapping[str, Any], trial: int = 0) -> TrainSpec:
        """The single run that has these axis values."""
        settings = {path: at[path] for path in at if path not in ("width", "ridge")}
        if (self.search or self.folds) and self.data.seed is None:
            # With a new split a trial, one trial's test rows would vote as another's validation.
            settings = {"data.seed": self.seed, **settings}
        if self.folds:
            settings |= {"data.folds": self.folds, "data.fold": trial % self.folds}
        spec = self.trial_run(trial).with_settings(settings)
        return with_width(spec, at["width"], "width") if "width" in at else spec

    @model_validator(mode="before")
    @classmethod
    def _folds_make_one_trial_of_a_search(cls, settings: Any) -> Any:
        if isinstance(settings, dict) and settings.get("folds"):
            return {"search": True, "trials": 1} | settings
        return settings

    @field_validator("axes")
    @classmethod
    def _whole_widths_are_counts(cls, axes: dict[str, list[Any]]) -> dict[str, list[Any]]:
        """NumPy rounds to floats, and `widths` and `model.hidden` take 8.0 for 8 too."""
        if "width" not in axes:
            return axes
        widths = [int(v) if type(v) is float and v.is_integer() else v for v in axes["width"]]
        return axes | {"width": widths}

    @model_validator(mode="after")
    def _axes_are_valid(self) -> Self:
        if self.cell_count > MAX_CELLS:
            raise Refusal(
                f"That is {self.cell_count:,} cells, and the limit is {MAX_CELLS:,}. "
                "Use fewer values or fewer trials.",
                "axes",
            )
        for path, values in self.axes.items():
            self._check_path(path)
            _check_values(path, values)
        for outer, inner in permutations(self.axes, 2):
            if inner.startswith(f"{outer}."):
                raise Refusal(f"{inner} is a part of {outer}. Sweep only one of them.", "axes")
        if self.along not in (None, "epochs", *self.axes):
            raise Refusal("Name one of the axes, or `epochs`.", "along")
        return self

    def _check_path(self, path: str) -> None:
        field = f"axes.{path}"
        section, _, setting = path.partition(".")
        if path not in ("width", "ridge") and (section not in SECTIONS or not setting):
            raise Refusal(
                "An axis is `width`, `ridge`, or a setting under data, model or training, such as "
                "`training.learning_rate`. To vary the seed, add trials.",
                field,
            )
        if path == "data.dataset":
            raise Refusal("A sweep reads one table. Start a sweep for each.", field)
        if path == "ridge" and self.method == "descent" and not self.kernel_predictors:
            raise Refusal(
                "Ridge is for random features and kernel predictors. To regularise a trained "
                "network, sweep `training.l2`.",
                field,
            )
        if section == "training" and self.method == "random_features":
            raise Refusal(
                "Random features are solved exactly, so training settings change nothing. "
                "Sweep `width`, `ridge` or a data setting.",
                field,
            )

    @model_validator(mode="after")
    def _method_suits_the_rest(self) -> Self:
        if self.method == "descent":
            if self.ridge and not self.kernel_predictors:
                raise Refusal("To regularise a trained network, set `training.l2`.", "ridge")
            return self
        if self.along == "epochs":
            raise Refusal("Random features are solved exactly, so they have no epochs.", "along")
        if not self.axes:
            raise Refusal("Random features need an axis, such as `width`.", "axes")
        for name in ("l1", "l2", "dropout", "patience", "class_weight"):
            if getattr(self.training, name):
                raise Refusal(
                    "Random features are solved exactly, not trained. Use `ridge` instead.",
                    f"training.{name}",
                )
        return self


def _check_values(path: str, values: list[Any]) -> None:
    """What needs no data. Each combination is checked in full when the sweep is resolved."""
    field = f"axes.{path}"
    if path == "ridge" and not all(type(v) in (int, float) and 0 <= v <= MAX_RIDGE for v in values):
        raise Refusal(f"Each ridge is a number from 0 to {MAX_RIDGE:g}.", field)
    if path == "width" and not all(type(v) is int and 1 <= v <= MAX_UNITS for v in values):
        raise Refusal(f"Each width is a whole number from 1 to {MAX_UNITS:,}.", field)
    if len({v if isinstance(v, int | float) else repr(v) for v in values}) < len(values):
        raise Refusal("A value is listed twice. To repeat a setting, add trials.", field)
