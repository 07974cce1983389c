"""Data sources that live in a library: MNIST and uploaded tables."""

from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, Tag, field_validator, model_validator

from descentlab.spec.base import Spec
from descentlab.spec.limits import MAX_OUTPUTS
from descentlab.spec.refusal import Refusal
from descentlab.spec.split import Split, Task

MAX_TABLE_COLUMNS = 5_000
MAX_NAME_LENGTH = 300
# No dot or slash, so an id can never be a path.
DATASET_ID = r"^[A-Za-z0-9_-]{1,64}$"
MNIST_TEST_SHARE = 1 / 7

ColumnName = Annotated[str, Field(max_length=MAX_NAME_LENGTH)]
ColumnType = Literal["number", "category", "text"]
Separator = Literal[",", ";", "\t", "|", " "]
DecimalMark = Literal[".", ","]
Target = Annotated[
    Annotated[ColumnName, Tag("<one>")]
    | Annotated[list[ColumnName], Field(min_length=1, max_length=MAX_OUTPUTS), Tag("<many>")],
    Discriminator(lambda target: "<many>" if isinstance(target, list) else "<one>"),
]


class MnistData(Split):
    """Handwritten digits."""

    source: Literal["mnist", "mnist_sample"] = Field(
        title="Data", description="All of MNIST, or the sample that ships with Descent Lab."
    )
    digits: list[Annotated[int, Field(ge=0, le=9)]] | None = Field(
        None, max_length=10, title="Digits", description="Use only these digits; by default all."
    )
    images: int | None = Field(
        None,
        ge=20,
        le=70_000,
        title="Images",
        description="Use at most this many images, shared out between the parts of the split.",
    )
    test_fraction: float | None = Field(
        None,
        ge=0,
        lt=1,
        title="Test share",
        description="Split the images at random with this test share; by default, as MNIST is.",
    )
    standardize: bool = Field(
        False,
        title="Standardise",
        description="Scale each pixel to mean 0 and spread 1; by default pixels run from 0 to 1.",
    )

    @field_validator("digits")
    @classmethod
    def _at_least_two(cls, digits: list[int] | None) -> list[int] | None:
        if digits is not None and len(set(digits)) < 2:
            raise ValueError("Choose at least two different digits.")
        return digits and sorted(set(digits))

    @model_validator(mode="before")
    @classmethod
    def _any_share_replaces_the_fixed_split(cls, settings: Any) -> Any:
        if (
            isinstance(settings, dict)
            and settings.get("validation_fraction") is not None
            and settings.get("test_fraction") is None
        ):
            return {**settings, "test_fraction": MNIST_TEST_SHARE}
        return settings


class TableData(Split):
    """An uploaded table."""

    source: Literal["table"] = Field(title="Data", description="An uploaded table.")
    dataset: str = Field(
        pattern=DATASET_ID, title="Table", description="The id of the uploaded table."
    )
    target: Target = Field(
        title="Target", description="The column to predict, or several columns of numbers."
    )
    task: Task | None = Field(
        None, title="Task", description="By default, text and a few whole numbers are classes."
    )
    inputs: list[ColumnName] | None = Field(
        None,
        min_length=1,
        max_length=MAX_TABLE_COLUMNS,
        title="Inputs",
        description="The columns to learn from; by default all but identifiers and free text.",
    )


class Reading(Spec):
    """How to read a table's file. Whatever is not given is worked out from the file."""

    header: bool | None = Field(
        None, title="Header", description="Whether the table's first row holds the column names."
    )
    skip_rows: int | None = Field(
        None, ge=0, le=1000, title="Lines above", description="Lines to skip above the table."
    )
    separator: Separator | None = Field(
        None, title="Separator", description="What parts the cells; a space means any white space."
    )
    decimal: DecimalMark | None = Field(
        None, title="Decimal mark", description="Whether one and a half is 1.5 or 1,5."
    )
    sheet: str | None = Field(
        None, max_length=MAX_NAME_LENGTH, title="Sheet", description="The workbook's sheet to read."
    )
    types: dict[ColumnName, ColumnType] = Field(
        {}, max_length=MAX_TABLE_COLUMNS, title="Types", description="Types by column name."
    )

    @classmethod
    def under(cls, field: str, settings: object) -> Self:
        """`parse`, for settings that the user gave as `field`."""
        try:
            return cls.parse(settings)
        except Refusal as refusal:
            raise Refusal(refusal.message, ".".join(filter(None, [field, refusal.field]))) from None


StoredData = MnistData | TableData
