"""When a run counts as diverged, and what to tell its user."""

from typing import Any

from descentlab.spec.train import TrainSpec
from descentlab.spec.training import Training

# Adam's steps are bounded, so a hopeless rate can leave the cost huge but finite for ever.
BLOW_UP = 1e6


def divergence_report(spec: TrainSpec, epoch: int, training: Training) -> dict[str, Any]:
    """`training` holds the settings that were in force."""
    if epoch == 0:
        advice = "The cost overflows before any step. Use smaller starting weights or fewer layers."
    else:
        advice = (
            f"The cost blew up at epoch {epoch:,}, and the last finite weights are kept. "
            f"Try a learning rate of {training.learning_rate / 10:.3g} or lower."
        )
    if not spec.data.standardize:
        advice += " Standardising the data may also help."
    return {"epoch": epoch, "advice": advice}
