"""The network: its layers, and its weights as users give them."""

from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, Tag, model_validator

from descentlab.spec.base import MAX_DEPTH, MAX_PARAMETERS, MAX_UNITS, Number, Spec
from descentlab.spec.refusal import Refusal

Activation = Literal["sigmoid", "tanh", "relu", "leaky_relu", "gelu", "erf", "sine", "linear"]
Init = Literal["randn", "normalized", "xavier", "he", "uniform", "zeros"]
Units = Annotated[int, Field(ge=1, le=MAX_UNITS)]
Dropout = Annotated[float, Field(ge=0, lt=1)]


class HiddenLayer(Spec):
    """A hidden layer with settings of its own."""

    units: Units
    """How many units the layer has."""
    activation: Activation | None = None
    """This layer's activation; by default the model's."""
    dropout: Dropout | None = None
    """This layer's dropout; by default the training's."""
    layer_norm: bool = Field(False, title="Layer normalisation")
    """Standardise z across the layer's units before the activation."""


Hidden = Annotated[
    Annotated[Units, Tag("<count>")] | Annotated[HiddenLayer, Tag("<layer>")],
    Discriminator(lambda layer: "<layer>" if isinstance(layer, dict | HiddenLayer) else "<count>"),
]


class Model(Spec):
    """A dense network."""

    hidden: list[Hidden] = Field([16, 16], max_length=MAX_DEPTH, title="Hidden layers")
    """Units in each hidden layer. With none, it is linear or logistic regression."""
    activation: Activation = "tanh"
    """The function that each hidden unit applies to z."""
    init: Init = Field("normalized", title="Initialisation")
    """How the starting weights are drawn."""
    input_norm: bool = Field(False, title="Input normalisation")
    """Layer normalisation on the inputs."""
    parameterization: Literal["standard", "ntk"] = "standard"
    """`ntk` draws every weight from N(0, 1) and scales z by 1/√inputs instead."""
    weight_std: float = Field(1.0, gt=0, le=100, title="Weight scale")
    """The `ntk` factor on the weights."""
    bias_std: float = Field(0.1, ge=0, le=100, title="Bias scale")
    """The `ntk` factor on the biases."""

    @property
    def layers(self) -> list[HiddenLayer]:
        """The hidden layers as objects, each with its activation filled in."""
        layers = [HiddenLayer(units=h) if isinstance(h, int) else h for h in self.hidden]
        return [
            layer.model_copy(update={"activation": layer.activation or self.activation})
            for layer in layers
        ]

    def parameter_count(self, inputs: int, outputs: int) -> int:
        layers = self.layers
        sizes = [inputs, *(layer.units for layer in layers), outputs]
        normalised = inputs * self.input_norm + sum(h.units for h in layers if h.layer_norm)
        return sum((before + 1) * after for before, after in pairwise(sizes)) + 2 * normalised

    def check_size(self, inputs: int, outputs: int, field: str) -> None:
        count = self.parameter_count(inputs, outputs)
        if count > MAX_PARAMETERS:
            raise Refusal(
                f"The network has {count:,} parameters or more, and the limit is "
                f"{MAX_PARAMETERS:,}. Use fewer or narrower layers.",
                field,
            )

    @model_validator(mode="after")
    def _fits_the_smallest_data(self) -> Self:
        self.check_size(1, 1, "hidden")
        return self


class NormWeights(Spec):
    """A layer normalisation's parameters."""

    gain: list[Number]
    shift: list[Number]


class LayerWeights(Spec):
    """One layer's parameters. `weight` is outputs × inputs."""

    weight: list[list[Number]]
    bias: list[Number]
    gain: list[Number] | None = None
    shift: list[Number] | None = None


class WeightsOrigin(Spec):
    """What weights were trained with. A run that goes on from them carries it over."""

    model: Model
    cost: str
    data: dict[str, Any]
    data_hash: str
    encoding: dict[str, Any]


class Weights(Spec):
    """A whole network's parameters."""

    layers: list[LayerWeights] = Field(max_length=MAX_DEPTH + 1)
    input_norm: NormWeights | None = None
    origin: WeightsOrigin | None = None


class WeightEdit(Spec):
    """One weight or bias set by hand."""

    layer: int = Field(ge=0, description="Index into `layers`; 0 is the one after the inputs.")
    unit: int = Field(ge=0, description="The unit that the weight leads to.")
    input: int | None = Field(None, ge=0, description="The unit it comes from; none for the bias.")
    value: Number = Field(description="The new value.")
