"""What the theory of lazy training covers, and what to say of the rest."""

from descentlab.spec.model import Model
from descentlab.spec.training import Training

CUSTOM_NETWORK = "The infinite-width limit is known only for dense networks given as layer lists."


def why_no_limit(model: Model | None) -> str | None:
    """None if the kernel tends to one fixed kernel with width. A custom network has no `model`."""
    if model is None:
        return CUSTOM_NETWORK
    if model.parameterization != "ntk":
        return (
            "In the standard parameterization the kernel grows with the width, so it has no "
            "infinite-width limit. The NTK parameterization has one."
        )
    if model.input_norm:
        return (
            "Input normalisation has a few parameters whose share of the kernel stays random at "
            "any width, so there is no one infinite-width limit."
        )
    return None


def departures(model: Model | None, training: Training) -> list[str]:
    """Each way in which a set-up leaves the regime. A custom network has no `model`."""
    dropout = training.dropout or (model and any(layer.dropout for layer in model.layers))
    checks = (
        (model is None, "The network is a custom one, whose scaling with width is not known."),
        (
            model and model.parameterization != "ntk",
            "The parameterization is the standard one, whose kernel grows with the width.",
        ),
        (
            model and model.input_norm,
            "The input is normalised, and that layer stays narrow, so its parameters move.",
        ),
        (
            training.cost != "quadratic",
            "The network minimises a cross-entropy, while its linearisation fits the quadratic "
            "cost. The network's errors are those of its logits.",
        ),
        (
            training.optimizer != "sgd",
            f"The network uses {training.optimizer.title()}, while its linearisation takes "
            "plain steps at half of n/λmax.",
        ),
        (
            training.batch_size != "full",
            "The network steps on batches, while its linearisation takes as many full steps.",
        ),
        (
            training.l1 or training.l2,
            "The network's weights are penalised, and only the network's.",
        ),
        (dropout, "The network trains with dropout, and its linearisation without."),
    )
    return [words for applies, words in checks if applies]
