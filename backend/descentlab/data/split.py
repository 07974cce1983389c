"""Which rows train, which validate and which test.

Rows that must stay together form a unit. The units are put in a queue, whose every stretch is a
fair sample or which runs back in time, and each held-out part is cut from its front.
"""

import numpy as np

from descentlab.data.samples import PARTS, Array, Samples
from descentlab.spec.data import Split
from descentlab.spec.refusal import Refusal

TRAIN, VALIDATION, TEST = range(len(PARTS))
UNUSED = -1  # later than a fold's validation rows


def split(samples: Samples, data: Split, rng: np.random.Generator) -> tuple[Array, Array, Array]:
    """Row indices: the training rows shuffled, then validation and test rows in their order."""
    total, parts = len(samples.x), samples.parts
    if samples.fixed_split and data.test_fraction is None:
        shuffled = np.r_[rng.permutation(samples.fixed_split[0]), samples.fixed_split[0] : total]
        parts = np.repeat(np.arange(len(PARTS)), samples.fixed_split)
    else:
        shuffled = rng.permutation(total)
    parts = np.full(total, TRAIN) if parts is None else parts.copy()
    given = [(parts == part).any() for part in range(len(PARTS))]
    if not given[TRAIN]:
        raise Refusal("No row is marked `train`. Mark some.", "data.part_from")
    if given[VALIDATION] and data.folds:
        if not samples.fixed_split:
            raise Refusal("The validation rows are given, so leave the folds out.", "data.folds")
        parts[parts == VALIDATION] = TRAIN

    free = shuffled[parts[shuffled] == TRAIN]
    shares = {TEST: data.test_fraction, VALIDATION: data.validation_fraction}
    wanted = {part: 0 if given[part] else round(len(free) * (shares[part] or 0)) for part in shares}
    if sum(wanted.values()) >= len(free):
        raise Refusal(
            f"Holding out {sum(wanted.values())} of {len(free)} rows leaves none to train on. "
            "Add rows, or hold out a smaller share.",
            "data.test_fraction",
        )
    unit, queue = _queued_units(samples, free, data.stratify, rng)
    sizes, chosen = np.bincount(unit), np.full(len(queue), TRAIN)
    in_time = samples.times is not None
    needed = 1 + sum(map(bool, wanted.values()))
    if len(queue) < needed:
        raise Refusal(
            f"The split needs {needed} different values in this column, and it has {len(queue)}. "
            "Choose another, or set this to " + ("null." if samples.groups is None else "false."),
            "data.order_by" if samples.groups is None else "data.group_by",
        )
    for part, rows in wanted.items():
        if rows:
            needed -= 1
            taken = _front(sizes[queue], rows, len(queue) - needed, may_skip=not in_time)
            chosen[queue[taken]], queue = part, queue[~taken]
    if data.folds:
        chosen[queue] = _folded(sizes[queue], data.folds, data.fold, in_time)
    parts[free] = chosen[unit]
    held_out = (np.flatnonzero(parts == part) for part in (VALIDATION, TEST))
    return shuffled[parts[shuffled] == TRAIN], next(held_out), next(held_out)


def _queued_units(
    samples: Samples, rows: Array, stratify: bool, rng: np.random.Generator
) -> tuple[Array, Array]:
    """The unit of each of the shuffled `rows`, and the units in the order of being held out."""
    keys = samples.times if samples.groups is None else samples.groups
    unit = np.arange(len(rows))
    if keys is not None:
        unit = np.unique(keys[rows], return_inverse=True, equal_nan=False)[1]
    count = unit.max() + 1
    if samples.times is not None:
        latest = np.full(count, -np.inf)
        np.maximum.at(latest, unit, samples.times[rows])
        return unit, np.argsort(-latest, kind="stable")
    if keys is not None:
        unit = rng.permutation(count)[unit]
    if not stratify or samples.classes is None:
        return unit, np.arange(count)
    # A unit counts for its rarest class, so that a rare class is spread over the parts.
    labels = samples.y[rows]
    rarity = np.bincount(labels).argsort(kind="stable").argsort()
    stratum = np.full(count, len(rarity))
    np.minimum.at(stratum, unit, rarity[labels])
    return unit, np.argsort(_places(stratum), kind="stable")


def _places(stratum: Array) -> Array:
    """Spread each stratum evenly from 0 to 1. Its last unit goes last, so that it is trained on."""
    counts, order = np.bincount(stratum), np.argsort(stratum, kind="stable")
    rank = np.empty(len(stratum))
    rank[order] = np.arange(len(stratum)) - (np.cumsum(counts) - counts)[stratum[order]]
    return np.where(rank + 1 == counts[stratum], 1, (rank + 0.5) / counts[stratum])


def _front(sizes: Array, rows: int, most: int, may_skip: bool) -> Array:
    """Which units make about `rows` rows: at least one, and at most `most`."""
    taken = np.cumsum(sizes) - sizes / 2 < rows  # each brings the count nearer
    while may_skip:
        fits = np.flatnonzero(~taken & (sizes / 2 < rows - sizes[taken].sum()))
        if not len(fits):
            break
        taken[fits[np.cumsum(sizes[fits]) - sizes[fits] / 2 < rows - sizes[taken].sum()]] = True
    if not taken.any():
        taken[sizes.argmin() if may_skip else 0] = True
    return np.asarray(taken & (np.cumsum(taken) <= most))


def _folded(sizes: Array, folds: int, fold: int, in_time: bool) -> Array:
    """The part of each unit. In time order a fold trains only on what came before it."""
    blocks = folds + in_time
    if len(sizes) < blocks:
        raise Refusal(
            f"{folds} folds need {blocks} rows or groups, and there are {len(sizes)}. Use fewer.",
            "data.folds",
        )
    ends = np.searchsorted(
        np.cumsum(sizes) - sizes / 2, np.arange(blocks + 1) * sizes.sum() / blocks
    )
    # Large units could leave a block empty.
    steps = np.arange(blocks + 1)
    ends = np.minimum(np.maximum.accumulate(ends - steps), len(sizes) - blocks) + steps
    parts = np.full(len(sizes), TRAIN)
    parts[: ends[fold]] = UNUSED if in_time else TRAIN
    parts[ends[fold] : ends[fold + 1]] = VALIDATION
    return parts
