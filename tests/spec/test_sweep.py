import pytest

from descentlab.spec.job import parse_job
from descentlab.spec.refusal import Refusal


def sweep(**settings):
    return parse_job({"kind": "sweep", **settings})


@pytest.mark.parametrize(
    ("hidden", "expected"),
    [([16, 16], [5, 5]), ([1, 2, 4], [5, 10, 20]), ([64, 32], [10, 5]), ([2, 3], [5, 8])],
)
def test_width_keeps_the_ratios_of_a_stack(hidden, expected):
    assert sweep(model={"hidden": hidden}).train_spec({"width": 5}).model.hidden == expected


def test_width_keeps_a_layers_own_settings_and_follows_a_swept_stack():
    stack = [{"units": 2, "activation": "relu", "layer_norm": True}, 4]
    first, second = sweep().train_spec({"width": 3, "model.hidden": stack}).model.layers
    assert (first.units, first.activation, first.layer_norm, second.units) == (3, "relu", True, 6)


def test_widths_may_be_rounded_floats():
    assert repr(sweep(axes={"width": [2.0, 8]}).axes["width"]) == "[2, 8]"


def test_cells_cover_every_combination_once_a_trial():
    spec = sweep(axes={"width": [4, 2], "training.l2": [0, 1, 2]}, trials=2)
    places = [spec.place(index) for index in range(spec.cell_count)]
    assert [(trial, *spec.point(point).values()) for trial, point in places] == [
        (trial, width, l2) for trial in (0, 1) for width in (4, 2) for l2 in (0, 1, 2)
    ]


def test_neighbouring_seeds_share_no_trial():
    seeds = [sweep(seed=seed).trial_seed(trial) for seed in range(20) for trial in range(40)]
    assert len(set(seeds)) == 800
    assert sweep(seed=7).trial_seed(0) == 7


@pytest.mark.parametrize(
    ("settings", "field"),
    [
        ({"axes": {"seed": [1, 2]}}, "axes.seed"),
        ({"axes": {"data": [{"source": "xor"}]}}, "axes.data"),
        ({"axes": {"data.dataset": ["someone-elses"]}}, "axes.data.dataset"),
        ({"axes": {"width": []}}, "axes.width"),
        ({"axes": {"width": [0]}}, "axes.width"),
        ({"axes": {"width": [2.5]}}, "axes.width"),
        ({"axes": {"width": [10**400]}}, "axes.width"),
        ({"axes": {"training.l2": [1, 1.0]}}, "axes.training.l2"),
        ({"axes": {"ridge": [0, 1]}}, "axes.ridge"),
        ({"axes": {"model.hidden": [[1]], "model.hidden.0": [2]}}, "axes"),
        ({"axes": {"width": list(range(1, 1000))}, "trials": 1000}, "axes"),
        ({"along": "depth"}, "along"),
        ({"ridge": 1}, "ridge"),
        ({"method": "random_features", "axes": {"ridge": [-1]}}, "axes.ridge"),
        ({"method": "random_features", "axes": {"training.l1": [1]}}, "axes.training.l1"),
        ({"method": "random_features", "axes": {}}, "axes"),
        ({"method": "random_features", "training": {"l2": 1}}, "training.l2"),
    ],
)
def test_a_bad_sweep_is_refused_by_its_field(settings, field):
    with pytest.raises(Refusal) as refused:
        sweep(**settings)
    assert refused.value.field == field
