from typing import get_args

import numpy as np
import pytest

from descentlab.engine import kernels
from descentlab.engine.architecture import Architecture
from descentlab.engine.costs import Objective
from descentlab.engine.descent import Descent
from descentlab.engine.network import Network
from descentlab.spec.model import Model
from descentlab.spec.training import Optimizer, Training
from tests.engine.cases import pick, random_case
from tests.oracle import Oracle, dropout_draws, row_order


def trained(network, x, y, objective=Objective.QUADRATIC, seed=0, **settings):
    training = Training(**settings)
    descent = Descent(network, objective, training, seed, {"train": (x, y)})
    descent.descend(training.epochs)
    return descent


@pytest.mark.parametrize("optimizer", get_args(Optimizer))
@pytest.mark.parametrize("seed", range(60))
def test_a_run_agrees_with_the_oracle(seed, optimizer):
    case = random_case(seed, widths=(1, 3, 8, 17, 33, 70, 200), rows=(1, 2, 7, 23, 110, 400))
    settings = {
        "optimizer": optimizer,
        "learning_rate": 0.002,
        "epochs": 3,
        "batch_size": pick(case.rng, 1 + len(case.x) // 30, 10, 100, 1000, "full"),
        "l1": pick(case.rng, 0, 0.3),
        "l2": pick(case.rng, 0, 0.5),
        "dropout": pick(case.rng, 0, 0.125),
    }
    descent = trained(case.network, case.x, case.y, case.objective, seed, **settings)
    case.oracle.train(case.x, case.targets, Training(**settings), seed)
    np.testing.assert_allclose(case.network.flat(), case.oracle.flat(), atol=1e-8)
    assert descent.score("train")["cost"] == pytest.approx(case.oracle.cost(case.x, case.targets))


@pytest.mark.parametrize("optimizer", ["sgd", "momentum"])
@pytest.mark.parametrize("seed", range(25))
def test_a_float32_run_agrees_with_the_oracle(seed, optimizer):
    case = random_case(seed, "float32")
    settings = {"optimizer": optimizer, "learning_rate": 0.002, "epochs": 2, "batch_size": 10}
    trained(case.network, case.x, case.y, case.objective, seed, l2=0.5, **settings)
    case.oracle.train(case.x, case.targets, Training(l2=0.5, **settings), seed)
    np.testing.assert_allclose(case.network.flat(), case.oracle.flat(), atol=2e-5)


@pytest.mark.parametrize("optimizer", ["sgd", "momentum", "adam"])
def test_a_run_agrees_with_pytorch(optimizer):
    torch = pytest.importorskip("torch", reason="PyTorch is not installed")
    model = Model(hidden=[{"units": 7, "layer_norm": True}], activation="gelu", input_norm=True)
    network = Network.initialised(Architecture.of(model, 4, 3, "float64"), 0)
    nn = torch.nn
    twin = nn.Sequential(
        nn.LayerNorm(4), nn.Linear(4, 7), nn.LayerNorm(7), nn.GELU(), nn.Linear(7, 3)
    ).double()
    nn.utils.vector_to_parameters(torch.tensor(network.flat()), twin.parameters())
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(30, 4)), rng.integers(3, size=30)
    if optimizer == "adam":
        stepper = torch.optim.Adam(twin.parameters(), 0.01)
    else:
        stepper = torch.optim.SGD(twin.parameters(), 0.01, 0.9 * (optimizer == "momentum"))
    for _ in range(20):
        stepper.zero_grad()
        nn.functional.cross_entropy(twin(torch.tensor(x)), torch.tensor(y)).backward()
        stepper.step()

    objective = Objective.SOFTMAX_CROSS_ENTROPY
    trained(network, x, y, objective, optimizer=optimizer, epochs=20, batch_size="full")
    expected = nn.utils.parameters_to_vector(twin.parameters()).detach().numpy()
    np.testing.assert_allclose(network.flat(), expected, atol=1e-11)


def test_one_step_worked_by_hand():
    network = Network(Architecture.of(Model(hidden=[]), 1, 1, "float64"))
    network.set_flat(np.array([2.0, 1.0]))
    x, y = np.array([[1.0], [3.0]]), np.array([[2.0], [4.0]])
    trained(network, x, y, optimizer="sgd", learning_rate=0.1, l1=0.4, l2=1, epochs=1)
    # The errors are 1 and 3, so w ← (1 − 0.05) 2 − 0.02 − 0.1 (1 + 9)/2 and b ← 1 − 0.1 (1 + 3)/2.
    assert network.flat() == pytest.approx([1.38, 0.8])


def test_a_weight_can_leave_zero_under_l1():
    network = Network(Architecture.of(Model(hidden=[]), 1, 1))
    trained(network, np.ones((1, 1)), np.ones((1, 1)), optimizer="sgd", l1=0.1, epochs=1)
    assert network.layers[0].weight[0, 0] == pytest.approx(0.01)


def test_adams_first_step_moves_each_weight_by_the_rate():
    network = Network.initialised(Architecture.of(Model(), 3, 1), 0)
    before, rng = network.flat(), np.random.default_rng(0)
    trained(network, rng.normal(size=(20, 3)), rng.normal(size=(20, 1)), epochs=1)
    np.testing.assert_allclose(np.abs(network.flat() - before), 0.01, rtol=0.01)


def test_evaluation_under_dropout_is_deterministic_and_unscaled():
    network = Network.initialised(Architecture.of(Model(), 3, 1), 0)
    x, y = np.random.default_rng(0).normal(size=(20, 3)), np.ones((20, 1))
    descent = trained(network, x, y, dropout=0.1, epochs=2)
    assert descent.score("train") == descent.score("train")
    without_dropout = Oracle(Model(), network.weights(), "QUADRATIC").cost(x, y)
    assert descent.score("train")["cost"] == pytest.approx(without_dropout, 1e-5)


def test_dropout_draws_are_uniform_and_unrelated():
    draws = [dropout_draws(0, epoch, layer, 400, 50) for epoch in (0, 1) for layer in (1, 2)]
    series = [*draws, np.roll(draws[0], 1), np.roll(draws[0], 50)]
    assert np.abs(np.corrcoef([each.ravel() for each in series]) - np.eye(6)).max() < 0.03
    assert np.mean(np.array(draws) < 0.1) == pytest.approx(0.1, abs=0.005)


def test_every_order_of_the_rows_is_as_likely():
    orders = [row_order(0, epoch, 3) for epoch in range(6000)]
    _, counts = np.unique(orders, axis=0, return_counts=True)
    np.testing.assert_allclose(counts, [1000] * 6, atol=120)


@pytest.mark.parametrize(
    ("optimizer", "code", "moments"),
    [
        ("sgd", 0, []),
        ("momentum", 1, ["first_moment"]),
        ("adam", 2, ["first_moment", "second_moment"]),
    ],
)
def test_a_checkpoint_keeps_its_released_format(optimizer, code, moments):
    network = Network.initialised(Architecture.of(Model(), 3, 1), 0)
    descent = trained(network, np.ones((4, 3)), np.ones((4, 1)), optimizer=optimizer, epochs=2)
    descent.settle()
    saved = descent.save()
    assert list(saved) == ["parameters", "progress", *moments]
    assert saved["progress"][:2].tolist() == [2, code]


def test_no_architecture_needs_a_recompile():
    for seed in range(10):
        case = random_case(seed, "float32")
        trained(case.network, case.x, case.y, case.objective, epochs=1).score("train")
    for kernel in (kernels.descend, kernels.evaluate):
        precisions = [str(signature[1].dtype) for signature in kernel.signatures]
        assert precisions.count("float32") == 1
