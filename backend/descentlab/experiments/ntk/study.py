"""A kernel comparison as a study, and what can be worked out from one when someone asks."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import NotRequired, get_args

import numpy as np
from threadpoolctl import threadpool_limits

from descentlab.data.samples import Array
from descentlab.experiments.estimate import cell_seconds
from descentlab.experiments.ntk import cell
from descentlab.experiments.ntk.summary import NtkSummary, summarise
from descentlab.experiments.setup import with_validation_rows
from descentlab.experiments.study import Cell, Heartbeat, Study
from descentlab.experiments.trainers import starting_network
from descentlab.experiments.views.frames import Points, describe_points
from descentlab.spec.ntk import KernelPredictor, NtkSpec, check_kernel_size
from descentlab.spec.refusal import Refusal
from descentlab.tangent.empirical import differentiable, empirical_kernel
from descentlab.tangent.infinite import infinite_kernels, why_no_limit
from descentlab.tangent.predictors import InfiniteLimit, Linearisation, carry_on
from descentlab.wire import Answer, Json, Tensor

NAMES = ("network", *get_args(KernelPredictor))


class Similarity(Answer):
    """K(x, ·) on the grid of the fits: at the starting weights, and in the limit if it has one."""

    empirical: Tensor
    infinite: NotRequired[Tensor]


class NtkStudy(Study[NtkSpec]):
    """A custom backend's networks must be `Differentiable`."""

    def _with_defaults(self) -> NtkSpec:
        spec = self.spec
        if spec.training.cost is None:
            spec = spec.with_settings({"training.cost": "quadratic"})
        if spec.training.patience:
            spec = with_validation_rows(spec)
        widest = self.setup(spec.train_spec(max(spec.widths)))
        check_kernel_size(len(widest.data.train), widest.outputs)
        return spec

    def estimates(self) -> list[float]:
        setups = (self.setup(self.spec.train_spec(width)) for width in self.spec.widths)
        return [cell_seconds(setup, kernel=True) for setup in setups] * self.spec.trials

    def awaited_cells(self) -> list[int]:
        """Each width's first trial, which the page draws, narrowest first."""
        return sorted(range(len(self.spec.widths)), key=self.spec.widths.__getitem__)

    def _run_cell(self, index: int, heartbeat: Heartbeat) -> tuple[Json, Mapping[str, Array]]:
        trial, width = self.spec.place(index)
        setup = self.setup(self.spec.train_spec(width, trial))
        with threadpool_limits(1):
            record, picture = self._comparison.run(setup, trial == 0, heartbeat)
        return {"width": width, "trial": trial, **record}, picture

    def summarise(self, cells: Sequence[Cell]) -> NtkSummary:
        model = self.backend.described(self.spec.model)
        return summarise(self.spec, [each.record for each in cells], model)

    @staticmethod
    def cell_row(record: Json) -> Json:
        """`test_mse: {network: 1}` becomes `test_mse_network: 1`."""
        row: Json = {}
        for name, value in record.items():
            if isinstance(value, dict):
                row |= {f"{name}_{inner}": each for inner, each in value.items()}
            else:
                row[name] = value
        return row

    def predictor(self, name: str, width: int, trial: int = 0) -> Callable[[Array], Array]:
        """A cell's `network` or a converged predictor, made anew: from inputs to rows × outputs."""
        if name not in NAMES:
            raise Refusal(f"Choose one of {', '.join(NAMES)}.", "predictor")
        setup = self.setup(self.spec.train_spec(width, trial))
        fit: InfiniteLimit | Linearisation
        with threadpool_limits(1):
            if name == "infinite":
                if reason := why_no_limit(self.backend.described(setup.spec.model)):
                    raise Refusal(reason, "predictor")
                fit = cell.infinite_limit(setup, carry_on)
            else:
                run, fit = cell.begin(setup, self.backend, carry_on)
            if name == "network":
                cell.train(run, [], carry_on)
                if run.status == "diverged":
                    raise Refusal(
                        "This network diverged. Choose another, or lower the rate.", "predictor"
                    )
                return differentiable(run.model.network).logits
        return lambda x: fit.predict(x, self.spec.ridge).converged[name]

    def points(self) -> Points:
        return describe_points(self.setup(self.spec.train_spec(self.spec.widths[0])).data)

    def similarity(self, width: int, point: list[float]) -> Similarity:
        model, setup = self.spec.model, self.setup(self.spec.train_spec(width))
        probe = cell.Probe.of(setup)
        if probe.labels is not None:
            raise Refusal("K(x, ·) can be drawn only for data with one or two inputs.", "data")
        if len(point) != len(probe.shape):
            raise Refusal(f"Give one x for each of the data's {len(probe.shape)} inputs.", "x")
        x = setup.data.encoding.inputs(np.array([point]))
        with threadpool_limits(1):
            start = cell.over_outputs(empirical_kernel(starting_network(setup), x, probe.x), 1)
            found = Similarity(empirical=start.reshape(probe.shape))
            if not why_no_limit(model):
                found["infinite"] = infinite_kernels(model, x, probe.x).ntk.reshape(probe.shape)
        return found

    @cached_property
    def _comparison(self) -> cell.Comparison:
        return cell.Comparison(self.spec, self.backend)
