import numpy as np
import pytest
from scipy import stats

from descentlab.experiments.sweep.statistics import band
from descentlab.experiments.sweep.verdict import FALSE_ALARM_RATE, find_peak

X = np.linspace(0, 1, 13)
NO_PEAK = {
    "flat": np.full(13, 0.3),
    "falling": 0.2 + 0.3 * np.exp(-5 * X),
    "rising": 0.2 + 0.3 * X,
    "valley": 0.15 + (X - 0.5) ** 2,
    "rise to a plateau": np.minimum(0.15 + X, 0.45),
    "plateau then a fall": np.minimum(1.15 - X, 0.45),
}
PEAKED = 0.3 + 0.3 * np.exp(-20 * X) + 0.5 * np.exp(-((X - 0.5) ** 2) / 0.02)


def trials_of(curve, trials, rng, noise=0.2, level=0.3):
    shared = rng.normal(0, level, (trials, 1))
    return curve * np.exp(shared + noise * rng.standard_t(3, (trials, len(curve))))


@pytest.mark.parametrize("trials", [3, 20])
@pytest.mark.parametrize("shape", NO_PEAK)
def test_noise_is_rarely_taken_for_a_peak(shape, trials):
    rng = np.random.default_rng(0)
    alarms = [find_peak(trials_of(NO_PEAK[shape], trials, rng)) is not None for _ in range(150)]
    assert np.mean(alarms) <= FALSE_ALARM_RATE


@pytest.mark.parametrize("rate", [0.01, 0.3])
def test_counts_of_mistakes_that_agree_by_luck_are_no_peak(rate):
    rng = np.random.default_rng(0)
    errors = rng.binomial(20, rate, (200, 3, 13)) / 20
    assert np.mean([find_peak(one, step=1 / 20) is not None for one in errors]) <= 0.02


def test_a_peak_is_found_with_its_dip_and_end():
    peak = find_peak(trials_of(PEAKED, 20, np.random.default_rng(0), noise=0.05))
    assert peak.top == 6
    assert peak.dip in (2, 3)
    assert peak.end >= 9


def test_pairing_finds_a_peak_that_overlapping_bands_hide():
    errors = trials_of(PEAKED**0.2, 10, np.random.default_rng(0), noise=0.01, level=1.5)
    quartiles = band(errors)
    assert max(quartiles["low"]) < min(quartiles["high"])
    assert find_peak(errors).top == 6


def test_one_huge_trial_neither_makes_a_peak_nor_hides_one():
    rng = np.random.default_rng(0)
    flat, peaked = trials_of(NO_PEAK["flat"], 20, rng), trials_of(PEAKED**3, 20, rng)
    flat[0, 6] = peaked[0, 6] = 1e4
    assert stats.ttest_rel(peaked[:, 6], peaked[:, -1]).pvalue > 0.2
    assert find_peak(flat) is None
    assert find_peak(peaked).top == 6


def test_the_peak_is_placed_at_the_highest_median_even_where_trials_disagree():
    errors = trials_of(np.array([0.3, 1, 1.5, 0.3]), 9, np.random.default_rng(0), 0.01, 0.01)
    errors[:4, 2] = 0.1
    assert find_peak(errors).top == 2
    errors[2:, 2], errors[:2, 2] = np.nan, 50  # too few trials to count
    assert find_peak(errors).top == 1


def test_the_bar_is_a_paired_t_test_shared_among_the_pairs():
    rng = np.random.default_rng(0)
    outcomes = []
    for _ in range(60):
        logs = rng.normal([0, 1.5, 0], 1, (8, 3))
        worst = max(
            stats.ttest_rel(logs[:, 1], logs[:, side], alternative="greater").pvalue
            for side in (0, 2)
        )
        outcomes.append(worst < FALSE_ALARM_RATE / 3)
        assert (find_peak(np.exp(logs)) is not None) == outcomes[-1]
    assert 10 < sum(outcomes) < 50


def test_a_fine_grid_finds_the_peak_that_a_coarse_one_does():
    fine = np.interp(np.linspace(0, 1, 1300), X, PEAKED)
    assert abs(find_peak(trials_of(fine, 5, np.random.default_rng(0))).top - 650) < 110


def test_missing_trials_are_left_out_in_pairs():
    errors = trials_of(PEAKED, 20, np.random.default_rng(0), noise=0.05)
    errors[:12, 6] = errors[:, 1] = np.nan
    assert find_peak(errors).top == 6
    assert find_peak(errors[:2]) is None
    assert find_peak(np.full((5, 13), np.nan)) is None


def test_rounding_that_every_trial_shares_is_no_peak():
    assert find_peak(np.tile([0.3, 0.3000001, 0.3], (10, 1))) is None
    assert find_peak(np.tile([1, 1e-16, 1e-14, 1e-16], (10, 1))) is None
    assert find_peak(np.zeros((10, 4))) is None


@pytest.mark.parametrize(("last", "expected"), [(0.1, -1), (0.3, 0), (0.6, 1)])
def test_the_end_is_compared_with_the_first_dip(last, expected):
    errors = trials_of(np.array([0.3, 2, last]), 20, np.random.default_rng(0), noise=0.05)
    assert find_peak(errors).end_against_dip == expected


def test_bands_agree_with_numpy():
    values = np.random.default_rng(0).lognormal(size=(9, 4))
    values[:3, 1] = values[1:, 2] = np.nan
    found = band(np.column_stack([values, np.full(9, np.nan)]))
    assert found["mean"][:4] == pytest.approx(np.nanmean(values, axis=0))
    for name, share in (("low", 0.25), ("median", 0.5), ("high", 0.75)):
        assert found[name][:4] == pytest.approx(np.nanquantile(values, share, axis=0))
    assert [series[4] for series in found.values()] == [None] * 4
