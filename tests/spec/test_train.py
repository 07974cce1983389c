import math

import pytest

from descentlab.spec.job import JOB_SPEC, parse_job
from descentlab.spec.refusal import Refusal


@pytest.mark.parametrize(
    ("settings", "field"),
    [
        ({"model": {"hidden": [10**9]}}, "model.hidden.0"),
        ({"model": {"hidden": [{"units": 0}]}}, "model.hidden.0.units"),
        ({"model": {"hidden": [16_000] * 3}}, "model.hidden"),
        ({"model": {"hidden": [1] * 65}}, "model.hidden"),
        ({"data": {"samples": 10**9}}, "data.samples"),
        ({"data": {"source": "spirals"}}, "data"),
        ({"data": {"source": "xor", "classes": 3}}, "data.classes"),
        ({"data": {"test_fraction": 0.6, "validation_fraction": 0.4}}, "data.validation_fraction"),
        ({"data": {"source": "points", "x": [[math.nan]], "y": [1]}}, "data.x.0.0"),
        ({"data": {"source": "points", "x": [[1]], "y": [math.nan]}}, "data.y"),
        ({"data": {"source": "points", "x": [[1], [2]], "y": [1, "a"]}}, "data.y"),
        ({"data": {"source": "points", "x": [[1], [1, 2]], "y": [1, 2]}}, "data.x"),
        ({"training": {"learning_rate": math.nan}}, "training.learning_rate"),
        ({"training": {"batch_size": "all"}}, "training.batch_size"),
        ({"training": {"rate": 1}}, "training.rate"),
        ({"changes": [{"epoch": 1, "set": {"model.hidden": [2]}}]}, "model.hidden"),
        ({"changes": [{"epoch": 1, "set": {"training.l1": -1}}]}, "training.l1"),
        ({"changes": [{"epoch": 2}, {"epoch": 1}]}, "changes"),
    ],
)
def test_a_refusal_names_the_field(settings, field):
    with pytest.raises(Refusal) as refusal:
        parse_job(settings)
    assert refusal.value.field == field


def test_a_spec_survives_json():
    spec = parse_job({"model": {"hidden": [2, {"units": 3}]}}).changed(4, {"training.l2": 1})
    assert JOB_SPEC.validate_json(spec.model_dump_json()) == spec


def test_settings_are_set_by_dotted_path():
    spec = parse_job({"seed": 3}).with_settings({"model.hidden.1": 5, "data.source": "auto_mpg"})
    assert (spec.seed, spec.model.hidden, spec.data.source) == (3, [16, 5], "auto_mpg")
    with pytest.raises(Refusal, match="no such setting"):
        spec.with_settings({"model.hidden.2": 5})


def test_a_fork_drops_later_changes_and_keeps_earlier_ones():
    spec = parse_job({}).changed(2, {"training.l2": 1}).changed(9, {"training.l1": 1})
    training = spec.forked(5, {"training.dropout": 0.5}).training_at(100)
    assert (training.l1, training.l2, training.dropout) == (0, 1, 0.5)
    with pytest.raises(Refusal, match="fork at epoch 0"):
        spec.forked(5, {"model.hidden": [3]})
    assert spec.forked(0, {"model.hidden": [3]}) == parse_job({"model": {"hidden": [3]}})


def test_a_stored_spec_can_be_forked_onto_other_data():
    stored = JOB_SPEC.validate_json(parse_job({"data": {"label_noise": 0.1}}).model_dump_json())
    data = stored.forked(0, {"data.source": "auto_mpg"}).data
    assert (data.source, data.label_noise) == ("auto_mpg", 0.1)
