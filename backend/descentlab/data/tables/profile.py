"""Describe a typed column, and judge whether there is anything to learn from it."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import compress, count
from typing import Any, Self, TypeVar

import numpy as np

from descentlab.data.samples import MOST_INFERRED_CLASSES, Array, as_label, infer_task
from descentlab.data.tables.raw import is_date
from descentlab.data.tables.table import MAX_CATEGORIES, SET_TO_TEXT, ColumnInfo, Setting
from descentlab.spec.data import ColumnType
from descentlab.spec.refusal import Refusal

T = TypeVar("T", bound=Hashable)
BINS = 20
PREVIEW_ROWS = 8
PREVIEW_CHARACTERS = 80
FEWEST_TO_JUDGE = 5
MOST_NAMED_CLASSES = 100
LONG_COUNT = 30
MOST_SORTED = 20 * MAX_CATEGORIES
POSTCODE = re.compile(r"(^|[\W_])(zip|zip.?code|post(al)?.?code|plz)$", re.IGNORECASE)
_CLASSES = re.compile(r"(^|[\W_])(class|label|category|digit)$", re.IGNORECASE)
# These match a name in small letters, with spaces between its words.
_PEOPLE = "patient|subject|subj|participant|respondent|person|user|customer|client|speaker|donor"
_MEMBERS = "member|employee|student|household|kunden?|patienten"  # alone, also a count or a yes
_RECORDS = "account|order|invoice|serial|case|record|sample|ticket|policy|phone|loan|card"
_NUMBERED = re.compile(rf"({_PEOPLE}|{_MEMBERS}|{_RECORDS}) ?(id|number|nummer|num|no|nr|key|#)")
_ID = re.compile(r"(.* )?(id|uuid|guid)|id .*")
_MONTH = re.compile(
    r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\W\d+|\d\d-\d\d-\d\d", re.I
)
_KIND = re.compile(r"\b(type|category|class|label|status|kind|gender|sex)\b")
_COUNTER = re.compile(r"|#|index|idx|key|no|nr|row ?(names?|num(ber)?|id)?|unnamed 0.*|level 0")
_TIME = re.compile(
    r"\b(time|t|step|second|minute|hour|day|doy|week|month|year|age|trial|round)s?\b"
)


@dataclass(frozen=True, eq=False)
class Typed:
    info: ColumnInfo
    values: Array
    written: Sequence[Any] = ()  # the first cells, unless they are numbers
    notes: tuple[str, ...] = ()

    def having(self, notes: Sequence[str] = (), **info: Any) -> Self:
        return replace(self, info=self.info.model_copy(update=info), notes=(*self.notes, *notes))

    def doubted(self, doubt: str, setting: Setting | None = None) -> Self:
        return self.having([doubt], doubt=doubt, settled_by=setting)

    @property
    def preview(self) -> list[str | None]:
        """The first cells as they were understood, spelt so that a prediction reads them back."""
        values = self.values[:PREVIEW_ROWS].tolist()
        mark = (self.info.notation and self.info.notation.decimal) or "."
        cells = self.written or [str(as_label(value)).replace(".", mark) for value in values]
        pairs = zip(values, cells, strict=True)
        return [
            None if np.isnan(value) else str(cell)[:PREVIEW_CHARACTERS] for value, cell in pairs
        ]


def distinct(cells: list[T]) -> tuple[Array, list[T]]:
    """Each cell's place among the different cells, and those, as they first appear."""
    different = list(dict.fromkeys(cells))
    if len(different) == len(cells):
        return np.arange(len(cells)), cells
    places = dict(zip(different, count(), strict=False))
    return np.fromiter(map(places.__getitem__, cells), np.intp, len(cells)), different


def numbers(name: str, heading: str | None, values: Array, declared: bool = False) -> Typed:
    """`heading` is the name as the file has it. Numbers that are `declared` are never classes."""
    typed, known = _quantities(name, values), values[~np.isnan(values)]
    different = typed.info.distinct
    if not different or (known != np.round(known)).any():
        return typed
    if not declared:
        # Under a name like `class`, many numbers are classes only if they skip none.
        most = MOST_NAMED_CLASSES if np.ptp(known) < different else MOST_INFERRED_CLASSES
        few = different <= min(most, len(known) / 3)
        named = few and _CLASSES.search(heading or "")
        typed = typed.having(task="classification" if named else infer_task(known))
    words = _words_of(heading)
    if _names_an_identifier(words, different, len(known), are_codes=True):
        counts = different == len(values) and _counts_rows(known, words, different)
        return _left_out(typed, "row number" if counts else "identifier")
    return _left_out(typed, "row number" if _counts_rows(known, words, different) else None)


def dates(name: str, values: Array, written: Sequence[Any]) -> Typed:
    return replace(_quantities(name, values).having(type="date"), written=written)


def _quantities(name: str, values: Array) -> Typed:
    known = values[~np.isnan(values)]
    levels, counts = np.unique(known, return_counts=True)
    missing = len(values) - len(known)
    typed = Typed(
        ColumnInfo(name=name, type="number", missing=missing, distinct=len(levels)), values
    )
    if not len(known):
        return _left_out(typed, "empty")
    low, high = float(levels[0]), float(levels[-1])
    bins = int(high - low) + 1 if high - low < BINS and not (levels % 1).any() else BINS
    places = np.minimum((levels - low) / ((high - low) or 1) * bins, bins - 1).astype(np.intp)
    histogram = np.bincount(places, counts, bins).astype(int).tolist()
    mean = float(known.mean())
    return typed.having(mean=mean, min=low, max=high, histogram=histogram, task="regression")


def labels(
    name: str,
    heading: str | None,
    places: Array,
    words: Sequence[Any],
    chosen: ColumnType | None,
    declared: ColumnType | None = None,
) -> Typed:
    """`places` index `words`, where None is a gap. Equal cells get equal values, however many."""
    # Sorting very many would take long, and they cannot be categories anyway.
    if len(words) > MOST_SORTED:
        is_word = np.not_equal(np.array(words, object), np.array(None))
        kept, codes = (
            list(compress(words, is_word)),
            np.where(is_word, np.arange(len(words)), np.nan),
        )
    else:
        kept = sorted(set(words) - {None})
        index = dict(zip(kept, count(), strict=False))
        codes = np.array([index.get(word, np.nan) for word in words], np.float64)
    values = codes[places]
    known = values[~np.isnan(values)].astype(np.intp)
    categories = kept if len(kept) <= MAX_CATEGORIES else None
    if chosen == "category" and categories is None:
        raise Refusal(
            f"{name!r} has {len(kept):,} different values, and the limit for categories is "
            f"{MAX_CATEGORIES:,}. Give it another type.",
            "reading.types",
        )
    left_out = "empty"
    if kept:
        left_out = _why_left_out(heading, kept, len(known), chosen, declared == "category")
    info = ColumnInfo(
        name=name,
        type="text" if left_out else "category",
        missing=len(values) - len(known),
        distinct=len(kept),
        categories=categories,
        histogram=np.bincount(known).tolist() if categories else [],
        task="classification" if categories else None,
    )
    written = [words[place] for place in places[:PREVIEW_ROWS]]
    typed = _left_out(Typed(info, values, written), left_out or None)
    return typed.having(left_out=SET_TO_TEXT) if chosen == "text" else typed


def numbers_as_categories(
    name: str, heading: str | None, values: Array, chosen: ColumnType | None
) -> Typed:
    levels, places = np.unique(values, return_inverse=True)
    words = [None if np.isnan(level) else as_label(level) for level in levels.tolist()]
    typed = labels(name, heading, places, words, chosen, "category")
    return typed.having(mean=float(np.nanmean(values)) if typed.info.distinct else None)


def _left_out(typed: Typed, reason: str | None) -> Typed:
    repeats = typed.info.distinct < len(typed.values) - typed.info.missing
    return typed.having(left_out=reason, groups=reason == "identifier" and repeats)


def _why_left_out(
    heading: str | None, words: list[Any], rows: int, chosen: ColumnType | None, declared: bool
) -> str:
    """Empty for categories."""
    sample = [str(word) for word in words[:: -(-len(words) // 40)]]
    # P017 and P018 have one shape, and so have any two UUIDs.
    shapes = {re.sub(r"[\da-f]{8,}(-[\da-f]{4,})*|\d+", "0", word) for word in sample}
    are_codes = len(shapes) == 1 and re.fullmatch(r"\S*0\S*", min(shapes)) is not None
    if chosen == "category":
        return ""
    if _names_an_identifier(_words_of(heading), len(words), rows, are_codes):
        return "identifier"
    seldom_repeats = 2 * len(words) > rows and len(words) > BINS and not declared
    never_repeats = len(words) == rows >= (BINS if declared else FEWEST_TO_JUDGE)
    if not (chosen == "text" or len(words) > MAX_CATEGORIES or seldom_repeats or never_repeats):
        return ""
    if 2 * sum(is_date(word) or bool(_MONTH.fullmatch(word)) for word in sample) > len(sample):
        return "dates as text"
    # Only a prefix or their length tells identifiers from numbers that were kept as text.
    is_number = re.fullmatch(r"[\W0]*", min(shapes)) and not re.match(r"0\d+$|\w{8}", sample[0])
    if are_codes and not (chosen or is_number or POSTCODE.search(heading or "")):
        return "identifier"
    return "codes" if are_codes else "free text"


def _words_of(heading: str | None) -> str:
    """'customer id' for CustomerID. A column without a header has a name that says nothing."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", "column" if heading is None else heading)
    return " ".join(re.findall(r"[^\W_]+|#", spaced.lower()))


def _names_an_identifier(name: str, different: int, rows: int, are_codes: bool) -> bool:
    if _NUMBERED.fullmatch(name):
        return different > 1
    if re.fullmatch(_MEMBERS, name):
        return different > BINS
    if re.fullmatch(f"({_PEOPLE})( code| name)?", name):  # unlike a subject that is maths or art
        return different >= (3 if are_codes else FEWEST_TO_JUDGE)
    if _ID.fullmatch(name) and not _COUNTER.fullmatch(name):
        of_kinds = _KIND.search(name) and different <= MAX_CATEGORIES
        return 2 * different > rows or (different >= FEWEST_TO_JUDGE and not of_kinds)
    return False


def _counts_rows(values: Array, name: str, different: int) -> bool:
    """An index, in any order; or numbers that go up by one, but for holes and fresh starts."""
    if different < FEWEST_TO_JUDGE:
        return False
    steps = np.diff(values)
    if _COUNTER.fullmatch(name):
        return bool(5 * different > len(values) or 2 * (steps > 0).sum() > len(steps))
    if (steps == 1).mean() <= (0.5 if len(values) < 100 else 0.25):
        return False
    runs, from_one = 1 + int((steps <= 0).sum()), values[0] in (0, 1)
    if _TIME.search(name) or (1800 < values.min() < values.max() < 2200):
        return bool(from_one and (steps == 1).all())
    is_long = len(values) >= LONG_COUNT * runs and runs <= FEWEST_TO_JUDGE
    return bool((runs == 1 and from_one) or (is_long and (from_one or len(values) >= 100)))
