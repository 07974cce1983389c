"""The data sources."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, Tag, field_validator, model_validator

from descentlab.spec.base import Number, chosen_by
from descentlab.spec.limits import MAX_INPUTS, MAX_MAGNITUDE, MAX_OUTPUTS, MAX_ROWS
from descentlab.spec.refusal import Refusal
from descentlab.spec.split import Split, Task
from descentlab.spec.stored import MnistData, TableData

Generator = Literal[
    "spiral", "circles", "xor", "moons", "blobs",
    "sine", "step", "cubic", "plane", "bumps", "two_scales",
]  # fmt: skip
MANY_CLASS_GENERATORS = ("spiral", "circles", "blobs")


class GeneratedData(Split):
    """Points drawn at random from a built-in pattern."""

    source: Generator = Field("spiral", title="Data", description="The pattern to learn.")
    samples: int = Field(
        500, ge=1, le=MAX_ROWS, title="Samples", description="How many points to draw in all."
    )
    noise: float = Field(
        0.1,
        ge=0,
        le=100,
        title="Noise",
        description="Spread of the jitter on each point, or on a regression's target.",
    )
    classes: int = Field(
        2, ge=2, le=6, title="Classes", description="How many spiral arms, rings or blobs."
    )
    turns: float = Field(
        1.75, gt=0, le=20, title="Turns", description="How often a spiral arm winds round."
    )

    @model_validator(mode="after")
    def _classes_suit_the_pattern(self) -> Self:
        if self.classes != 2 and self.source not in MANY_CLASS_GENERATORS:
            raise Refusal(
                f"Only {', '.join(MANY_CLASS_GENERATORS)} take a number of classes. "
                f"Leave it out for {self.source}.",
                "classes",
            )
        return self


class PointsData(Split):
    """Rows given in the spec itself."""

    source: Literal["points"] = Field(title="Data", description="Rows given inline.")
    x: list[Annotated[list[Number], Field(min_length=1, max_length=MAX_INPUTS)]] = Field(
        min_length=1, max_length=MAX_ROWS, description="A list of inputs for each row."
    )
    y: list[Any] = Field(
        max_length=MAX_ROWS,
        description="A class label, a number or a list of numbers for each row.",
    )
    task: Task | None = Field(
        None, title="Task", description="By default, text and a few whole numbers are classes."
    )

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


Data = Annotated[
    Annotated[GeneratedData, Tag("<GeneratedData>")]
    | Annotated[PointsData, Tag("<PointsData>")]
    | Annotated[AutoMpgData, Tag("<AutoMpgData>")]
    | Annotated[MnistData, Tag("<MnistData>")]
    | Annotated[TableData, Tag("<TableData>")],
    chosen_by("source", "spiral", GeneratedData, PointsData, AutoMpgData, MnistData, TableData),
]
