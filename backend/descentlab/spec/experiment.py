"""What every kind of job has."""

from pydantic import Field

from descentlab.spec.base import Seed, Spec
from descentlab.spec.data import Data, GeneratedData
from descentlab.spec.model import Model
from descentlab.spec.training import Training


class Experiment(Spec):
    """Data, a network and a way to train it."""

    name: str | None = Field(None, max_length=200, title="Name", description="A name for the job.")
    seed: Seed = Field(
        0, title="Seed", description="Fixes every random draw: the same spec gives the same run."
    )
    data: Data = GeneratedData()
    model: Model = Model()
    training: Training = Training()
    pace: float | None = Field(
        None,
        ge=0.01,
        le=1e6,
        title="Speed",
        description="Epochs a second, for watching a training run; without it, full speed.",
    )
    start_paused: bool = Field(False, description="Wait for `resume` or `step` before starting.")
    scratch: bool = Field(
        False, description="Unsaved work: it stops when nobody watches, and later expires."
    )
