import pytest

from descentlab.spec.job import JOB_SPEC, parse_job
from descentlab.spec.model import Model
from descentlab.spec.ntk import NtkSpec
from descentlab.spec.refusal import Refusal
from descentlab.spec.training import Training
from descentlab.tangent.infinite import departures


def test_part_of_a_group_keeps_the_regimes_other_settings():
    spec = parse_job({"kind": "ntk", "model": {"activation": "erf"}, "training": {"epochs": 7}})
    run = spec.train_spec(width=5).with_settings({"model.bias_std": 0.3, "training.epochs": 9})

    assert (spec.model.activation, spec.training.epochs) == ("erf", 7)
    assert not departures(spec.model, spec.training)
    assert not departures(run.model, run.training)
    assert run.training.relative_rate
    assert NtkSpec(model=Model(activation="erf")).model == spec.model


def test_a_given_rate_is_the_plain_step_size_unless_it_is_called_relative():
    for given in ({"learning_rate": 0.01}, Training(learning_rate=0.01)):
        training = NtkSpec(training=given).training
        assert (training.learning_rate, training.relative_rate) == (0.01, False)
        assert (training.optimizer, training.batch_size) == ("sgd", "full")
    assert NtkSpec(training={"learning_rate": 1, "relative_rate": True}).training.relative_rate


def test_a_stored_spec_reads_back_the_same():
    spec = parse_job({"kind": "ntk", "model": {"parameterization": "standard"}, "ridge": 2})

    assert JOB_SPEC.validate_json(spec.model_dump_json()) == spec


def test_the_schema_shows_the_defaults_that_apply():
    definitions = JOB_SPEC.json_schema()["$defs"]
    for kind, name in (("ntk", "NtkSpec"), ("train", "TrainSpec")):
        for group in ("model", "training"):
            reference = definitions[name]["properties"][group]["$ref"].split("/")[-1]
            described = definitions[reference]["properties"]
            defaults = {setting: about["default"] for setting, about in described.items()}
            assert defaults == parse_job({"kind": kind, group: {}}).model_dump()[group]


def test_widths_keep_a_stacks_ratios_and_trials_keep_the_data():
    spec = parse_job({"kind": "ntk", "seed": 3, "model": {"hidden": [2, 6]}})
    first, second = spec.train_spec(10, trial=0), spec.train_spec(10, trial=1)

    assert first.model.hidden == [10, 30]
    assert first.seed == first.data.seed == second.data.seed == 3 != second.seed


@pytest.mark.parametrize(
    ("settings", "field"),
    [
        ({"widths": []}, "widths"),
        ({"widths": [8, 8]}, "widths"),
        ({"widths": [10**9]}, "widths.0"),
        ({"trials": 0}, "trials"),
        ({"ridge": -1}, "ridge"),
        ({"model": {"depth": 2}}, "model.depth"),
        ({"training": 3}, "training"),
    ],
)
def test_bad_settings_are_refused_by_name(settings, field):
    with pytest.raises(Refusal) as refused:
        parse_job({"kind": "ntk", **settings})
    assert refused.value.field == field
