"""Each kind of split, by what it promises."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from descentlab.data.samples import Samples
from descentlab.data.split import split
from descentlab.spec.data import OwnRows
from descentlab.spec.refusal import Refusal

QUICK = settings(max_examples=60, derandomize=True, database=None, deadline=None)


def parts(labels, seed=0, groups=None, times=None, given=None, **data):
    labels = np.asarray(labels)
    rows = Samples(
        np.zeros((len(labels), 1)), labels, [], ["y"], list(range(labels.max() + 1)),
        groups=groups, times=times, parts=given,
    )  # fmt: skip
    return split(rows, OwnRows(**data), np.random.default_rng(seed))


@pytest.mark.parametrize("seed", range(8))
def test_a_rare_class_reaches_every_part(seed):
    labels = np.array([1] * 4 + [0] * 116)
    found = parts(labels, seed, validation_fraction=0.2)
    assert [len(part) for part in found] == [66, 24, 30]
    assert [labels[part].sum() for part in found] == [2, 1, 1]


@QUICK
@given(st.lists(st.integers(1, 60), min_size=2, max_size=8), st.integers(0, 99))
def test_each_class_has_its_share_and_is_trained_on(counts, seed):
    labels = np.repeat(np.arange(len(counts)), counts)
    train, _, test = parts(labels, seed)
    assert sorted([*train, *test]) == list(range(len(labels)))
    assert len(test) == round(len(labels) / 4)
    if len(labels) >= 2 * len(counts):
        assert set(labels[train]) == set(labels)
    assert np.abs(np.bincount(labels[test], minlength=len(counts)) - np.divide(counts, 4)).max() < 2


@QUICK
@given(st.lists(st.integers(1, 40), min_size=3, max_size=30), st.integers(0, 99))
def test_no_group_is_parted(sizes, seed):
    groups = np.repeat(np.arange(len(sizes), dtype=float), sizes)
    found = parts(groups.astype(int) % 2, seed, groups, validation_fraction=0.2)
    assert sorted(np.concatenate(found)) == list(range(len(groups)))
    assert all(map(len, found))
    assert sum(len(set(groups[part])) for part in found) == len(sizes)


def test_a_huge_group_does_not_swallow_the_test_share():
    groups = np.array([0.0] * 300 + list(range(1, 101)))
    assert {len(parts(np.arange(400) % 2, seed, groups)[2]) for seed in range(20)} == {100}


def test_the_latest_rows_test_and_equal_times_stay_together():
    times = np.random.default_rng(0).permutation(np.repeat(np.arange(20.0), 5))
    train, validation, test = parts(np.arange(100) % 2, times=times, validation_fraction=0.2)
    assert (set(times[test]), set(times[validation])) == ({15, 16, 17, 18, 19}, {11, 12, 13, 14})
    assert times[train].max() == 10


def test_given_parts_hold_and_a_missing_one_is_drawn_from_the_training_rows():
    given = np.array([0] * 50 + [2] * 10)
    train, validation, test = parts(np.arange(60) % 2, given=given, validation_fraction=0.2)
    assert (len(train), len(validation), test.tolist()) == (40, 10, list(range(50, 60)))


@pytest.mark.parametrize("grouped", [False, True])
def test_folds_validate_each_row_once_and_share_their_test_rows(grouped):
    labels = np.array([1] * 20 + [0] * 80)
    groups = np.arange(100) // 2.0 if grouped else None
    found = [parts(labels, 3, groups, folds=4, fold=k, test_fraction=0.2) for k in range(4)]
    assert len({tuple(test) for *_, test in found}) == 1
    validated = np.concatenate([validation for _, validation, _ in found])
    assert sorted([*validated, *found[0][2]]) == list(range(100))
    assert [labels[validation].sum() for _, validation, _ in found] == [4] * 4


def test_in_time_order_a_fold_trains_only_on_the_past():
    times = np.arange(100.0)
    for fold, first in enumerate([60, 40, 20]):
        train, validation, _ = parts(
            np.arange(100) % 2, times=times, folds=3, fold=fold, test_fraction=0.2
        )
        assert (sorted(train), validation.tolist()) == (
            [*range(first)],
            [*range(first, first + 20)],
        )


def test_too_few_groups_are_refused():
    with pytest.raises(Refusal, match=r"group_by: .*needs 2 different values.*has 1"):
        parts(np.arange(20) % 2, groups=np.zeros(20))
