"""Settings that every data source has."""

from typing import Literal, Self

from pydantic import Field, model_validator

from descentlab.spec.base import Seed, Spec
from descentlab.spec.limits import MAX_ROWS
from descentlab.spec.refusal import Refusal

Task = Literal["classification", "regression"]
Feature = Literal["x1", "x2", "x1^2", "x2^2", "x1*x2", "sin(x1)", "sin(x2)"]


class Split(Spec):
    """How a source's rows become training, validation and test rows."""

    test_fraction: float | None = Field(
        0.25, ge=0, lt=1, title="Test share", description="Share of the rows held out for testing."
    )
    validation_fraction: float | None = Field(
        None,
        ge=0,
        lt=1,
        title="Validation share",
        description="Share held out for choosing; none unless early stopping or a search needs it.",
    )
    train_size: int | None = Field(
        None,
        ge=1,
        le=MAX_ROWS,
        title="Training rows",
        description="Train on only this many of the training rows.",
    )
    label_noise: float = Field(
        0.0,
        ge=0,
        le=1,
        title="Label noise",
        description="Share of the training labels that are corrupted. Test labels stay clean.",
    )
    standardize: bool = Field(
        True,
        title="Standardise",
        description="Scale inputs and numeric targets to mean 0 and spread 1 on the training rows.",
    )
    features: list[Feature] | None = Field(
        None,
        min_length=1,
        max_length=7,
        title="Input features",
        description="What the network sees of one or two inputs; by default, just those inputs.",
    )
    seed: Seed | None = Field(
        None,
        title="Data seed",
        description="Fixes the rows, the split and the noise; by default the job's seed does.",
    )

    @model_validator(mode="after")
    def _leave_rows_to_train_on(self) -> Self:
        if (self.test_fraction or 0) + (self.validation_fraction or 0) >= 1:
            raise Refusal(
                "The test and validation shares leave no rows to train on. Lower one of them.",
                "validation_fraction",
            )
        return self
