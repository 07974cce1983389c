"""The kinds of layer, a module each. `base.py` says what a kind provides."""

from descentlab.engine.layers.base import Layer
from descentlab.engine.layers.dense import Dense
from descentlab.engine.layers.norm import LayerNorm

# One of the model's layers becomes each of these that it asks for, in this order.
KINDS: tuple[type[Layer], ...] = (Dense, LayerNorm)
