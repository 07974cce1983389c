"""A run's health: each layer's histograms and gradient, and any diagnosis."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple, assert_never
from weakref import WeakKeyDictionary

import numpy as np

from descentlab.data.prepare import Rows
from descentlab.data.samples import Array
from descentlab.engine.costs import Objective
from descentlab.engine.network import Network
from descentlab.experiments.fitted import outputs_of
from descentlab.experiments.run import Run
from descentlab.experiments.trainers import starting_network
from descentlab.experiments.views.frames import Range, sample
from descentlab.experiments.views.inspection import backpropagate
from descentlab.spec.model import Activation, HiddenLayer
from descentlab.wire import Answer, EpochAnswer, Json, Real

BINS = 24
FLAT = 0.05  # of the steepest slope
OFF = 1e-3
POOR_FIT = 0.75  # of the cost of ignoring the inputs
SATURATED = 0.6
DEAD = 0.7
VANISHING = 1e-3  # the first layer's ‖δ‖ over the output's
RISEN = 2.0  # times the starting cost
EXPLODED = 100.0  # times the cost of ignoring the inputs
WELL_LEARNT = 0.85  # training accuracy
ACCURACY_GAP = 0.1
ERROR_GAP = 0.15  # of the target's variance
STANDARD_ERRORS = 3.0
HIGH_RATE = 0.3
ROOMY = 16  # units
XAVIER = {"model.init": "xavier", "initial_weights": None}
USUAL_SCALES = {"model.weight_std": 1, "model.bias_std": 0.1}
_STARTS: "WeakKeyDictionary[Run, tuple[float, list[Vitals]]]" = WeakKeyDictionary()


class Histogram(Answer):
    range: list[float]
    shares: list[float]
    """Of the values, in each of equal bins across `range`."""
    spread: Real
    """Their standard deviation."""


class Vitals(Answer):
    units: int
    activation: Activation | None
    """Null for the output layer."""
    z: Histogram
    a: Histogram
    gradient_norm: Real
    """‖∂C/∂W‖ of the mean cost."""
    delta_norm: Real
    """The root mean square of ‖δ‖ over the rows."""
    saturated: float | None
    """The share of (row, unit) pairs on a flat end."""
    dead: float | None
    """The share of units that are off for every row."""


class Fix(Answer):
    label: str
    set: Json
    """Settings by dotted path, for a new run from the start."""


class Diagnosis(Answer):
    name: Literal["diverging", "saturated", "dead", "vanishing", "overfitting"]
    layer: int | None
    """1 is the layer after the inputs."""
    text: str
    fix: Fix


class Health(EpochAnswer):
    rows: int
    """How many training rows were checked."""
    layers: list[Vitals]
    diagnoses: list[Diagnosis]


def health(run: Run) -> Health:
    network, setup = run.model.network, run.setup
    rows = sample(setup.data.train, network)
    with np.errstate(all="ignore"):  # a network on the brink of diverging overflows
        if run not in _STARTS:
            _STARTS[run] = measure(starting_network(setup), rows, setup.objective)
        examination = Examination(run, *measure(network, rows, setup.objective), *_STARTS[run])
    return {
        "epoch": run.epoch,
        "rows": len(rows),
        "layers": examination.layers,
        "diagnoses": examination.diagnoses(),
    }


class Ends(NamedTuple):
    """Where an activation's slope vanishes."""

    span: Range | None = None  # its range, if it levels off at both ends
    steepest: float | None = None  # and then its steepest slope
    rectifies: bool = False


def _ends(activation: Activation | None) -> Ends:
    match activation:
        case "sigmoid":
            return Ends((0.0, 1.0), 0.25)
        case "tanh":
            return Ends((-1.0, 1.0), 1.0)
        case "erf":
            return Ends((-1.0, 1.0), 2 / math.sqrt(math.pi))
        case "relu" | "gelu":
            return Ends(rectifies=True)
        case "leaky_relu" | "sine" | "linear" | None:
            return Ends()
        case _:
            assert_never(activation)


def measure(network: Network, rows: Rows, objective: Objective) -> tuple[float, list[Vitals]]:
    """The mean cost, and the vitals of the hidden layers and the output layer."""
    cost, traces = backpropagate(network, rows, objective)
    gradient = network.gradient(rows.x, rows.y, objective)
    activations = [*(layer.activation for layer in network.architecture.model.layers), None]
    layers = []
    for activation, trace, own in zip(activations, traces[1:], gradient.layers, strict=True):
        span, steepest, rectifies = _ends(activation)
        a, slope = trace.a, np.abs(trace.slope)
        if activation is None and objective != Objective.QUADRATIC:
            a, span = outputs_of(trace.z, objective), (0.0, 1.0)
        off = (slope < OFF).all(axis=0)
        layers.append(
            Vitals(
                units=a.shape[1],
                activation=activation,
                z=histogram(trace.z),
                a=histogram(a, span),
                gradient_norm=_norm(own.weight),
                delta_norm=_norm(trace.delta) / math.sqrt(len(rows)),
                saturated=float((slope < FLAT * steepest).mean()) if steepest else None,
                dead=float(off.mean()) if rectifies else None,
            )
        )
    return cost, layers


def histogram(values: Array, span: Range | None = None) -> Histogram:
    finite = values[np.isfinite(values)].astype(np.float64)
    if span is None:
        # A power of two keeps the axis still from one epoch to the next.
        reach = 2.0 ** math.ceil(math.log2(max(np.abs(finite).max(initial=0), 1e-3)))
        span = (-reach if finite.min(initial=0) < 0 else 0.0, reach)
    counts, _ = np.histogram(finite.clip(*span), BINS, span)
    spread = float(finite.std()) if len(finite) else math.nan
    return {"range": list(span), "shares": (counts / values.size).tolist(), "spread": spread}


def _norm(values: Array) -> float:
    return math.sqrt(np.square(values, dtype=np.float64).sum())


@dataclass(frozen=True, eq=False)
class Examination:
    """A run's vitals now and before its first step, with the cost on the same rows."""

    run: Run
    cost: float
    layers: list[Vitals]
    first_cost: float
    first_layers: list[Vitals]

    def diagnoses(self) -> list[Diagnosis]:
        if diverging := self._diverging():
            return [diverging]
        found = self._overfitting()
        if self.run.metrics["train_cost"] > POOR_FIT * blind_cost(self.run):
            # Flat or silent units also stop the gradient, so name the cause before the symptom.
            found = found or self._saturated() or self._dead() or self._vanishing()
        return [found] if found else []

    def _diverging(self) -> Diagnosis | None:
        run, blind = self.run, blind_cost(self.run)
        if blind and not any(cost < EXPLODED * blind for cost in (self.first_cost, self.cost)):
            text = (
                "The outputs were far too large before the first step, and the cost is still over "
                f"{EXPLODED:.0f} times that of a blind guess."
            )
            return Diagnosis(name="diverging", layer=None, text=text, fix=self._gentler_start())
        if run.status == "diverged":
            text = f"The cost blew up after epoch {run.epoch:,}."
        elif self.cost > RISEN * max(self.first_cost, blind):
            text = f"The training cost has risen from {self.first_cost:.3g} to {self.cost:.3g}."
        else:
            return None
        text += " Each step overshoots the valley and lands higher on its other side."
        return Diagnosis(name="diverging", layer=None, text=text, fix=self._slower())

    def _saturated(self) -> Diagnosis | None:
        share, index = max((layer["saturated"] or 0, i) for i, layer in enumerate(self.layers))
        if share < SATURATED:
            return None
        activation = self.layers[index]["activation"]
        text = (
            f"{share:.0%} of layer {index + 1}'s activations lie on the flat ends of "
            f"{activation}, where the slope is almost zero and little is learnt."
        )
        if any((layer["saturated"] or 0) > SATURATED / 2 for layer in self.first_layers):
            fix = self._gentler_start()
        else:
            fix = self._wider() or self._slower()
        return Diagnosis(name="saturated", layer=index + 1, text=text, fix=fix)

    def _dead(self) -> Diagnosis | None:
        share, index = max((layer["dead"] or 0, i) for i, layer in enumerate(self.layers))
        if share < DEAD or self._starts_from_zero:
            return None
        units = self.layers[index]["units"]
        text = (
            f"Layer {index + 1} has {round(share * units):,} of its {units:,} units off for every "
            "training row checked. No gradient passes through them, so they rarely come back."
        )
        if (self.first_layers[index]["dead"] or 0) < DEAD:
            fix = self._slower()
        else:
            fix = Fix(label="Use leaky ReLU with He weights", set=self._rebuilt("leaky_relu", "he"))
        return Diagnosis(name="dead", layer=index + 1, text=text, fix=fix)

    def _vanishing(self) -> Diagnosis | None:
        first, last = self.layers[0]["delta_norm"], self.layers[-1]["delta_norm"]
        if not first < VANISHING * last:
            return None
        if self._starts_from_zero:
            text = "No error gets back to layer 1: it must pass through weights that are all zero."
            fix = Fix(label="Start from random weights", set=XAVIER)
            return Diagnosis(name="vanishing", layer=1, text=text, fix=fix)
        shrunk = (
            f"is {last / first:,.0f} times smaller" if first > 1e-9 * last else "has faded away"
        )
        text = (
            f"On its way back from the output, the error δ {shrunk} by layer 1. "
            "The early layers barely learn."
        )
        fix = Fix(label="Use tanh with Xavier weights", set=self._rebuilt("tanh", "xavier"))
        if self.run.spec.model.init == "xavier" and self.layers[0]["activation"] == "tanh":
            fix = self._slower()
        return Diagnosis(name="vanishing", layer=1, text=text, fix=fix)

    def _overfitting(self) -> Diagnosis | None:
        run, metrics = self.run, self.run.metrics
        part = next((name for name in ("validation", "test") if f"{name}_cost" in metrics), None)
        if part is None or run.epoch == 0:
            return None
        rows = run.setup.data.sizes[part]
        if "train_accuracy" in metrics:
            seen, unseen = metrics["train_accuracy"], metrics[f"{part}_accuracy"]
            variance = max(unseen * (1 - unseen), 1 / rows) / rows
            noise = math.sqrt(variance + seen * (1 - seen) / len(run.setup.data.train))
            least = max(ACCURACY_GAP, STANDARD_ERRORS * noise)
            clear = seen > WELL_LEARNT and seen - unseen > least
            text = (
                f"Accuracy is {seen:.0%} on the training rows but {unseen:.0%} on the {part} rows."
            )
        else:
            seen, unseen = metrics["train_mse"], metrics[f"{part}_mse"]
            noise = unseen * math.sqrt(2 / rows)
            least = max(ERROR_GAP * run.setup.data.train.y.var(axis=0).mean(), 2 * seen)
            clear = unseen - seen > max(least, STANDARD_ERRORS * noise)
            text = (
                f"The squared error is {seen:.2g} in training but {unseen:.2g} on the {part} rows."
            )
        if not clear:
            return None
        text += " The network is learning these particular rows, not the pattern behind them."
        return Diagnosis(name="overfitting", layer=None, text=text, fix=self._simpler())

    @property
    def _starts_from_zero(self) -> bool:
        model = self.run.spec.model
        return model.init == "zeros" and model.parameterization == "standard"

    def _slower(self) -> Fix:
        tenth = self.run.spec.training_at(self.run.epoch).learning_rate / 10
        rate = float(f"{min(tenth, HIGH_RATE):.3g}")
        return Fix(label=f"Lower the rate to {rate:g}", set={"training.learning_rate": rate})

    def _wider(self) -> Fix | None:
        """Units that are too few for their task are driven to their extremes."""
        model = self.run.spec.model
        settings = {
            f"model.hidden.{index}{'' if isinstance(given, int) else '.units'}": ROOMY
            for index, (given, layer) in enumerate(zip(model.hidden, model.layers, strict=True))
            if layer.units < ROOMY / 2
        }
        label = f"Widen the narrow layers to {ROOMY}"
        return Fix(label=label, set={**settings, "initial_weights": None}) if settings else None

    def _gentler_start(self) -> Fix:
        spec = self.run.spec
        if not spec.data.standardize and not self.run.setup.data.encoding.pixels:
            return Fix(label="Standardise the data", set={"data.standardize": True})
        if spec.model.parameterization == "ntk":
            return Fix(label="Start from smaller weights", set=USUAL_SCALES)
        if spec.model.init != "xavier" or spec.initial_weights:
            return Fix(label="Start from smaller weights", set=XAVIER)
        return Fix(label="Use ReLU with He weights", set=self._rebuilt("relu", "he"))

    def _simpler(self) -> Fix:
        training = self.run.spec.training_at(self.run.epoch)
        # The penalty is λ/n, so this weighs the same against the cost for any number of rows.
        penalty = float(f"{max(3 * training.l2, 0.005 * len(self.run.setup.data.train)):.1g}")
        return Fix(label=f"Raise L2 to {penalty:g}", set={"training.l2": penalty})

    def _rebuilt(self, activation: Activation, init: str) -> Json:
        """The settings that give every hidden layer this activation."""
        settings = {"model.activation": activation, "model.init": init, "initial_weights": None}
        for index, layer in enumerate(self.run.spec.model.hidden):
            if isinstance(layer, HiddenLayer) and layer.activation:
                settings[f"model.hidden.{index}.activation"] = None
        if self.run.spec.model.parameterization == "ntk":
            settings["model.parameterization"] = "standard"
        return settings


def blind_cost(run: Run) -> float:
    """The training cost of the best answer that ignores the inputs."""
    setup = run.setup
    y = setup.data.train.y
    if setup.data.encoding.classes is None:
        return float(y.var(axis=0).sum() / 2)
    shares = np.bincount(y) / len(y)
    shares = shares[shares > 0]
    if setup.objective == Objective.SIGMOID_QUADRATIC:
        return float((shares * (1 - shares)).sum() / (4 if setup.outputs == 1 else 2))
    if setup.objective == Objective.BINARY_CROSS_ENTROPY and setup.outputs > 1:
        shares = np.concatenate([shares, 1 - shares[shares < 1]])
    return float(-(shares * np.log(shares)).sum())
