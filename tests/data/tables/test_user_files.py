"""Public files as users get them, and the ways in which people save them again."""

import csv
import io
import json
import re

import numpy as np
import pandas as pd
import pytest

from descentlab.data.tables.read import read_table
from descentlab.data.tables.selection import table_samples
from tests.support.data_files import flats, names, outside

CSV_FILES = {
    "airquality.csv": ",",
    "iris.data": ",",
    "penguins.csv": ",",
    "titanic-train.csv": ",",
    "winequality-red.csv": ";",
}
TEXT_FILES = [*CSV_FILES, "auto-mpg.data", "cpu.arff", "credit-g.arff", "labor.arff"]
FILES = [*TEXT_FILES, "ENB2012_data.xlsx"]
OWN = "our own"  # needs nothing from outside the project


def expected():
    return json.loads(outside("user-files/expected.json").read_text())


def text_of(name):
    return flats() if name == OWN else outside(f"user-files/{name}").read_text("utf-8")


def rows_of(name):
    rows = csv.reader(io.StringIO(text_of(name)), delimiter=CSV_FILES.get(name, ","))
    return [row for row in rows if row]


def written(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def each_cell(rows, change):
    return [[change(cell) for cell in row] for row in rows]


def with_comma(cell):
    return cell.replace(".", ",") if re.fullmatch(r"-?\d*\.\d+", cell) else cell


def gaps_as(mark):
    return lambda rows: written(
        [rows[0], *each_cell(rows[1:], lambda cell: mark if cell in ("", "NA") else cell)]
    )


def assert_same(table, clean):
    assert len(table.values) == len(clean.values)
    for column, original in zip(table.info.columns, clean.info.columns, strict=True):
        assert (column.type, column.categories) == (original.type, original.categories)
    np.testing.assert_array_equal(table.values, clean.values)


def test_every_file_is_listed_here():
    assert set(expected()) == set(FILES)


@pytest.mark.parametrize("name", FILES)
def test_a_file_has_its_true_shape(name):
    truth = expected()[name]
    table = read_table(outside(f"user-files/{name}"))
    info, target = table.info, table.info.columns[truth["target_index"]]
    assert (info.rows, len(info.columns)) == (truth["rows"], truth["columns"])
    assert info.reading.header == truth["has_header"]
    assert info.rows_with_missing == truth["rows_with_missing"]
    assert target.mean == pytest.approx(truth["target_mean"], abs=1e-6)
    samples = table_samples(table, target.name)
    assert (samples.classes is None) == (truth["task"] == "regression")
    assert len(samples.x) == truth["rows"] - target.missing


@pytest.mark.parametrize("name", [*CSV_FILES, "auto-mpg.data"])
def test_numbers_are_those_that_pandas_reads_when_told_the_format(name):
    path = outside(f"user-files/{name}")
    header = 0 if expected()[name]["has_header"] else None
    frame = pd.read_csv(path, sep=CSV_FILES.get(name, r"\s+"), header=header, na_values="?")
    table = read_table(path)
    for (_, theirs), column, ours in zip(
        frame.items(), table.info.columns, table.values, strict=True
    ):
        assert (column.type == "number") == (theirs.dtype.kind in "if")
        if column.type == "number":
            np.testing.assert_allclose(ours, theirs, rtol=1e-12)


def test_titanic_leaves_out_its_identifiers_and_says_so():
    samples = table_samples(read_table(outside("user-files/titanic-train.csv")), "Survived")
    assert [column.name for column in samples.columns] == [
        *("Pclass", "Sex", "Age", "SibSp", "Parch", "Fare", "Embarked")
    ]
    assert "PassengerId (row number), Name (free text)" in samples.notes[0]


ENCODINGS = {
    "BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "UTF-16 big-endian": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "Windows-1252": lambda text: text.encode("cp1252"),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "no last line end": str.rstrip,
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\n"),
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
}


@pytest.mark.parametrize("variant", ENCODINGS)
@pytest.mark.parametrize("name", [OWN, *TEXT_FILES])
def test_text_is_the_same_however_it_is_saved(read, name, variant):
    clean, table = read(text_of(name)), read(ENCODINGS[variant](text_of(name)))
    assert names(table) == names(clean)
    assert_same(table, clean)


LAYOUTS = {
    "decimal commas": lambda rows: written(each_cell(rows, with_comma), delimiter=";"),
    "quoted decimal commas": lambda rows: written(each_cell(rows, with_comma)),
    "tabs": lambda rows: written(rows, delimiter="\t"),
    "bars": lambda rows: written(rows, delimiter="|"),
    "all quoted": lambda rows: written(rows, quoting=csv.QUOTE_ALL),
    "title": lambda rows: written([["Survey of 2020"], [], *rows]),
    "padded title": lambda rows: written([["Survey", *[""] * (len(rows[0]) - 1)], *rows]),
    "empty rows": lambda rows: written([*rows[:9], [""] * len(rows[0]), *rows[9:], ["", ""]]),
    "spaces": lambda rows: written(each_cell(rows, " {} ".format)),
    "trailing separator": lambda rows: written([*row, ""] for row in rows),
    "footer": lambda rows: written([*rows, [], ["Source: a survey", "2020"]]),
    "? for gaps": gaps_as("?"),
    "NA for gaps": gaps_as("NA"),
}


@pytest.mark.parametrize("variant", LAYOUTS)
@pytest.mark.parametrize("name", [OWN, *CSV_FILES])
def test_a_table_is_the_same_however_it_is_laid_out(read, name, variant):
    clean, table = read(text_of(name)), read(LAYOUTS[variant](rows_of(name)))
    assert names(table) == names(clean)
    assert_same(table, clean)


@pytest.mark.parametrize("name", [OWN, *(name for name in CSV_FILES if name != "iris.data")])
def test_without_its_header_a_table_keeps_its_first_row(read, name):
    table = read(written(rows_of(name)[1:]))
    assert table.info.reading.header is False
    assert_same(table, read(text_of(name)))
