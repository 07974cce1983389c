import numpy as np
import pytest

import descentlab
from descentlab import Refusal
from tests.experiments.runs import finish, start
from tests.oracle import row_order

COSTS = ["quadratic", "binary_cross_entropy", "softmax_cross_entropy"]


def uneven(classes, rows=260):
    rng = np.random.default_rng(0)
    y = np.minimum(rng.geometric(0.85, rows) - 1, classes - 1)
    return rng.normal(size=(rows, 3)) + y[:, None], y


@pytest.mark.parametrize("batch", [50, "full"])
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("cost", COSTS)
def test_the_engine_agrees_with_pytorch(cost, classes, batch):
    torch = pytest.importorskip("torch", reason="PyTorch is not installed")
    x, y = uneven(classes)
    data = {"source": "points", "x": x.tolist(), "y": y.tolist(), "validation_fraction": 0.2}
    training = {"cost": cost, "class_weight": "balanced", "batch_size": batch, "epochs": 3}
    run = start(data=data, model={"hidden": [4]}, training=training | {"dtype": "float64"})
    nn, parts = torch.nn, run.setup.data.parts
    twin = nn.Sequential(nn.Linear(3, 4), nn.Tanh(), nn.Linear(4, run.setup.outputs)).double()
    nn.utils.vector_to_parameters(torch.tensor(run.trainer.network.flat()), twin.parameters())
    count = len(parts["train"])
    weights = torch.tensor(count / (classes * np.bincount(parts["train"].y)))

    def mean_cost(rows):
        z, labels = twin(torch.tensor(rows.x)), torch.tensor(rows.y)
        if cost == "softmax_cross_entropy":
            return nn.functional.cross_entropy(z, labels, weights, reduction="sum") / len(z)
        targets = nn.functional.one_hot(labels, classes).double()[:, -z.shape[1] :]
        each = nn.functional.binary_cross_entropy_with_logits(z, targets, reduction="none")
        each = (z.sigmoid() - targets) ** 2 / 2 if cost == "quadratic" else each
        return (each.sum(1) * weights[labels]).mean()

    optimizer, size = torch.optim.Adam(twin.parameters(), 0.01), count if batch == "full" else batch
    for epoch in range(3):
        for rows in np.split(row_order(0, epoch, count), range(size, count, size)):
            optimizer.zero_grad()
            mean_cost(parts["train"].at(rows)).backward()
            optimizer.step()
    run.advance()
    flat = nn.utils.parameters_to_vector(twin.parameters()).detach()
    np.testing.assert_allclose(run.kept.network.flat(), flat, atol=1e-9)
    for part, rows in parts.items():
        assert run.metrics[f"{part}_cost"] == pytest.approx(mean_cost(rows).item())


@pytest.mark.parametrize("cost", COSTS)
def test_a_module_is_weighted_as_the_engine_is(cost):
    torch = pytest.importorskip("torch", reason="PyTorch is not installed")

    def make(_):
        layer = torch.nn.Linear(3, 3)
        torch.nn.utils.vector_to_parameters(torch.zeros(12), layer.parameters())
        return layer

    settings = {"cost": cost, "class_weight": "balanced", "batch_size": "full", "epochs": 20}
    settings |= {"dtype": "float64", "optimizer": "sgd", "patience": 20, "refit": True}
    own = descentlab.train(*uneven(3), hidden=[], init="zeros", **settings)
    module = descentlab.train(*uneven(3), network=make, **settings)
    assert module.metrics == pytest.approx(own.metrics)


def test_with_nothing_to_learn_from_each_class_is_as_likely():
    data = {"source": "points", "x": [0] * 100, "y": ["a"] * 90 + ["b"] * 8 + ["c"] * 2}
    training = {"class_weight": "balanced", "batch_size": "full", "epochs": 1000}
    run = finish(data=data, model={"hidden": []}, training=training)
    np.testing.assert_allclose(run.kept.predict([[0]])["probabilities"], 1 / 3, atol=1e-3)


def test_a_rare_class_is_found():
    rng = np.random.default_rng(0)
    y = rng.random(4000) < 0.03
    x = rng.normal(size=(4000, 2)) + y[:, None]
    plain, weighted = (descentlab.train(x, y, class_weight=w) for w in (None, "balanced"))
    assert plain.per_class[1]["recall"] < 0.3
    assert weighted.per_class[1]["recall"] > 0.6


@pytest.mark.parametrize(
    ("call", "source"), [(descentlab.train, "sine"), (descentlab.ntk, "moons")]
)
def test_weights_that_would_do_nothing_are_refused(call, source):
    with pytest.raises(Refusal) as refused:
        call(data=source, class_weight="balanced")
    assert refused.value.field == "training.class_weight"
