"""From a request to a checked `Plan`. These functions run in the server or in a worker."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import orjson
from pydantic_core import from_json

from descentlab.data.library import Library
from descentlab.data.tables.store import no_such_table
from descentlab.experiments.kinds import study_class
from descentlab.experiments.setup import Setup, resolve
from descentlab.jobs.job import Plan
from descentlab.spec.data import TableData
from descentlab.spec.job import JobSpec, parse_job
from descentlab.spec.model import WeightEdit
from descentlab.spec.refusal import Refusal
from descentlab.spec.train import Experiment, TrainSpec

# Settings of the job rather than of its training.
LABELS = ("name", "pace", "scratch", "start_paused")

_BULKY = {"data": {"x": True, "y": True}, "initial_weights": True, "changes": True}
_SURFACE_POINTS = 10_000
# Multiplications in scoring an epoch and drawing its surface: about 10 ms of them.
_MOST_LIVE_WORK = 2e8
_MOST_LIVE_ROWS = 20_000


@dataclass(frozen=True)
class Edit:
    """A change to a run at an epoch, made to the run itself or to a fork of it."""

    epoch: int
    settings: Mapping[str, Any]
    weights: Sequence[WeightEdit] = ()
    fork: bool = False

    def applied_to(self, spec: TrainSpec) -> TrainSpec:
        labels = {name: value for name, value in self.settings.items() if name in LABELS}
        settings = {path: value for path, value in self.settings.items() if path not in LABELS}
        if self.fork:
            spec = spec.forked(self.epoch, settings).changed(self.epoch, {}, self.weights)
        else:
            spec = spec.changed(self.epoch, settings, self.weights)
        if spec.training.epochs < self.epoch:
            raise Refusal(
                f"The run has reached epoch {self.epoch}. Give at least that many.",
                "training.epochs",
            )
        return spec.with_settings(labels)


@dataclass(frozen=True)
class Proposal:
    spec_json: bytes = field(repr=False)
    edit: Edit | None = None

    def spec(self) -> JobSpec:
        try:
            spec = parse_job(from_json(self.spec_json))
        except Refusal:
            raise
        except ValueError as error:
            raise Refusal(f"The body is not valid JSON: {error}.") from None
        if self.edit is None:
            return spec
        assert isinstance(spec, TrainSpec)
        return self.edit.applied_to(spec)


def check(
    library: Library, proposal: Proposal | JobSpec, datasets: Collection[str] | None
) -> tuple[Plan, bool]:
    """The plan, and whether it starts paused. Only `datasets` may be used, unless that is None."""
    spec = proposal.spec() if isinstance(proposal, Proposal) else proposal
    dataset = spec.data.dataset if isinstance(spec.data, TableData) else None
    if dataset is not None and datasets is not None and dataset not in datasets:
        raise no_such_table(dataset)
    if isinstance(spec, TrainSpec):
        setup = resolve(spec, library)
        spec, length, large = setup.spec, setup.spec.training.epochs, _is_large(setup)
    else:
        resolved = study_class(spec.kind)(spec, library).resolved().spec
        spec, length, large = resolved, resolved.cell_count, True
    plan = Plan(
        kind=spec.kind,
        spec_json=spec.model_dump_json().encode(),
        outline_json=spec.model_dump_json(exclude=_BULKY).encode(),  # type: ignore[arg-type]
        length=length,
        large=large,
        dataset=dataset,
        name=spec.name,
        pace=spec.pace,
        scratch=spec.scratch,
    )
    return plan, spec.start_paused


def relabelled(plan: Plan, labels: Mapping[str, Any]) -> dict[str, Any]:
    """The plan's fields that change with a new name, pace or scratch flag."""
    checked = Experiment.parse(labels).model_dump(include=set(labels))
    specs = {"spec_json": plan.spec_json, "outline_json": plan.outline_json}
    return checked | {key: orjson.dumps(orjson.loads(old) | checked) for key, old in specs.items()}


def _is_large(setup: Setup) -> bool:
    rows = sum(setup.data.sizes.values())
    parameters = setup.spec.model.parameter_count(setup.inputs, setup.outputs)
    return (
        parameters * (rows + _SURFACE_POINTS) > _MOST_LIVE_WORK
        or len(setup.data.samples.x) > _MOST_LIVE_ROWS
        or setup.spec.training.relative_rate  # solves a kernel before it starts
        or setup.spec.training.dtype != "float32"  # compiles on first use
    )
