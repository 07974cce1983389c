"""From a file's rows to a `Grid`, without the title, blank rows and totals around the table."""

import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from descentlab.data.tables.cells import JOINT, Grid, Row, is_blank, line_word, quoted
from descentlab.data.tables.layout import Layout, find_layout
from descentlab.data.tables.limits import check_shape
from descentlab.data.tables.numerals import NUMBER_GAPS, is_number
from descentlab.data.tables.table import Format
from descentlab.spec.refusal import Refusal
from descentlab.spec.stored import Reading

HEAD_ROWS = 200
MOST_FOOTER_ROWS = 20
BLOCK_CELLS = 50_000
_TOTAL = re.compile(r"((grand|sub) ?)?(totals?|sum|summe|gesamt|average|mean):?", re.IGNORECASE)

Rows = Iterable[tuple[int, list[str]]]


def gather(rows: Rows, format: Format, reading: Reading) -> Grid:
    word = line_word(format)
    skipped = reading.skip_rows or 0
    rest = (row for row in rows if row[0] > skipped and not is_blank(row[1]))
    head = [Row(*row) for row in islice(_narrow(rest), HEAD_ROWS)]
    if not head:
        raise Refusal("The table is empty. Export it again, and check that it has rows.")
    layout = find_layout(head, reading, word)
    notes = [] if layout.names else ["There is no header, so the first row is data."]
    notes += _skipped(head[: layout.top], "above the table", word)
    notes += _skipped(head[layout.top + 1 : layout.start], "below the header", word)

    footer: list[Row] = []
    body = _body(chain(head[layout.start :], rest), layout, footer, word)
    columns, lines = joined_columns(body, layout.width)
    notes += _skipped(footer, "below the table", word)
    found = {"header": layout.names is not None, "skip_rows": head[layout.top].line - 1}
    return Grid(format, layout.names, columns, lines, reading.model_copy(update=found), notes)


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


def _body(rows: Rows, layout: Layout, footer: list[Row], word: str) -> Rows:
    """The rows of data, evened out. What turns out to follow the last of them goes to `footer`."""
    width = layout.width
    for line, cells in rows:
        if len(cells) != width:
            if cells[0].startswith("#"):
                continue
            if len(cells) >= layout.used_width and is_blank(cells[width:]):
                cells = (cells + [""] * width)[:width]
        # Only a row that starts with a word or nothing can be a footer: most cost no more here.
        doubtful = len(cells) != width or not cells[0][:1].isdigit()
        if doubtful and len(footer) < MOST_FOOTER_ROWS and _may_be_footer(cells, width):
            footer.append(Row(line, cells))
            continue
        if footer or len(cells) != width:
            yield from (_checked(row, layout, word) for row in (*footer, Row(line, cells)))
            footer.clear()
        else:
            yield line, cells


def _may_be_footer(cells: list[str], width: int) -> bool:
    label = cells[0].strip() or next(filter(None, map(str.strip, cells)))
    if _TOTAL.fullmatch(label):
        return True
    if len(cells) < width:
        return len(cells) == 1 and not is_number(label)
    lone = width > 2 and is_blank(cells[1:])
    return lone and label not in NUMBER_GAPS and not is_number(label)


def _checked(row: Row, layout: Layout, word: str) -> Row:
    if len(row.cells) != layout.width:
        raise Refusal(
            f"{word.capitalize()} {row.line:,} ({quoted(', '.join(row.cells))}) has "
            f"{len(row.cells)} cells, where the table has {layout.used_width}. Mend or remove "
            "it, quote cells that hold the separator, or choose another separator.",
            "reading.separator",
        )
    return row


def _skipped(rows: Sequence[Row], where: str, word: str) -> list[str]:
    if not rows:
        return []
    first, last = rows[0], rows[-1]
    span = f"{word} {first.line:,}" if first is last else f"{word}s {first.line:,} to {last.line:,}"
    text = " ".join(filter(None, map(str.strip, first.cells)))
    return [f"Skipped {span} {where}: {quoted(text)}."]
