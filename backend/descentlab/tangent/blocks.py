"""Work through many rows a block at a time. Only shapes set the blocks, so results repeat."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from descentlab.data.samples import Array

Block = TypeVar("Block")


def blocks(count: int, most: int) -> list[slice]:
    """Equal runs of at most `most` rows, and at least one, that cover `count`."""
    pieces = -(-count // max(most, 1))
    return [slice(count * i // pieces, count * (i + 1) // pieces) for i in range(pieces)]


def fill_by_tiles(
    kernel: Array,
    x: Array,
    x2: Array | None,
    rows: int,
    describe: Callable[[Array], Block],
    pair: Callable[[Block, Block], Array],
) -> None:
    """Fill `kernel[..., i, j]`, whose last axes may have several entries for each row.

    Each tile is `pair` of what `describe` says about its two blocks. Without `x2`, it is
    symmetric, so the tiles below the diagonal are copied.
    """
    right = x if x2 is None else x2
    each = kernel.shape[-2] // max(len(x), 1)
    for top in blocks(len(x), rows):
        described, i = describe(x[top]), slice(top.start * each, top.stop * each)
        for side in blocks(len(right), rows):
            j = slice(side.start * each, side.stop * each)
            if x2 is None and side.start < top.start:
                kernel[..., i, j] = np.swapaxes(kernel[..., j, i], -1, -2)
            else:
                same = x2 is None and side == top
                kernel[..., i, j] = pair(described, described if same else describe(right[side]))
