"""The data sources, how their rows are split, and how a table's file is read."""

from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, Tag, field_validator, model_validator

from descentlab.spec.base import (
    MAX_INPUTS,
    MAX_MAGNITUDE,
    MAX_OUTPUTS,
    MAX_ROWS,
    Number,
    Seed,
    Spec,
    chosen_by,
)
from descentlab.spec.refusal import Refusal

MAX_FOLDS = 100
MAX_BINS = 100
MAX_TABLE_COLUMNS = 5_000
MAX_NAME_LENGTH = 300
# No dot or slash, so an id can never be a path.
DATASET_ID = r"^[A-Za-z0-9_-]{1,64}$"
MNIST_TEST_SHARE = 1 / 7
MANY_CLASS_GENERATORS = ("spiral", "circles", "blobs")

Task = Literal["classification", "regression"]
Scale = Literal["standard", "robust"]
Feature = Literal["x1", "x2", "x1^2", "x2^2", "x1*x2", "sin(x1)", "sin(x2)"]
ColumnName = Annotated[str, Field(max_length=MAX_NAME_LENGTH)]
ColumnOrNone = Annotated[
    Annotated[ColumnName, Tag("<name>")] | Annotated[Literal[False], Tag("<none>")],
    Discriminator(lambda column: "<none>" if column is False else "<name>"),
]
ColumnType = Literal["number", "category", "date", "text"]
Separator = Literal[",", ";", "\t", "|", " "]
DecimalMark = Literal[".", ","]
Target = Annotated[
    Annotated[ColumnName, Tag("<one>")]
    | Annotated[list[ColumnName], Field(min_length=1, max_length=MAX_OUTPUTS), Tag("<many>")],
    Discriminator(lambda target: "<many>" if isinstance(target, list) else "<one>"),
]
Generator = Literal[
    "spiral", "circles", "xor", "moons", "blobs",
    "sine", "step", "cubic", "plane", "bumps", "two_scales",
]  # fmt: skip


class Split(Spec):
    """How a source's rows become training, validation and test rows."""

    test_fraction: float | None = Field(0.25, ge=0, lt=1, title="Test share")
    """Share of the rows held out for testing."""
    validation_fraction: float | None = Field(None, ge=0, lt=1, title="Validation share")
    """Share held out for choosing; none unless early stopping or a search needs it."""
    stratify: bool = False
    """Give each class the same share of each part. It is on for your own rows."""
    folds: int | None = Field(None, ge=2, le=MAX_FOLDS)
    """Cut the rows that do not test into this many parts, and validate on one of them."""
    fold: int = Field(0, ge=0, lt=MAX_FOLDS)
    """Which of the `folds` validates, counted from 0."""
    train_size: int | None = Field(None, ge=1, le=MAX_ROWS, title="Training rows")
    """Train on only this many of the training rows."""
    label_noise: float = Field(0.0, ge=0, le=1)
    """Share of the training labels that are corrupted. Test labels stay clean."""
    standardize: bool = Field(True, title="Standardise")
    """Scale inputs and numeric targets to mean 0 and spread 1 on the training rows."""
    scaling: Scale = "standard"
    """`robust`, the default for your own rows, resists outliers and leaves 0 and 1 alone."""
    bins: int = Field(0, ge=0, le=MAX_BINS)
    """Cut each number's range into this many bins of equal rows, and add an input for each."""
    features: list[Feature] | None = Field(None, min_length=1, max_length=7, title="Input features")
    """What the network sees of one or two inputs; by default, just those inputs."""
    seed: Seed | None = Field(None, title="Data seed")
    """Fixes the rows, the split and the noise; by default the job's seed does."""

    @model_validator(mode="after")
    def _leave_rows_to_train_on(self) -> Self:
        if (self.test_fraction or 0) + (self.validation_fraction or 0) >= 1:
            raise Refusal(
                "The test and validation shares leave no rows to train on. Lower one of them.",
                "validation_fraction",
            )
        if self.fold >= (self.folds or 1):
            raise Refusal("Count the fold from 0, and give more `folds` than that.", "fold")
        if self.folds and self.validation_fraction is not None:
            raise Refusal(
                "The folds set the validation rows. Leave this out.", "validation_fraction"
            )
        return self


class OwnRows(Split):
    """The user's own rows."""

    stratify: bool = True
    """Give each class the same share of each part."""
    scaling: Scale = "robust"
    """`robust` resists outliers, and leaves columns of 0 and 1 alone; `standard` does neither."""
    task: Task | None = None
    """By default, text and a few whole numbers are classes."""


class GeneratedData(Split):
    """Points drawn at random from a built-in pattern."""

    source: Generator = Field("spiral", title="Data")
    """The pattern to learn."""
    samples: int = Field(500, ge=1, le=MAX_ROWS)
    """How many points to draw in all."""
    noise: float = Field(0.1, ge=0, le=100)
    """Spread of the jitter on each point, or on a regression's target."""
    classes: int = Field(2, ge=2, le=6)
    """How many spiral arms, rings or blobs."""
    turns: float = Field(1.75, gt=0, le=20)
    """How often a spiral arm winds round."""

    @model_validator(mode="after")
    def _classes_suit_the_pattern(self) -> Self:
        if self.classes != 2 and self.source not in MANY_CLASS_GENERATORS:
            raise Refusal(
                f"Only {', '.join(MANY_CLASS_GENERATORS)} take a number of classes. "
                f"Leave it out for {self.source}.",
                "classes",
            )
        return self


class PointsData(OwnRows):
    """Rows given in the spec itself."""

    source: Literal["points"] = Field(title="Data")
    """Rows given inline."""
    x: list[Annotated[list[Number], Field(min_length=1, max_length=MAX_INPUTS)]] = Field(
        min_length=1, max_length=MAX_ROWS
    )
    """A list of inputs for each row."""
    y: list[Any] = Field(max_length=MAX_ROWS)
    """A class label, a number or a list of numbers for each row."""

    @field_validator("x", mode="before")
    @classmethod
    def _one_input_needs_no_inner_list(cls, x: Any) -> Any:
        if isinstance(x, list) and not x:
            raise Refusal("There are no points yet. Draw or give some.")
        if isinstance(x, list) and all(isinstance(row, int | float) for row in x):
            return [[row] for row in x]
        return x

    @model_validator(mode="after")
    def _rows_line_up(self) -> Self:
        if len(self.x) != len(self.y):
            raise Refusal(f"x has {len(self.x)} rows but y has {len(self.y)}.", "y")
        if len({len(row) for row in self.x}) > 1:
            raise Refusal("Every row needs the same number of inputs.", "x")
        if len({len(row) if isinstance(row, list) else None for row in self.y}) > 1:
            raise Refusal("Every row needs the same number of targets.", "y")
        return self

    @field_validator("y")
    @classmethod
    def _targets_are_of_one_kind(cls, y: list[Any]) -> list[Any]:
        """Checked by hand, since a union of the kinds would report an error for each of them."""
        if any(isinstance(row, list) and not 1 <= len(row) <= MAX_OUTPUTS for row in y):
            raise Refusal(f"A row takes 1 to {MAX_OUTPUTS:,} targets.")
        values = [value for row in y for value in (row if isinstance(row, list) else [row])]
        if not all(isinstance(value, str) for value in values) and not all(
            isinstance(value, int | float) and abs(value) <= MAX_MAGNITUDE for value in values
        ):
            raise Refusal("Give every row a text label, or every row finite numbers.")
        return y


class AutoMpgData(Split):
    """The fuel use of 392 cars."""

    source: Literal["auto_mpg"] = Field(title="Data", description="The fuel use of 392 cars.")


class MnistData(Split):
    """Handwritten digits."""

    source: Literal["mnist", "mnist_sample"] = Field(title="Data")
    """All of MNIST, or the sample that ships with Descent Lab."""
    digits: list[Annotated[int, Field(ge=0, le=9)]] | None = Field(None, max_length=10)
    """Use only these digits; by default all."""
    images: int | None = Field(None, ge=20, le=70_000)
    """Use at most this many images, shared out between the parts of the split."""
    test_fraction: float | None = Field(None, ge=0, lt=1, title="Test share")
    """Split the images at random with this test share; by default, as MNIST is."""
    standardize: bool = Field(False, title="Standardise")
    """Scale each pixel to mean 0 and spread 1; by default pixels run from 0 to 1."""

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


class TableData(OwnRows):
    """An uploaded table."""

    source: Literal["table"] = Field(title="Data")
    """An uploaded table."""
    dataset: str = Field(pattern=DATASET_ID, title="Table")
    """The id of the uploaded table."""
    target: Target
    """The column to predict, or several columns of numbers."""
    inputs: list[ColumnName] | None = Field(None, min_length=1, max_length=MAX_TABLE_COLUMNS)
    """The columns to learn from; by default all but identifiers and free text."""
    group_by: ColumnOrNone | None = Field(None, title="Keep together")
    """Rows with one value here stay in one part. By default a shared identifier; false is none."""
    order_by: ColumnName | None = Field(None, title="Time order")
    """The latest rows by this column test, and those before them validate."""
    part_from: ColumnOrNone | None = Field(None, title="Parts from")
    """A column of `train`, `validation` and `test`. A part that it lacks is drawn from `train`."""


StoredData = MnistData | TableData
Data = Annotated[
    Annotated[GeneratedData, Tag("<GeneratedData>")]
    | Annotated[PointsData, Tag("<PointsData>")]
    | Annotated[AutoMpgData, Tag("<AutoMpgData>")]
    | Annotated[MnistData, Tag("<MnistData>")]
    | Annotated[TableData, Tag("<TableData>")],
    chosen_by("source", "spiral", GeneratedData, PointsData, AutoMpgData, MnistData, TableData),
]


class Reading(Spec):
    """How to read a table's file. Whatever is not given is worked out from the file."""

    header: bool | None = None
    """Whether the table's first row holds the column names."""
    skip_rows: int | None = Field(None, ge=0, le=1000, title="Lines above")
    """Lines to skip above the table."""
    separator: Separator | None = None
    """What parts the cells; a space means any white space."""
    decimal: DecimalMark | None = Field(None, title="Decimal mark")
    """Whether one and a half is 1.5 or 1,5."""
    day_first: bool | None = None
    """Whether 01/02/2024 is the first of February."""
    missing: list[Annotated[str, Field(max_length=100)]] | None = Field(
        None, max_length=100, title="Gap markers"
    )
    """The words and numbers that mark a gap, such as NA or -200, in place of those worked out."""
    ignore_case: bool | None = None
    """Whether Male, male and MALE are one category."""
    sheet: str | None = Field(None, max_length=MAX_NAME_LENGTH)
    """The workbook's sheet to read."""
    types: dict[ColumnName, ColumnType] = Field({}, max_length=MAX_TABLE_COLUMNS)
    """Types by column name."""

    @field_validator("missing", mode="before")
    @classmethod
    def _numbers_are_markers_too(cls, markers: Any) -> Any:
        if not isinstance(markers, list | tuple):
            return markers
        return [
            str(each).strip() if isinstance(each, int | float | str) else each for each in markers
        ]

    @classmethod
    def under(cls, field: str, settings: object) -> Self:
        """`parse`, for settings that the user gave as `field`."""
        try:
            return cls.parse(settings)
        except Refusal as refusal:
            raise Refusal(refusal.message, ".".join(filter(None, [field, refusal.field]))) from None
