"""Choices as integers. Compiled code takes them as data, so no choice needs a recompile."""

from enum import IntEnum


class Activation(IntEnum):
    LINEAR = 0
    SIGMOID = 1
    TANH = 2
    RELU = 3
    LEAKY_RELU = 4
    GELU = 5
    ERF = 6
    SINE = 7


class Objective(IntEnum):
    """A cost together with the output layer that it is computed through."""

    QUADRATIC = 0
    SIGMOID_QUADRATIC = 1
    BINARY_CROSS_ENTROPY = 2
    SOFTMAX_CROSS_ENTROPY = 3


class Optimizer(IntEnum):
    SGD = 0
    MOMENTUM = 1
    ADAM = 2
