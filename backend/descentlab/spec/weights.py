"""Weights as users give them."""

from pydantic import Field

from descentlab.spec.base import Number, Spec
from descentlab.spec.limits import MAX_DEPTH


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


class Weights(Spec):
    """A whole network's parameters."""

    layers: list[LayerWeights] = Field(max_length=MAX_DEPTH + 1)
    input_norm: NormWeights | None = None


class WeightEdit(Spec):
    """One weight or bias set by hand."""

    layer: int = Field(ge=0, description="Index into `layers`; 0 is the one after the inputs.")
    unit: int = Field(ge=0, description="The unit that the weight leads to.")
    input: int | None = Field(None, ge=0, description="The unit it comes from; none for the bias.")
    value: Number = Field(description="The new value.")
