"""scikit-learn's turn, on the work that its perceptrons can express."""

import warnings
from collections.abc import Callable
from typing import Any

from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier, MLPRegressor

from benchmarks.peers.work import Train, Work
from descentlab.engine.costs import Objective

warnings.simplefilter("ignore", ConvergenceWarning)
ACTIVATIONS = {"sigmoid": "logistic", "tanh": "tanh", "relu": "relu", "linear": "identity"}


def prepare(work: Work) -> Train | None:
    model, training, objective = work.setup.spec.model, work.training, work.setup.objective
    is_regression = objective == Objective.QUADRATIC
    if (
        work.scored
        or model.activation not in ACTIVATIONS
        or objective == Objective.SIGMOID_QUADRATIC
        or training.dropout
        or model.input_norm
        or any(layer.layer_norm for layer in model.layers)
    ):
        return None
    # Class indices choose a softmax, and a matrix of 0 and 1 chooses sigmoids.
    y = (
        work.setup.data.train.y
        if objective == Objective.SOFTMAX_CROSS_ENTROPY
        else work.y.squeeze()
    )

    def train() -> Callable[[], dict[str, Any]]:
        perceptron = (MLPRegressor if is_regression else MLPClassifier)(
            hidden_layer_sizes=[layer.units for layer in model.layers],
            activation=ACTIVATIONS[model.activation],
            solver="adam" if training.optimizer == "adam" else "sgd",
            momentum=0.9 * (training.optimizer == "momentum"),
            nesterovs_momentum=False,
            alpha=0,
            batch_size=work.batch,
            shuffle=work.batch < len(work.x),
            learning_rate_init=training.learning_rate,
            max_iter=training.epochs,
            n_iter_no_change=training.epochs,
            random_state=0,
        )
        # It has no public way to start from given weights.
        starts = ((layer.weight.T.copy(), layer.bias.copy()) for layer in work.start.layers)
        perceptron._init_coef = lambda *_: next(starts)
        perceptron.fit(work.x, y)
        layers = zip(perceptron.coefs_, perceptron.intercepts_, strict=True)
        return lambda: {"layers": [{"weight": weight.T, "bias": bias} for weight, bias in layers]}

    return train
