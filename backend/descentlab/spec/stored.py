"""Data sources that live in a library: MNIST and uploaded tables."""

from typing import Literal

from pydantic import Field

from descentlab.spec.split import Split


class MnistData(Split):
    """Handwritten digits."""

    source: Literal["mnist", "mnist_sample"] = Field(
        title="Data", description="All of MNIST, or the sample that ships with Descent Lab."
    )


class TableData(Split):
    """An uploaded table."""

    source: Literal["table"] = Field(title="Data", description="An uploaded table.")
    dataset: str = Field(max_length=64, title="Table", description="The id of the uploaded table.")
    target: str = Field(max_length=1000, title="Target", description="The column to predict.")


StoredData = MnistData | TableData
