"""Weka's ARFF: declared columns, then dense or sparse rows."""

import re
from collections.abc import Iterable

from descentlab.data.cells import Notation, quoted
from descentlab.data.tables.gather import joined_columns
from descentlab.data.tables.raw import Cells, RawTable, Rows, unique_names
from descentlab.data.tables.table import check_shape
from descentlab.spec.data import ColumnType, Reading
from descentlab.spec.refusal import Refusal

ARFF_START = re.compile(rb"(?:\s*+%[^\r\n]*+)*+\s*+@relation\s", re.IGNORECASE)
_TOKEN = re.compile(r"""'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+"|%.*|[{}]|[^\s,{}%]+""")
_TYPES: dict[str, ColumnType] = {
    **dict.fromkeys(("numeric", "real", "integer"), "number"),
    **{"string": "text", "date": "date", "{": "category"},
}


def arff_cells(lines: Iterable[str], reading: Reading) -> RawTable:
    tokenised = ((number, line, _tokens(line)) for number, line in enumerate(lines, 1))
    rest = (entry for entry in tokenised if entry[2])
    columns: list[Cells] = []
    nominal: dict[int, dict[str, None]] = {}
    for number, line, (keyword, *words) in rest:
        if keyword.lower() == "@data":
            break
        if keyword.lower() == "@relation":
            continue
        kind = _TYPES.get(words[1].lower().partition("[")[0]) if len(words) > 1 else None
        if keyword.lower() != "@attribute" or kind is None:
            raise _invalid(number, line, "it declares no numeric, nominal, string or date column")
        if kind == "category":
            nominal[len(columns)] = dict.fromkeys([*words[2:-1], ""])
        order = re.match(r"d|M", words[2]) if kind == "date" and words[2:] else None
        notation = Notation(".", day_first=order[0] == "d" if order else None)
        columns.append(Cells(words[0], "", kind, notation))
    check_shape(1, len(columns))
    zeros = [next(iter(nominal.get(index, "0"))) for index in range(len(columns))]

    def rows() -> Rows:
        for number, line, row in rest:
            if len(row) > 3 and row[-3] == "{" and row[-1] == "}":
                del row[-3:]  # the row's weight
            if row[0] == "{":
                given = dict(zip(row[1:-1:2], row[2:-1:2], strict=False))
                row = [given.pop(str(index), zero) for index, zero in enumerate(zeros)] + [*given]
            if len(row) != len(columns):
                raise _invalid(number, line, f"it needs a value for each of {len(columns)} columns")
            for index, values in nominal.items():
                if row[index] not in values:
                    raise _invalid(number, line, f"{quoted(row[index])} is not declared")
            yield number, row

    joined, places = joined_columns(rows(), len(columns))
    names = unique_names(column.heading for column in columns)
    named = {n: c._replace(joined=j) for n, c, j in zip(names, columns, joined, strict=True)}
    return RawTable("arff", named, places, reading.model_copy(update={"header": True}))


def _tokens(line: str) -> list[str]:
    """Without their quotes, and empty for a gap."""
    return [
        re.sub(r"\\(.)", r"\1", token[1:-1]) if token[0] in "'\"" else "" if token == "?" else token
        for token in _TOKEN.findall(line)
        if token[0] != "%"
    ]


def _invalid(number: int, line: str, cause: str) -> Refusal:
    return Refusal(f"Line {number:,} ({quoted(line.strip())}) is not valid ARFF: {cause}. Mend it.")
