"""From a file's rows to a `RawTable`, without the title, blank rows and remarks around it."""

import re
from array import array
from collections.abc import Callable, Collection, Sequence
from itertools import chain, islice

from descentlab.data.cells import NUMBER_GAPS, quoted, tidy
from descentlab.data.tables import raw
from descentlab.data.tables.layout import Layout, find_layout, is_comment
from descentlab.data.tables.raw import JOINT, UNITS, Cells, RawTable, Rows, is_blank, is_number
from descentlab.data.tables.table import Format, check_shape
from descentlab.spec.data import ColumnType, Reading
from descentlab.spec.refusal import Refusal

HEAD_ROWS = 200
MOST_FOOTER_ROWS = 20
BLOCK_CELLS = 50_000
_REMARK = re.compile(r"(data )?(sources?|notes?|quelle|copyright)\s*:|©|```|\(\d+ rows", re.I)
_UNIT_OR_RULE = re.compile(rf"[(\[][^\d].*[)\]]|[-=:]*|({UNITS})[²³]?(/\w+)?")
# Orange declares each column's type below the header, and its role below that.
_ORANGE_TYPES: dict[str, ColumnType] = {
    "continuous": "number", "discrete": "category", "string": "text", "time": "date",
    "c": "number", "d": "category", "s": "text", "t": "date",
}  # fmt: skip
_ORANGE_ROLES = {"", "class", "meta", "ignore", "weight", "c", "m", "i", "w"}


def gather(
    rows: Rows,
    format: Format,
    reading: Reading,
    names: Collection[str],
    declare: Callable[[int, Cells], Cells] = lambda index, cells: cells,
) -> RawTable:
    """`names` are columns that it is expected to have. `declare` adds what the format knows."""
    word, skipped = raw.line_word(format), reading.skip_rows or 0
    rest = (row for row in rows if row[0] > skipped and "".join(row[1]).strip())
    head = []
    for row in islice(rest, HEAD_ROWS):
        check_shape(1, len(row[1]))
        head.append(row)
    if not head:
        raise Refusal("The table is empty. Export it again, and check that it has rows.")
    lines, first = [row[0] for row in head], [list(map(str.strip, row[1])) for row in head]
    layout = find_layout(lines, first, reading, names, word)
    start = layout.top + bool(layout.names)
    declared, extra = _declarations(first[start:]) if layout.names else ([], 0)
    others = head[: layout.top] + head[start : start + extra]
    worded = layout.names and not all(map(is_number, filter(None, layout.names)))
    header = head[layout.top][1] if worded else None
    body = _body(chain(head[start + extra :], rest), layout, header, others, word)
    joined, places = joined_columns(body, layout.width)

    headings = map(tidy, layout.names) if layout.names else [None] * layout.width
    types = chain(declared, [None] * layout.width)
    columns = [
        declare(i, Cells(*c)) for i, c in enumerate(zip(headings, joined, types, strict=False))
    ]
    used = [bool(column.heading or column.joined.strip(JOINT + " \t")) for column in columns]
    # Without a header, a column is known by its place, so an empty one must keep it.
    kept = [c for i, c in enumerate(columns) if used[i] or (not layout.names and any(used[i:]))]
    notes = [] if layout.names else ["There is no header, so the first row is data."]
    if others:
        (line, cells), more = others[0], f" and {len(others) - 1:,} more" * (len(others) > 1)
        notes.append(f"Skipped {word} {line:,} ({quoted(tidy(' '.join(cells)))}){more}: not data.")
    found = {"header": layout.names is not None, "skip_rows": lines[layout.top] - 1}
    named = dict(zip(raw.unique_names(column.heading for column in kept), kept, strict=True))
    return RawTable(format, named, places, reading.model_copy(update=found), notes)


def joined_columns(rows: Rows, width: int) -> tuple[list[str], Sequence[int]]:
    """Rows of `width` cells as columns, a block at a time, and each row's line."""
    blocks: list[list[str]] = [[] for _ in range(width)]
    lines = array("q")
    remaining = iter(rows)
    while True:
        cells: list[str] = []
        for line, row in islice(remaining, max(BLOCK_CELLS // (width or 1), 64)):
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


def _declarations(rows: list[list[str]]) -> tuple[list[ColumnType | None], int]:
    """The types that the rows below the header declare, and how many of those rows are no data."""
    if len(rows) < 2 or not any(map(is_number, rows[-1])):
        return [], 0
    types = [_ORANGE_TYPES.get(cell, "category" if " " in cell else None) for cell in rows[0]]
    if all(types) and "number" in types:
        return types, 1 + _ORANGE_ROLES.issuperset(rows[1])
    return [], all(map(_UNIT_OR_RULE.fullmatch, rows[0]))


def _body(
    rows: Rows,
    layout: Layout,
    header: list[str] | None,
    others: list[tuple[int, list[str]]],
    word: str,
) -> Rows:
    """The rows of data, evened out. Comments, repeats of the header and a footer go to `others`."""
    width, last_line = layout.width, 0
    footer: list[tuple[int, list[str]]] = []
    for line, cells in rows:
        if cells == header or (len(cells) != width and is_comment(cells[0]) and not layout.hashed):
            others.append((line, cells[:5]))
            continue
        if len(cells) != width and len(cells) >= layout.used_width and is_blank(cells[width:]):
            cells = (cells + [""] * width)[:width]
        # Only a row that starts with a word or nothing can be a footer: most cost no more here.
        doubtful = len(cells) != width or not cells[0][:1].isdigit()
        set_apart = 0 < last_line < line - 1
        if doubtful and len(footer) < MOST_FOOTER_ROWS and _is_remark(cells, width, set_apart):
            footer.append((line, cells))
            continue
        last_line = line
        if footer or len(cells) != width:
            yield from (_checked(*row, layout, word) for row in (*footer, (line, cells)))
            footer.clear()
        else:
            yield line, cells
    others += footer


def _is_remark(cells: list[str], width: int, set_apart: bool) -> bool:
    """It says that it is one, or it stands apart and does not fill the table's columns."""
    if not set_apart and len(cells) == width and (width < 2 or cells[1]):
        return False
    label = cells[0].strip()
    lone = len(cells) != width or (width > 2 and is_blank(cells[1:]))
    worded = label not in NUMBER_GAPS and not is_number(label)
    return bool(_REMARK.match(label)) or (set_apart and lone and worded)


def _checked(line: int, cells: list[str], layout: Layout, word: str) -> tuple[int, list[str]]:
    if len(cells) != layout.width:
        count = "just one cell" if len(cells) == 1 else f"{len(cells)} cells"
        raise Refusal(
            f"{word.capitalize()} {line:,} ({quoted(', '.join(cells))}) has {count}, where the "
            f"table has {layout.used_width}. Mend or remove it, quote cells that hold the "
            "separator, or choose another separator.",
            "reading.separator",
        )
    return line, cells
