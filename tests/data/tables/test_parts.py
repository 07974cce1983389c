"""Further files: rows to test or validate on, and rows to predict."""

import numpy as np
import pytest

from descentlab.data.tables.read import read_table, rows_of_file
from descentlab.spec.data import Reading
from descentlab.spec.refusal import Refusal
from tests.support.data_files import cells, encoding_of, names

TRAIN = "size;town;part;y\n1.250;Lyon;a;1,5\n980;Leeds;b;2,5\n2.100;Lyon;a;4\n"


@pytest.fixture
def file(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / name

    return write


def test_files_are_joined_by_name_and_typed_together(file):
    parts = {
        "test": file("b.csv", "Held out\n\nY;Town;extra;part;size\n7;Perth;0;a;3.000\n"),
        "validation": file("c.csv", "size\ttown\tpart\ty\n700\tLyon\tb\t0,5\n"),
    }
    table = read_table(file("a.csv", TRAIN), Reading(), parts)
    assert names(table) == ["size", "town", "part", "y", table.info.part_column]
    assert cells(table, "size") == [1250, 980, 2100, 700, 3000]
    assert cells(table, "town") == ["Lyon", "Leeds", "Lyon", "Lyon", "Perth"]
    assert cells(table, table.info.part_column) == ["train"] * 3 + ["validation", "test"]
    assert table.info.target == "y"


def test_files_without_headers_are_joined_by_place(file):
    parts = {"test": file("b.csv", "7,,b\n")}
    table = read_table(file("a.csv", "1,5,a\n4,2,b\n2,8,a\n"), parts=parts)
    assert (cells(table, "column_1"), cells(table, "column_2")) == ([1, 4, 2, 7], [5, 2, 8, None])


def test_a_fault_in_a_further_file_names_it(file):
    train = file("a.csv", TRAIN)
    with pytest.raises(Refusal, match=r"test file 'b\.csv' .* no column 'y'") as refused:
        read_table(train, parts={"test": file("b.csv", "size;town;part\n5;Lyon;a\n")})
    assert refused.value.field == "test"
    table = read_table(train, parts={"test": file("b.csv", "size;town;part;y\nbig;Lyon;a;1\n")})
    assert "'big' on line 2 of the test file" in table.info.columns[0].doubt


@pytest.mark.parametrize(
    "text",
    [
        "town,size\nLeeds,25.000\n",
        "New flats\n\nsize;y;TOWN\n25.000;;Leeds\n",
        "size|town\n25000|Leeds",
    ],
)
def test_new_rows_are_read_as_the_table_was(file, text):
    encoding = encoding_of(read_table(file("a.csv", TRAIN)), "y", ["size", "town"])
    rows = rows_of_file(file("new.csv", text), encoding, Reading())
    assert encoding.numbers(rows).tolist() == [[25000, 1, 0]]


def test_new_rows_with_one_column_gaps_and_faults(file):
    encoding = encoding_of(read_table(file("a.csv", TRAIN)), "y", ["size"])

    def numbers(text):
        return encoding.numbers(rows_of_file(file("new.csv", text), encoding, Reading()))

    np.testing.assert_array_equal(numbers("size\n1,5\nNA\n2.000\n"), [[1.5], [np.nan], [2000]])
    with pytest.raises(Refusal, match="Row 2 has 'big' for 'size'"):
        numbers("size\n1\nbig\n")
    with pytest.raises(Refusal, match="no column 'size'"):
        numbers("area,town\n1,Lyon\n2,Lyon\n")


def test_a_new_file_that_shows_its_decimal_mark_is_believed(file):
    encoding = encoding_of(read_table(file("a.csv", TRAIN)), "y", ["size"])
    rows = rows_of_file(file("new.csv", "size,town\n1.125,Lyon\n0.5,Lyon\n"), encoding, Reading())
    assert encoding.numbers(rows).tolist() == [[1.125], [0.5]]
