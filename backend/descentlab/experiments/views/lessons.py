"""The lessons' pictures: a line's cost surface, the output layer, and dropout's ensemble."""

import math
from collections.abc import Iterator
from typing import Literal

import numpy as np

from descentlab.data.samples import Array
from descentlab.engine.architecture import Architecture
from descentlab.engine.descent import Descent
from descentlab.engine.network import Network
from descentlab.experiments.fitted import outputs_of
from descentlab.experiments.run import Run
from descentlab.experiments.setup import Setup
from descentlab.experiments.trainers import starting_network
from descentlab.experiments.views.frames import Grid, held_out, sample
from descentlab.spec.model import Model
from descentlab.spec.refusal import Refusal
from descentlab.wire import Answer, EpochAnswer, Matrix, Real, RunAnswer, Vector

SIDE = 33
MOST_LINE_ROWS = 2_000
MOST_STEPS = 2_000
REACH, HILL_POINTS = 10.0, 81
MOST_MARKS = 60
MEMBERS, SHOWN = 200, 12
CURVE_POINTS = 100
MOST_SCORED_ROWS = 500
MOST_PARAMETERS = 20_000


class CostSurface(RunAnswer):
    """On a square round the start and the minimum."""

    weight: Vector
    bias: Vector
    cost: Matrix
    """`cost[i][j]` is at `bias[i]` and `weight[j]`."""
    minimum: dict[Literal["weight", "bias", "cost"], Real]


def cost_surface(run: Run) -> CostSurface:
    setup = _line_fit(run)
    network, rows = starting_network(setup), setup.data.train
    line = network.layers[0]
    design = np.column_stack([line.weight_scale * rows.x, np.full(len(rows), line.bias_scale)])
    start, best = network.flat(), np.linalg.lstsq(design, rows.y[:, 0])[0]
    reach = 0.8 * float(np.abs(best - start).max()) or 1.0
    weights, biases = (np.linspace(mid - reach, mid + reach, SIDE) for mid in (start + best) / 2)

    def cost(weight: float, bias: float) -> float:
        line.weight[:], line.bias[:] = weight, bias
        return network.cost(rows.x, rows.y, setup.objective)[0]

    with np.errstate(over="ignore"):
        return {
            "weight": weights,
            "bias": biases,
            "cost": np.array([[cost(weight, bias) for weight in weights] for bias in biases]),
            "minimum": {"weight": float(best[0]), "bias": float(best[1]), "cost": cost(*best)},
        }


class DescentPath(EpochAnswer):
    weight: Vector
    bias: Vector
    whole: bool
    """False if the steps end before `epoch`, because there are too many."""


def descent_path(run: Run) -> DescentPath:
    """Every step up to this epoch, by training afresh."""
    setup = _line_fit(run)
    if setup.spec.changes:
        raise Refusal("Steps are listed for runs whose settings never changed.", "changes")
    twin = Run(setup).trainer
    assert isinstance(twin, Descent)
    twin.rows_per_call = 1  # the kernel then returns after each block of rows
    steps = [twin.network.flat()]
    for _ in range(MOST_STEPS):
        if twin.epoch >= run.epoch:
            break
        twin.descend(run.epoch, deadline=-math.inf)
        # A large batch takes several blocks, and only its last moves the weights.
        if not np.array_equal(now := twin.network.flat(), steps[-1]):
            steps.append(now)
    weight, bias = np.array(steps, np.float64).T.copy()
    return {"epoch": run.epoch, "weight": weight, "bias": bias, "whole": twin.epoch >= run.epoch}


def _line_fit(run: Run) -> Setup:
    setup = run.setup
    is_line = run.model.network.parameter_count == 2 and setup.data.encoding.classes is None
    if not is_line or len(setup.data.train) > MOST_LINE_ROWS:
        raise Refusal(
            "A cost surface needs just two parameters: a regression on one input, with no hidden "
            f"layer and at most {MOST_LINE_ROWS:,} training rows.",
            "model.hidden",
        )
    return setup


class OutputsAt(EpochAnswer):
    z: list[Real]
    a: list[Real]


def outputs_at(run: Run, x1: float, x2: float) -> OutputsAt:
    """The output layer's z and a at a place on the plane, given in the user's units."""
    model, grid = run.model, Grid.of(run.setup.data)
    if grid is None or grid.dimensions != 2:
        raise Refusal("A place on the plane needs data with two inputs. Use `predict`.", "data")
    with np.errstate(all="ignore"):
        z = model.network.logits(model.encoding.inputs(np.array([[x1, x2]]))).astype(np.float64)
        a = outputs_of(z, model.objective)
    return {"epoch": run.epoch, "z": z[0].tolist(), "a": a[0].tolist()}


class MarginCosts(Answer):
    margin: list[Real]
    """z, signed so that the right class is positive."""
    cost: list[Real]
    slope: list[Real]


class CostHill(EpochAnswer):
    curve: MarginCosts
    """Across a fixed range."""
    rows: MarginCosts
    """Where some training rows now stand."""


def cost_hill(run: Run) -> CostHill:
    setup, network = run.setup, run.model.network
    if setup.data.encoding.classes is None or setup.outputs != 1:
        raise Refusal("A margin needs two classes on one sigmoid output.", "training.cost")
    rows = sample(setup.data.train, network, MOST_MARKS)
    margins = network.logits(rows.x)[:, 0] * np.where(rows.y == 1, 1, -1)
    # A neuron that hands its input straight to the engine's own cost.
    neuron = Network(Architecture.of(Model(hidden=[]), 1, 1, network.architecture.dtype))
    neuron.layers[0].weight[:] = 1

    def along(places: list[float]) -> MarginCosts:
        scored = [neuron.cost(np.array([[z]]), np.array([1]), setup.objective) for z in places]
        return {
            "margin": places,
            "cost": [cost for cost, _ in scored],
            "slope": [float(delta[0, 0]) for _, delta in scored],
        }

    curve = along(np.linspace(-REACH, REACH, HILL_POINTS).tolist())
    return {"epoch": run.epoch, "curve": curve, "rows": along(margins.tolist())}


class Ensemble(EpochAnswer):
    """Curves across the window, in the user's units."""

    count: int
    """How many thinned networks are averaged. `members` has the first few."""
    part: str
    mse: dict[str, Real]
    """Of `members`, `average` and `whole`, on the rows of `part`."""
    members: Matrix
    average: Vector
    whole: Vector


def ensemble(run: Run) -> Ensemble:
    model, data = run.model, run.setup.data
    network, grid = model.network, Grid.of(data)
    one_curve = grid and grid.dimensions == run.setup.outputs == 1 and not data.encoding.classes
    if not grid or not one_curve or network.parameter_count > MOST_PARAMETERS:
        raise Refusal(
            "Thinned networks are drawn for a regression on one input, with at most "
            f"{MOST_PARAMETERS:,} parameters.",
            "data",
        )
    part, rows = held_out(data)
    inputs = np.vstack([grid.inputs(CURVE_POINTS), rows.x[:MOST_SCORED_ROWS]])
    members = np.array([thin.logits(inputs)[:, 0] for thin in _thinned(run)], np.float64)

    def error(values: Array) -> float:
        return float(np.square(values[..., CURVE_POINTS:] - rows.y[:MOST_SCORED_ROWS, 0]).mean())

    def curve(values: Array) -> Array:
        return data.encoding.target_units(values[..., :CURVE_POINTS]).copy()

    with np.errstate(all="ignore"):
        average, whole = members.mean(axis=0), network.logits(inputs)[:, 0].astype(np.float64)
        return {
            "epoch": run.epoch,
            "count": MEMBERS,
            "part": part,
            "mse": {"members": error(members), "average": error(average), "whole": error(whole)},
            "members": curve(members[:SHOWN]),
            "average": curve(average),
            "whole": curve(whole),
        }


def _thinned(run: Run) -> Iterator[Network]:
    """Dropping a unit is zeroing the weights that leave it. Each epoch has the same masks."""
    whole, usual = run.model.network, run.spec.training_at(run.epoch).dropout
    thin, rng = whole.copy(), np.random.default_rng(0)
    chances = [usual if h.dropout is None else h.dropout for h in run.spec.model.layers]
    for _ in range(MEMBERS):
        for chance, own, full in zip(chances, thin.layers[1:], whole.layers[1:], strict=True):
            kept = rng.random(full.weight.shape[1]) >= chance
            own.weight[:] = full.weight * kept / (1 - chance)
        yield thin
