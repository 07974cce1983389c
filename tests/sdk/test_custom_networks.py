import re
from typing import get_args

import numpy as np
import pytest

import descentlab
from descentlab import Refusal
from descentlab.data.library import MemoryLibrary
from descentlab.experiments.run import Run
from descentlab.experiments.setup import resolve
from descentlab.spec.train import TrainSpec
from descentlab.spec.training import Optimizer

torch = pytest.importorskip("torch")
nn = torch.nn

QUIET = {"progress": False}
HERE = {"workers": 1, **QUIET}
BLOBS = {"source": "blobs", "samples": 24, "classes": 3}
# With three inputs, a comparison has no surface to work out.
CLOUD = {
    "source": "points",
    "x": np.random.default_rng(0).normal(size=(18, 3)).tolist(),
    "y": list("abc") * 6,
}
EXACT = {"dtype": "float64", "batch_size": "full", "epochs": 15}


def dense_twin(data, cost=None):
    """Makes the module that the engine's two tanh layers start as."""

    def make(width):
        model, training = {"hidden": [width] * 2}, EXACT | {"cost": cost, "epochs": 0}
        start = descentlab.train(data=data, model=model, training=training, **QUIET)
        layers = []
        for given in start.weights["layers"]:
            linear = nn.Linear(*given["weight"].shape[::-1], dtype=torch.float64)
            linear.load_state_dict({name: torch.tensor(array) for name, array in given.items()})
            layers += [linear, nn.Tanh()]
        return nn.Sequential(*layers[:-1])

    return make


def small_dense(width):
    return nn.Sequential(nn.LazyLinear(width), nn.Tanh(), nn.Dropout(0.2), nn.Linear(width, 3))


def convolutional(width):
    return nn.Sequential(
        nn.Conv2d(1, width, 3),
        nn.BatchNorm2d(width),
        nn.ReLU(),
        nn.AdaptiveMaxPool2d(1),
        nn.Flatten(),
        nn.Linear(width, 1),
    )


def bars(count, seed=0):
    """Noisy 6×6 images, each with a bar that lies or stands."""
    rng = np.random.default_rng(seed)
    images, standing = rng.normal(0, 0.1, (count, 1, 6, 6)), np.arange(count) % 2 == 1
    images[np.arange(count), 0, rng.integers(1, 5, count)] += 1
    images[standing] = images[standing].swapaxes(2, 3)
    return images, np.where(standing, "stands", "lies")


@pytest.mark.parametrize(
    ("data", "training"),
    [
        ({"source": "bumps", "samples": 24}, {"optimizer": "sgd", "l1": 0.3, "l2": 2}),
        ({"source": "moons", "samples": 24}, {"optimizer": "momentum"}),
        (BLOBS, {"optimizer": "adam", "l2": 1}),
        (BLOBS, {"cost": "quadratic"}),
        (BLOBS, {"cost": "binary_cross_entropy", "optimizer": "sgd", "relative_rate": True}),
    ],
)
def test_a_dense_module_trains_as_the_engine_does(data, training):
    change = {"epoch": 9, "set": {"training.optimizer": "adam", "training.learning_rate": 0.02}}
    settings = {"data": data, "training": EXACT | training, "changes": [change], **QUIET}
    ours = descentlab.train(model={"hidden": [5, 5]}, **settings)
    theirs = descentlab.train(network=dense_twin(data, training.get("cost")), width=5, **settings)

    assert theirs.parameters == ours.parameters
    for name, scores in ours.history.items():
        np.testing.assert_allclose(theirs.history[name], scores, rtol=1e-9)
    last = ours.weights["layers"][-1]["weight"]
    np.testing.assert_allclose(theirs.weights["4.weight"], last, rtol=1e-8)


def test_batches_cover_each_row_once_and_a_short_one_is_averaged_over_its_own_size():
    seen = []

    class Level(nn.Module):
        def __init__(self):
            super().__init__()
            self.level = nn.Parameter(torch.zeros(1))

        def forward(self, x):
            seen.extend(x.ravel().tolist() * self.training)
            return self.level.expand(len(x))

    result = descentlab.train(
        np.arange(7.0),
        np.full(7, 2.5),
        network=lambda _: Level(),
        data={"standardize": False, "test_fraction": 0, "task": "regression"},
        training={"optimizer": "sgd", "learning_rate": 0.1, "batch_size": 3, "epochs": 2},
        **QUIET,
    )

    assert sorted(seen[:7]) == sorted(seen[7:]) == list(range(7))
    assert seen[:7] != seen[7:]
    assert result.predict([0.0]) == pytest.approx([2.5 * (1 - 0.9**6)])


def test_a_dense_modules_sweep_and_comparison_equal_the_engines(monkeypatch):
    monkeypatch.setattr("descentlab.experiments.trainers.pytorch.JACOBIAN_NUMBERS", 1000)
    shared = {"data": CLOUD, "training": EXACT, "trials": 1, **HERE}
    swept = {"axes": {"width": [3, 6]}, "kernel_predictors": ["min_norm"], "ridge": 0.1, **shared}
    compared = {"widths": [3, 6], "ridge": 0.1, **shared}
    standard = {"parameterization": "standard", "activation": "tanh"}
    twin = dense_twin(CLOUD)

    engine, custom = descentlab.sweep(**swept), descentlab.sweep(network=twin, **swept)
    assert custom.verdict["text"] == engine.verdict["text"]
    for ours, theirs in zip(engine.cells, custom.cells, strict=True):
        assert theirs["metrics"] == pytest.approx(ours["metrics"])
        assert theirs["weight_norm"] == pytest.approx(ours["weight_norm"])
        assert theirs["kernel"]["min_norm"]["test_mse"] == pytest.approx(
            ours["kernel"]["min_norm"]["test_mse"]
        )

    engine = descentlab.ntk(model=standard, **compared)
    custom = descentlab.ntk(network=twin, **compared)
    for ours, theirs in zip(engine.cells, custom.cells, strict=True):
        for name in ("gap", "kernel_drift", "weight_drift", "learning_rate", "test_mse"):
            assert theirs[name] == pytest.approx(ours[name])
    assert not custom.theory["covered"]
    with pytest.raises(Refusal, match="only for dense networks"):
        custom.predict([[0, 0, 0]], "infinite")


def test_a_convolutional_network_learns_images_and_is_compared_with_its_linearisation():
    (images, labels), (new, answers) = bars(40), bars(20, seed=1)
    shared = {"network": convolutional, "trials": 1, **HERE}
    swept = descentlab.sweep(
        images, labels, axes={"width": [2, 8]}, training={"epochs": 60}, **shared
    )
    compared = descentlab.ntk(images, labels, widths=[4, 16], training={"epochs": 10}, **shared)

    assert [cell["parameters"] for cell in swept.cells] == [13 * 2 + 1, 13 * 8 + 1]
    assert swept.predict(new, width=8, **QUIET).tolist() == answers.tolist()
    assert compared.cells[1]["train_mse"]["linearized"] < 1e-8
    assert compared.cells[1]["gap"] > 0
    assert np.mean(compared.predict(new, "linearized") == answers) > 0.7
    assert list(swept.plot().data[-1].x) == [2, 8]
    assert list(compared.plot().data[0].x) == [4, 16]


def test_cells_are_the_same_in_other_processes_and_leave_the_callers_draws_alone():
    settings = {"data": BLOBS, "axes": {"width": [4]}, "trials": 2, "training": {"epochs": 5}}
    state, threads = torch.get_rng_state(), torch.get_num_threads()

    def local_function(width):
        return nn.Sequential(nn.LazyLinear(width), nn.Dropout(0.2), nn.Linear(width, 3))

    here = descentlab.sweep(network=local_function, **settings, **HERE)
    apart = descentlab.sweep(network=local_function, workers=2, **settings, **QUIET)

    assert here.cells == apart.cells
    assert here.cells[0]["weight_norm"] != here.cells[1]["weight_norm"]
    assert here.model(trial=1, **QUIET).metrics == here.cells[1]["metrics"]
    assert torch.equal(torch.get_rng_state(), state)
    assert torch.get_num_threads() == threads


def test_a_recurrent_module_takes_byte_sequences_and_is_saved_whatever_its_names(tmp_path):
    class Reader(nn.Module):
        def __init__(self, width):
            super().__init__()
            self.cells = nn.ModuleList([nn.LSTM(2, width, batch_first=True)])
            self.history = nn.Linear(width, 1)

        def forward(self, x):
            assert 0 <= x.min() <= x.max() <= 1
            return self.history(self.cells[0](x)[0][:, -1])

    x = np.random.default_rng(0).integers(0, 256, (8, 3, 2), np.uint8)
    settings = {"x": x, "y": x.mean(axis=(1, 2)), "network": Reader, "training": {"epochs": 2}}
    compared = descentlab.ntk(widths=[4], trials=1, **settings, **HERE)
    trained = descentlab.train(**settings, **QUIET)
    again = descentlab.load(trained.save(tmp_path / "reader.safetensors"), network=Reader)

    assert compared.cells[0]["train_mse"]["linearized"] < 1e-4
    np.testing.assert_array_equal(again.predict(x), trained.predict(x))


def test_frozen_and_unused_parameters_and_the_callers_module_stay_as_they_were():
    module = nn.Sequential(nn.Linear(3, 6).requires_grad_(False), nn.Tanh(), nn.Linear(6, 3))
    module.unused = nn.Parameter(torch.ones(2))
    before = {name: part.clone() for name, part in module.state_dict().items()}
    settings = {"network": lambda _: module, "data": CLOUD, "training": EXACT}
    cell = descentlab.ntk(widths=[6], trials=1, **settings, **HERE).cells[0]

    # What is left to train is linear.
    assert cell["gap"] < 1e-12
    assert (cell["parameters"], cell["kernel"]["rank"]) == (23, 21)
    assert all(torch.equal(module.state_dict()[name], part) for name, part in before.items())


@pytest.mark.parametrize("ending", ["safetensors", "json"])
def test_a_saved_run_predicts_again_given_its_network(tmp_path, ending):
    images, labels = bars(20)
    result = descentlab.train(
        images, labels, network=convolutional, width=3, training={"epochs": 3}, **QUIET
    )
    path = result.save(tmp_path / f"run.{ending}")

    again = descentlab.load(path, network=convolutional)
    np.testing.assert_array_equal(again.probabilities(images), result.probabilities(images))
    assert again.module[1].num_batches_tracked == 3
    with pytest.raises(Refusal, match="holds no code"):
        descentlab.load(path).predict(images)
    with pytest.raises(Refusal, match="not the network that was saved"):
        descentlab.load(path, network=small_dense).predict(images)


def test_a_module_that_blows_up_is_reported_as_diverged():
    training = {"optimizer": "sgd", "learning_rate": 1e6, "epochs": 20}
    settings = {"data": {"source": "sine"}, "axes": {"width": [1]}, "trials": 1, **HERE}
    result = descentlab.sweep(network=lambda _: nn.Linear(1, 1), training=training, **settings)

    assert result.cells[0]["status"] == "diverged"


@pytest.mark.parametrize(
    ("settings", "field", "words"),
    [
        ({"network": nn.Linear(2, 3)}, "network", "Give a function"),
        ({"network": lambda width: width}, "network", "not int"),
        ({"network": lambda _: nn.Linear(5, 3)}, "network", "batch of shape (2, 2)"),
        ({"network": lambda _: nn.Linear(2, 4)}, "network", "(2, 3), not (2, 4)"),
        ({"network": lambda _: nn.GRU(2, 3)}, "network", "not tuple"),
        ({"data": {"source": "moons"}}, "network", "Two classes share one output"),
        ({"network": lambda _: nn.ZeroPad1d((0, 1))}, "network", "no parameter"),
        ({"model": {"activation": "relu"}}, "model.activation", "its own"),
        ({"model": {"hidden": [4, 4]}}, "model.hidden", "its own"),
        ({"training": {"dropout": 0.5}}, "training.dropout", "its own"),
        ({"axes": {"model.init": ["he"]}}, "axes.model.init", "its own"),
        ({"kernel_predictors": ["infinite"]}, "kernel_predictors", "no known"),
        ({"method": "random_features"}, "method", "by descent"),
        ({"width": 4}, "width", "already listed"),
    ],
)
def test_what_cannot_work_is_refused_with_its_cause(settings, field, words):
    sound = {"network": small_dense, "data": BLOBS, "axes": {"width": [2]}, "trials": 1}
    with pytest.raises(Refusal, match=re.escape(words)) as refused:
        descentlab.sweep(**sound | settings, **HERE)

    assert refused.value.field == field


@pytest.mark.parametrize("optimizer", get_args(Optimizer))
def test_a_module_goes_on_from_a_checkpoint_with_the_same_bits(optimizer):
    from descentlab.experiments.trainers.pytorch import TorchBackend

    def make(width):
        layers = nn.Linear(2, width), nn.BatchNorm1d(width), nn.Dropout(0.2), nn.Linear(width, 1)
        return nn.Sequential(*layers)

    training = {"optimizer": optimizer, "epochs": 8, "patience": 8}
    changes = [{"epoch": 4, "set": {"training.optimizer": "momentum"}}]
    spec = TrainSpec.parse({"model": {"hidden": [5]}, "training": training, "changes": changes})
    setup, backend = resolve(spec, MemoryLibrary()), TorchBackend(make, (2,))
    for epoch in (0, 2, 4, 6):
        whole = Run(setup, trainer=backend.trainer(setup))
        whole.advance(epoch)
        resumed = Run(setup, whole.checkpoint(), backend.trainer(setup))
        np.testing.assert_equal(resumed.advance().columns, whole.advance().columns)
        np.testing.assert_equal(resumed.kept.network.named(), whole.kept.network.named())


def test_a_custom_networks_spec_and_weights_refuse_another_network(tmp_path, server):
    def making(*middle):
        return lambda width: nn.Sequential(nn.Linear(2, width), *middle, nn.Linear(width, 1))

    make = making(nn.LeakyReLU(0.1))
    run = descentlab.train(network=make, epochs=2, **HERE)
    assert descentlab.run(run.spec, network=make, **HERE).metrics == run.metrics
    with pytest.raises(Refusal, match="custom network"):
        descentlab.run(run.spec)
    assert "custom network" in server.http.post("api/jobs", json=run.spec).json()["message"]
    with pytest.raises(Refusal, match="outputs differ"):
        descentlab.load(run.save(tmp_path / "run"), network=making(nn.LeakyReLU(0.5)))
    sweep = descentlab.sweep(network=make, axes={"width": [2]}, trials=1, epochs=1, **HERE)
    with pytest.raises(Refusal, match="not the network"):
        descentlab.load(sweep.save(tmp_path / "sweep"), network=making(nn.Tanh()))
