"""From a file's rows to a `RawTable`, without the title, blank rows and totals around the table."""

import re
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from descentlab.data.tables import text
from descentlab.data.tables.layout import Layout, find_layout
from descentlab.data.tables.table import Format, check_shape
from descentlab.data.tables.text import JOINT, NUMBER_GAPS, RawTable, Row, quoted
from descentlab.spec.data import Reading
from descentlab.spec.refusal import Refusal

HEAD_ROWS = 200
MOST_FOOTER_ROWS = 20
BLOCK_CELLS = 50_000
_REMARK = re.compile(r"(data )?(sources?|notes?|quelle|copyright)\s*:|©", re.IGNORECASE)

Rows = Iterable[tuple[int, list[str]]]


def gather(rows: Rows, format: Format, reading: Reading) -> RawTable:
    word = text.line_word(format)
    skipped = reading.skip_rows or 0
    rest = (row for row in rows if row[0] > skipped and not text.is_blank(row[1]))
    head = [Row(*row) for row in islice(_narrow(rest), HEAD_ROWS)]
    if not head:
        raise Refusal("The table is empty. Export it again, and check that it has rows.")
    layout = find_layout(head, reading, word)
    notes = [] if layout.names else ["There is no header, so the first row is data."]
    notes += _skipped(head[: layout.top], "above the table", word)
    notes += _skipped(head[layout.top + 1 : layout.start], "below the header", word)

    footer: list[Row] = []
    asides: Counter[str] = Counter()
    worded = layout.names and not all(map(text.is_number, filter(None, layout.names)))
    header = head[layout.top].cells if worded else None
    body = _body(chain(head[layout.start :], rest), layout, header, footer, asides, word)
    columns, lines = joined_columns(body, layout.width)
    notes += [f"Skipped {word}s that {what}: {count:,}." for what, count in asides.items()]
    notes += _skipped(footer, "below the table", word)
    found = {"header": layout.names is not None, "skip_rows": head[layout.top].line - 1}
    return RawTable(format, layout.names, columns, lines, reading.model_copy(update=found), notes)


def joined_columns(rows: Rows, width: int) -> tuple[list[str], Sequence[int]]:
    """Rows of `width` cells as columns, a block at a time, and each row's line."""
    blocks: list[list[str]] = [[] for _ in range(width)]
    lines = array("q")
    remaining = iter(rows)
    while True:
        cells: list[str] = []
        for line, row in islice(remaining, max(BLOCK_CELLS // width, 64)):
            cells += row
            lines.append(line)
        if not cells:
            break
        check_shape(len(lines), width)
        for index, block in enumerate(blocks):
            block.append(JOINT.join(cells[index::width]))
    if not lines:
        raise Refusal("The table has column names but no rows. Export it again with its data.")
    return [JOINT.join(blocks.pop(0)) for _ in range(width)], lines


def _narrow(rows: Rows) -> Iterator[tuple[int, list[str]]]:
    for row in rows:
        check_shape(1, len(row[1]))
        yield row


def _body(
    rows: Rows,
    layout: Layout,
    header: list[str] | None,
    footer: list[Row],
    asides: Counter[str],
    word: str,
) -> Rows:
    """The rows of data, evened out. What turns out to follow the last of them goes to `footer`."""
    width, last_line = layout.width, 0
    for line, cells in rows:
        if cells == header:
            asides["repeat the header"] += 1
            continue
        if len(cells) != width:
            if text.is_comment(cells[0]) and not layout.hashed:
                asides["start with #"] += 1
                continue
            if len(cells) >= layout.used_width and text.is_blank(cells[width:]):
                cells = (cells + [""] * width)[:width]
        # Only a row that starts with a word or nothing can be a footer: most cost no more here.
        doubtful = len(cells) != width or not cells[0][:1].isdigit()
        set_apart = 0 < last_line < line - 1
        if doubtful and len(footer) < MOST_FOOTER_ROWS and _may_be_footer(cells, width, set_apart):
            footer.append(Row(line, cells))
            continue
        last_line = line
        if footer or len(cells) != width:
            yield from (_checked(row, layout, word) for row in (*footer, Row(line, cells)))
            footer.clear()
        else:
            yield line, cells


def _may_be_footer(cells: list[str], width: int, set_apart: bool) -> bool:
    label = cells[0].strip()
    if len(cells) != width:
        fits = set_apart or len(cells) == 1 or "total" in label.lower() or _REMARK.match(label)
        return bool(fits) and not text.is_number(label)
    if set_apart and _REMARK.match(label):
        return True
    lone = width > 2 and text.is_blank(cells[1:])
    return lone and label not in NUMBER_GAPS and not text.is_number(label)


def _checked(row: Row, layout: Layout, word: str) -> Row:
    if len(row.cells) != layout.width:
        cells = "just one cell" if len(row.cells) == 1 else f"{len(row.cells)} cells"
        raise Refusal(
            f"{word.capitalize()} {row.line:,} ({quoted(', '.join(row.cells))}) has "
            f"{cells}, where the table has {layout.used_width}. Mend or remove "
            "it, quote cells that hold the separator, or choose another separator.",
            "reading.separator",
        )
    return row


def _skipped(rows: Sequence[Row], where: str, word: str) -> list[str]:
    if not rows:
        return []
    first, last = rows[0], rows[-1]
    span = f"{word} {first.line:,}" if first is last else f"{word}s {first.line:,} to {last.line:,}"
    start = " ".join(filter(None, map(str.strip, first.cells)))
    return [f"Skipped {span} {where}: {quoted(start)}."]
