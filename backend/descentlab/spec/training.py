"""The cost, the optimiser and the regularisation."""

from typing import Annotated, Literal

from pydantic import Discriminator, Field, Tag

from descentlab.spec.base import MAX_EPOCHS, MAX_MAGNITUDE, Spec
from descentlab.spec.model import Dropout

Cost = Literal["quadratic", "binary_cross_entropy", "softmax_cross_entropy"]
Optimizer = Literal["sgd", "momentum", "adam"]
Dtype = Literal["float32", "float64"]
BatchSize = Annotated[
    Annotated[int, Field(ge=1, le=2**31), Tag("<rows>")]
    | Annotated[Literal["full"], Tag("<full>")],
    Discriminator(lambda size: "<full>" if isinstance(size, str) else "<rows>"),
]


class Training(Spec):
    """How the network learns."""

    cost: Cost | None = None
    """What training minimises; by default it suits the task."""
    class_weight: Literal["balanced"] | None = Field(None, title="Class weights")
    """`balanced` weights each row's cost so that every class counts the same in all."""
    optimizer: Optimizer = Field("adam", title="Optimiser")
    """How a gradient becomes a step."""
    learning_rate: float = Field(0.01, gt=0, le=MAX_MAGNITUDE)
    """The size η of each step."""
    relative_rate: bool = False
    """Count the rate in units of n/λmax of the starting tangent kernel."""
    batch_size: BatchSize = 32
    """Rows for each step: 1 is stochastic descent, `full` is batch descent."""
    epochs: int = Field(200, ge=0, le=MAX_EPOCHS)
    """Passes over the training rows. Without it, your own rows get the default model."""
    l1: float = Field(0.0, ge=0, le=MAX_MAGNITUDE)
    """Adds (λ/n) Σ|w| to the cost, which pushes small weights to zero."""
    l2: float = Field(0.0, ge=0, le=MAX_MAGNITUDE)
    """Adds (λ/2n) Σw² to the cost, which shrinks large weights most."""
    dropout: Dropout = 0.0
    """The chance that a hidden unit is left out of a step."""
    patience: int | None = Field(None, ge=1, le=MAX_EPOCHS, title="Early stopping")
    """Stop after this many epochs with no lower validation cost, and keep the best."""
    refit: bool = False
    """After early stopping, train the best model on with the validation rows too, and keep that."""
    dtype: Dtype = Field("float32", title="Precision")
    """float64 is more exact and about half as fast."""
