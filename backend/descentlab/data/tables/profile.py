"""Describe a typed column, and judge whether there is anything to learn from it."""

import re
from collections.abc import Sequence

import numpy as np

from descentlab.data.samples import Array, Label, as_label, infer_task
from descentlab.data.tables.table import MAX_CATEGORIES, ColumnInfo
from descentlab.spec.data import ColumnType
from descentlab.spec.refusal import Refusal

BINS = 20
FEWEST_ROWS_TO_JUDGE = 5
MOST_NAMED_CLASSES = 100
EARLIEST_DATE = 10_000  # 1927, as spreadsheets count days
_IDENTIFIER = re.compile(r"(?i:(^|[\W_])(id|uuid|guid)$|^id[\W_])|[a-z](Id|ID)$")
_DATES = re.compile(r"(^|[\W_])(date|timestamp)$|^date[\W_]", re.IGNORECASE)
_CLASSES = re.compile(r"(^|[\W_])(class|label|category|digit)$", re.IGNORECASE)
_COUNTER = re.compile(
    r"|#|index|idx|key|no\.?|nr\.?|row(.?(names?|num(ber)?))?|serial.*|unnamed: 0", re.I
)


def describe_numbers(name: str, heading: str | None, values: Array) -> ColumnInfo:
    """`heading` is the name as the file has it, if it has a header."""
    known = values[~np.isnan(values)]
    missing = len(values) - len(known)
    if not len(known):
        return ColumnInfo(name=name, type="number", missing=missing, distinct=0, left_out="empty")
    distinct, counts = np.unique(known, return_counts=True)
    low, high = float(distinct[0]), float(distinct[-1])
    whole = bool((distinct == np.round(distinct)).all())
    bins = int(high - low) + 1 if whole and high - low < BINS else BINS
    places = np.minimum((distinct - low) / ((high - low) or 1) * bins, bins - 1).astype(np.intp)
    counts_rows = low in (0, 1) and len(distinct) == len(values) == high - low + 1
    left_out = None
    if whole and counts_rows and len(values) >= FEWEST_ROWS_TO_JUDGE:
        left_out = "row number"
    elif whole and _names_an_identifier(heading, len(distinct), len(known)):
        left_out = "identifier"
    elif low > EARLIEST_DATE and _DATES.search(heading or ""):
        left_out = "dates"
    task = infer_task(known) if whole else "regression"
    few = len(distinct) <= min(MOST_NAMED_CLASSES, len(known) / 3)
    if whole and few and _CLASSES.search(heading or ""):
        task = "classification"
    return ColumnInfo(
        name=name,
        type="number",
        missing=missing,
        distinct=len(distinct),
        mean=float(known.mean()),
        min=low,
        max=high,
        histogram=np.bincount(places, counts, bins).astype(int).tolist(),
        task=task,
        left_out=left_out,
    )


def describe_labels(
    name: str,
    heading: str | None,
    values: Array,
    categories: Sequence[Label] | None,
    distinct: int,
    chosen: ColumnType | None,
    kind: str = "free text",
) -> ColumnInfo:
    """`values` index `categories`. `chosen` is the type, where it is not to be worked out.

    `kind` is what the column is called if it is left out.
    """
    known = values[~np.isnan(values)].astype(np.intp)
    if chosen == "category" and categories is None:
        raise Refusal(
            f"{name!r} has {distinct:,} different values, and the limit for categories is "
            f"{MAX_CATEGORIES:,}. Give it another type.",
            "reading.types",
        )
    seldom_repeats = 2 * distinct > len(known) and distinct > BINS
    never_repeats = distinct == len(known) >= FEWEST_ROWS_TO_JUDGE
    left_out = None
    if not distinct:
        left_out = "empty"
    elif chosen != "category":
        if kind == "dates":
            left_out = kind
        elif _names_an_identifier(heading, distinct, len(known)):
            left_out = "identifier"
        elif chosen == "text" or categories is None or seldom_repeats or never_repeats:
            left_out = kind
    return ColumnInfo(
        name=name,
        type="text" if left_out else "category",
        missing=len(values) - len(known),
        distinct=distinct,
        categories=None if categories is None else list(categories),
        histogram=np.bincount(known).tolist() if categories else [],
        task="classification" if categories else None,
        left_out=left_out,
    )


def numbers_as_categories(name: str, values: Array) -> tuple[ColumnInfo, Array]:
    distinct = np.unique(values[~np.isnan(values)])
    indices = np.where(np.isnan(values), np.nan, np.searchsorted(distinct, values))
    labels = list(map(as_label, distinct.tolist())) if len(distinct) <= MAX_CATEGORIES else None
    info = describe_labels(name, None, indices, labels, len(distinct), "category")
    mean = float(np.nanmean(values)) if len(distinct) else None
    return info.model_copy(update={"mean": mean}), indices


def _names_an_identifier(heading: str | None, distinct: int, rows: int) -> bool:
    if heading is None:
        return False
    if _IDENTIFIER.search(heading):
        return 2 * distinct > rows or distinct > MAX_CATEGORIES
    return distinct == rows >= FEWEST_ROWS_TO_JUDGE and _COUNTER.fullmatch(heading) is not None
