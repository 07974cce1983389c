"""Run one cell of a sweep, and give the training run that is that very model."""

from descentlab.data.library import Library
from descentlab.data.prepare import Prepared
from descentlab.experiments.ntk.errors import kernel_errors
from descentlab.experiments.resolve import Setup, resolve_with
from descentlab.experiments.run import Run
from descentlab.experiments.study import Cell, Heartbeat, Json
from descentlab.experiments.sweep.bias_variance import probe
from descentlab.experiments.sweep.data_cache import DataCache
from descentlab.experiments.sweep.fit import Fit, descend
from descentlab.experiments.sweep.random_features import solve
from descentlab.experiments.trainer import MakeTrainer, engine_trainer, starting_network
from descentlab.spec.data import GeneratedData
from descentlab.spec.sweep import SweepSpec


def run_cell(
    spec: SweepSpec,
    index: int,
    library: Library,
    cache: DataCache,
    heartbeat: Heartbeat,
    make_trainer: MakeTrainer | None,
) -> Cell:
    trial, point = spec.place(index)
    at = spec.point(point)
    settings = spec.train_spec(at, trial)
    data = cache.prepared(settings.data, settings.seed, library)
    setup, ridge = resolve_with(settings, data), spec.ridge_at(at)
    record = {"index": index, "at": at, "trial": trial, "seed": settings.seed, **_facts(setup)}
    exact = spec.method == "random_features"
    run = None if exact else Run(setup, make_trainer=make_trainer or engine_trainer)
    if spec.kernel_predictors:
        start = run.trainer.network if run else starting_network(setup)
        record["kernel"] = kernel_errors(setup, start, spec.kernel_predictors, ridge, heartbeat)
    fit = descend(run, heartbeat) if run else solve(setup, ridge, heartbeat)
    record |= _outcome(fit)
    shared = _probe_source(spec, setup, library, cache)
    probes = probe(setup, shared, fit.residuals) if fit.sound and shared else {}
    return Cell(index, record, {**fit.curves, **probes})


def _facts(setup: Setup) -> Json:
    data = setup.data
    facts = {"task": data.encoding.task, "sizes": data.sizes, "data_hash": data.samples.digest}
    if data.encoding.classes is not None:
        return facts
    return {**facts, "target_variance": float(data.train.y.var(axis=0).mean())}


def _outcome(fit: Fit) -> Json:
    if fit.sound:
        return {"status": "done", **fit.record}
    # The last finite scores of a run that blew up would pass for a result.
    blank = {"metrics": dict.fromkeys(fit.record["metrics"]), "weight_norm": None}
    return {"status": "diverged", **fit.record, **blank}


def _probe_source(
    spec: SweepSpec, setup: Setup, library: Library, cache: DataCache
) -> Prepared | None:
    """Data whose test rows other trials predict too."""
    data = setup.spec.data
    if not isinstance(data, GeneratedData) or data.seed is not None:
        return setup.data
    if data.source == "two_scales":
        return None  # each trial has a teacher of its own
    return cache.prepared(data, spec.seed, library)
