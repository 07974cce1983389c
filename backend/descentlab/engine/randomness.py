"""Counter-based random numbers: each is a hash of (seed, purpose, epoch) and of its own place.

There is no generator state to save, so a run draws the same numbers however it is interrupted.
"""

from typing import Any

import numpy as np
from llvmlite import ir

from descentlab.engine.simd.compiler import compiled, inlined, primitive
from descentlab.engine.simd.matrix import Matrix, lanes, load, store
from descentlab.engine.simd.vector import INT32, filled, spread, where

SHUFFLE = 0  # the purpose of the row order; a layer's number is the purpose of its dropout


@inlined
def _hash(key: Any, counter: int) -> Any:
    """SplitMix64's output at step `counter` + 1 from `key`."""
    bits = np.uint64(key) + np.uint64(counter + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inlined
def epoch_key(seed: int, epoch: int) -> Any:
    return _hash(_hash(seed, 0), epoch)


@compiled
def shuffle_rows(order: Any, count: int, key: Any) -> None:
    """Fisher and Yates's shuffle, filling `order` from the front."""
    stream = _hash(key, SHUFFLE)
    for index in range(count):
        draw = _hash(stream, index) >> np.uint64(32)
        other = (draw * np.uint64(index + 1)) >> np.uint64(32)
        order[index] = order[other]
        order[other] = index


@primitive(lambda like, _key, _counter: like)
def _uniform(_context: Any, builder: Any, _call: Any, like: Any, key: Any, counter: Any) -> Any:
    """Numbers in [0, 1) for the counters from `counter` up, by a 32-bit hash in each lane."""
    count = like.type.count
    words = ir.VectorType(INT32, count)

    def low_word(value: Any) -> Any:
        return spread(builder, builder.trunc(value, INT32), count)

    def fold(bits: Any, shift: int) -> Any:
        return builder.xor(bits, builder.lshr(bits, words(shift)))

    bits = builder.add(low_word(builder.add(key, counter)), words(list(range(count))))
    bits = builder.mul(fold(bits, 16), words(0x21F0AAAD))
    bits = builder.xor(bits, low_word(builder.lshr(key, key.type(32))))
    bits = fold(builder.mul(fold(bits, 15), words(0x735A2D97)), 15)
    top = builder.sitofp(builder.lshr(bits, words(8)), like.type)
    return builder.fmul(top, like.type(2.0**-24))


@compiled
def drop_units(
    a: Matrix, slope: Matrix, chance: float, key: Any, number: int, first_row: int
) -> None:
    """Inverted dropout. It also scales the slope, so the backward pass needs no mask."""
    stream = _hash(key, number)
    survivor = filled(load(a, 0, 0), 1 / (1 - chance))
    for row in range(a.rows):
        for column in range(0, a.columns, lanes(a)):
            draws = _uniform(survivor, stream, (first_row + row) * a.columns + column)
            mask = where(draws < chance, 0, survivor)
            store(a, row, column, load(a, row, column) * mask)
            store(slope, row, column, load(slope, row, column) * mask)
