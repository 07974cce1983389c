"""A column of words as categories."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from descentlab.data.samples import Array, loose_spelling
from descentlab.data.tables.cells import quoted, tidy
from descentlab.data.tables.limits import MAX_CATEGORIES

# A spelling this much rarer than another of the same word is a slip.
SLIP_RATIO = 10
_CASES = (str.lower, str.upper, str.title, str.capitalize)
MOST_SPELLINGS = 20 * MAX_CATEGORIES


@dataclass(frozen=True, eq=False)
class Words:
    values: Array  # indices into `categories`, or zeros without them; NaN for a gap
    distinct: int
    categories: list[str] | None
    notes: list[str]


def read_words(name: str, cells: list[str], gaps: Collection[str], mend_slips: bool) -> Words:
    counts = Counter(cells)
    if len(counts) > MOST_SPELLINGS:
        missing = np.fromiter(map(gaps.__contains__, map(str.strip, cells)), bool, len(cells))
        distinct = len(counts) - sum(gap in counts for gap in gaps)
        return Words(np.where(missing, np.nan, 0), distinct, None, [])
    notes = []
    if mend_slips and _na_is_a_code(counts.keys() - gaps) and "NA" in counts:
        gaps = set(gaps) - {"NA"}
        notes.append(f"In {name!r}, 'NA' is read as a code like the others, not as a gap.")
    spelling = {cell: word for cell in counts if (word := tidy(cell)) not in gaps}
    words: Counter[str] = Counter()
    for cell, word in spelling.items():
        words[word] += counts[cell]
    slips, remarks = _slips(name, words) if mend_slips else ({}, [])
    categories = sorted(words.keys() - slips.keys())
    place = {word: index for index, word in enumerate(categories)}
    index = dict.fromkeys(counts, np.nan)
    index.update({cell: place[slips.get(word, word)] for cell, word in spelling.items()})
    values = np.fromiter(map(index.__getitem__, cells), np.float64, len(cells))
    if len(categories) > MAX_CATEGORIES:
        return Words(values * 0, len(categories), None, [])
    return Words(values, len(categories), categories, notes + remarks)


def _na_is_a_code(words: Collection[str]) -> bool:
    """Namibia among countries, or North America among continents."""
    return len(words) > 2 and all(len(word) == 2 and word.isupper() for word in words)


def _slips(name: str, words: Counter[str]) -> tuple[dict[str, str], list[str]]:
    """Spellings like 'Male' among 'male', each with the commonest, or else the capitalised one."""
    alike = defaultdict(list)
    for word in sorted(words, key=lambda word: (-words[word], not word.istitle())):
        alike[loose_spelling(word)].append(word)
    slips, notes = {}, []
    for key, (usual, *others) in alike.items():
        # Case can be all that tells short codes apart, as with Co and CO, or AaBb and aabb.
        plain = (len(key) > 2 or key in ("no", "ok")) and all(
            any(word == spell(word) for spell in _CASES) for word in (usual, *others)
        )
        for other in others:
            if plain or (len(key) > 1 and words[other] * SLIP_RATIO <= words[usual]):
                slips[other] = usual
                notes.append(f"In {name!r}, {quoted(other)} is read as {quoted(usual)}.")
            else:
                notes.append(f"In {name!r}, {quoted(usual)} and {quoted(other)} are kept apart.")
    return slips, notes[:3]
