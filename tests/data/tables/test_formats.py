"""Workbooks and ARFF, and the limits of every format."""

import io
import tracemalloc
import zipfile
from datetime import date

import openpyxl
import pytest

from descentlab.data.tables import table as limits
from descentlab.data.tables import workbook
from descentlab.data.tables.read import read_table
from descentlab.data.tables.selection import table_samples
from descentlab.spec.base import MAX_ROWS
from descentlab.spec.data import MAX_TABLE_COLUMNS
from descentlab.spec.refusal import Refusal
from tests.support.data_files import cells, encoding_of, names

ROWS = [["x", "kind"], [1.234, "a"], [2.5, "b"], [1234, "a"], [None, "b"]]
SHEET = "xl/worksheets/sheet1.xml"


def book(change=lambda sheet: None, **sheets):
    made, file = openpyxl.Workbook(), io.BytesIO()
    made.remove(made.active)
    for name, rows in sheets.items():
        sheet = made.create_sheet(name)
        for row in rows:
            sheet.append(row)
    change(sheet)
    made.save(file)
    return file.getvalue()


def repacked(parts):
    """A workbook in which some parts are replaced, each by a sequence of pieces."""
    file = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(book(data=ROWS))) as old,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new,
    ):
        for name, pieces in ({name: [old.read(name)] for name in old.namelist()} | parts).items():
            with new.open(name, "w") as part:
                part.writelines(pieces)
    return file.getvalue()


def test_a_sheet_gives_its_values_and_not_their_formats(read):
    def dress(sheet):
        sheet["B2"].number_format = "0%"
        sheet["Z90"].number_format = "0.00"

    rows = [["x", "share", "day", "ok"], [1.234, 0.12, date(2020, 1, 2), True]]
    table = read(book(dress, data=[*rows, ["#DIV/0!", "0.5", date(2020, 1, 3), False]]))
    assert (cells(table, "x"), cells(table, "share")) == ([1.234, None], [0.12, 0.5])
    assert cells(table, "day") == [18263, 18264]
    assert cells(table, "ok") == ["True", "False"]


def test_a_table_in_the_middle_of_a_sheet_with_merged_cells(read):
    def merge(sheet):
        for span in ("C3:E3", "C6:C8", "C9:C10"):
            sheet.merge_cells(span)

    rows = [["Rents"], [], ["town", "x", "y"], ["Lyon", 1, 5], [None, 2, 7], [None, 4, 1]]
    rows += [["Leeds", 8, 2], [None, 3, 3], ["Total", 18, 18]]
    table = read(book(merge, data=[[], [], *([None, None, *row] for row in rows)]))
    assert names(table) == ["town", "x", "y"]
    assert cells(table, "town") == ["Lyon"] * 3 + ["Leeds"] * 2
    assert "Skipped row 11: totals or averages." in table.info.notes


def test_the_largest_visible_sheet_is_read_unless_another_is_chosen(read):
    def hide(sheet):
        sheet.sheet_state = "hidden"

    file = book(hide, about=[["p", "q"], [1, 2]], data=ROWS, blank=[], old=ROWS * 3)
    table = read(file)
    assert cells(table, "x") == [1.234, 2.5, 1234, None]
    assert table.info.sheets == ["about", "data", "blank", "old"]
    assert table.info.notes == ["Read the largest sheet, 'data', and not 'about'."]
    assert names(read(file, sheet="about")) == ["p", "q"]
    with pytest.raises(Refusal, match="sheets are 'about', 'data'"):
        read(file, sheet="Data 2")
    with pytest.raises(Refusal, match="empty"):
        read(file, sheet="blank")


def test_a_formula_without_its_value_is_refused(read):
    with pytest.raises(Refusal, match=r"formula in B3 has no saved value\. Open the workbook"):
        read(book(data=[["x", "y"], [1, 2], [2, "=A3*2"]]))
    saved = b'<c r="B2"><f>A2*2</f><v>6</v></c><c r="C2" t="str"><f>""</f><v></v></c>'
    rows = b'<row r="2"><c r="A2"><v>3</v></c>' + saved + b"</row>"
    sheet = b"<worksheet><sheetData>" + rows + b"</sheetData></worksheet>"
    assert cells(read(repacked({SHEET: [sheet]})), "column_2") == [6]


def test_a_percentage_is_typed_as_the_sheet_shows_it(read):
    def dress(sheet):
        for row in (2, 3):
            sheet.cell(row, 2).number_format = "0.0%"
            sheet.cell(row, 3).number_format = '0"%"'

    rows = [[None, "share", "mark", "y"], [None, 0.125, 12, 1.5], [None, 0.5, 50, 2]]
    encoding = encoding_of(read(book(dress, about=[["Rates"]], data=rows)), "y")
    assert encoding.numbers([["25%", 25], [0.25, 25]]).tolist() == [[0.25, 25]] * 2
    with pytest.raises(Refusal, match="'25%' for 'mark'"):
        encoding.numbers([[0.25, "25%"]])


def test_a_sheets_types_win_over_guesses(read):
    rows = [["region", "x", "price"], ["1", 1.234, "1,5"], ["2", 2.5, "2,5"]]
    for reading in ({}, {"decimal": ","}):
        table = read(book(data=rows), **reading)
        assert [cells(table, name) for name in rows[0]] == [["1", "2"], [1.234, 2.5], [1.5, 2.5]]


def test_a_long_sheet_of_notes_does_not_hide_the_table(read):
    table = read(book(about=[[f"Remark {line}"] for line in range(30)], data=ROWS))
    assert names(table) == ["x", "kind"]


def test_a_damaged_workbook_or_another_archive(read):
    for damaged in (book(data=ROWS)[:-200], repacked({SHEET: [b"<worksheet><sheetData><row><c"]})):
        with pytest.raises(Refusal, match="damaged"):
            read(damaged)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("table.csv", "a,b\n1,2\n")
    with pytest.raises(Refusal, match="Unpack it"):
        read(file.getvalue())


def far_cell():
    return book(lambda sheet: sheet.cell(1_000_000, 1_000, "stray"), data=ROWS)


def long_xml():
    return repacked({SHEET: [b" " * 10**6] * (limits.MAX_UNPACKED_BYTES // 10**6 + 1)})


def text_filled_down():
    strings = b"<sst><si><t>" + b"a" * 32_000 + b"</t></si></sst>"
    rows = b'<row><c t="s"><v>0</v></c></row>' * 100_000
    return repacked({"xl/sharedStrings.xml": [strings], SHEET: [rows]})


@pytest.mark.parametrize("make", [far_cell, long_xml, text_filled_down])
def test_a_small_workbook_that_unpacks_to_far_more_is_never_opened(read, monkeypatch, make):
    monkeypatch.delattr(workbook, "CalamineWorkbook")
    with pytest.raises(Refusal, match="over the limit"):
        read(make())


ARFF = """% A comment, with commas
@RELATION weather
@attribute 'wind speed' REAL
@attribute count\tinteger
@attribute grade {3, 1, NA}
@attribute day date "yyyy-MM-dd"
@data
1.234,2.5,3,2020-01-02
% between the rows
?,4,NA,2020-01-03
{0 7, 2 1, 3 2020-01-04}
"""


def test_arff_keeps_its_declared_types(read):
    table = read(ARFF)
    assert cells(table, "wind speed") == [1.234, None, 7]
    assert cells(table, "count") == [2.5, 4, 0]
    assert cells(table, "grade") == ["3", "NA", "1"]
    assert cells(table, "day") == [18263, 18264, 18265]


def test_arff_in_all_its_forms(read):
    people = ",".join(f"p{number}" for number in range(1200))
    table = read(
        f"@relation r\n@attribute who {{{people}}}\n@attribute class integer [0,3] % a range\n"
        "@attribute 'the day' date 'dd/MM/yyyy'\n@attribute zip string\n@data\n"
        "p1\t0\t'02/01/1970'\t10\n"
        "p2, 1, 03/01/1970, '?' % a remark\n"
        "p3,1,?,'it\\'s, 50%',{2}\n"
        "{1 3, 2 ?, 3 10}, {0.5}\n"
    )
    assert cells(table, "who") == ["p1", "p2", "p3", "p0"]
    assert cells(table, "the day") == [1, 2, None, None]
    assert cells(table, "zip") == ["10", "?", "it's, 50%", "10"]
    assert table_samples(table, "class").y.ravel().tolist() == [0, 1, 1, 3]


def test_an_arff_column_with_too_many_names_is_left_out(read):
    people = [f"p{number}" for number in range(1200)]
    head = f"@relation r\n@attribute who {{{','.join(people)}}}\n@attribute x real\n@data\n"
    table = read(head + "".join(f"{person},0.5\n" for person in people))
    assert (table.info.rows, table.info.columns[0].left_out) == (1200, "identifier")


def test_a_word_in_an_arff_column_of_numbers_is_named(read):
    assert "'fast' on line 12" in read(ARFF + "fast,2,3,2020-01-05").info.columns[0].doubt


@pytest.mark.parametrize("row", ["1,2,7,2020-01-05", "1,2"])
def test_a_row_that_does_not_fit_arff_is_named(read, row):
    with pytest.raises(Refusal, match=f"Line 12 .'{row}'. is not valid ARFF"):
        read(ARFF + row)


def test_a_file_over_the_limit_is_refused_unread(tmp_path):
    path = tmp_path / "huge.csv"
    with path.open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)
    tracemalloc.start()
    try:
        with pytest.raises(Refusal, match="over the limit of 200 MB"):
            read_table(path)
        assert tracemalloc.get_traced_memory()[1] < 10**6
    finally:
        tracemalloc.stop()


def test_the_limit_on_columns(read):
    def wide(count):
        return ",".join(f"c{index}" for index in range(count)) + "\n" + "1," * (count - 1) + "2\n"

    assert len(read(wide(MAX_TABLE_COLUMNS)).values) == MAX_TABLE_COLUMNS >= 2000
    with pytest.raises(Refusal, match="over the limit of 5,000 columns"):
        read(wide(MAX_TABLE_COLUMNS + 1))


def test_a_million_rows_are_read_and_too_many_are_refused(read):
    table = read("a,b\n" + "1,2\n3,5\n" * 500_000)
    assert (table.info.rows, table.info.columns[1].mean) == (10**6, 3.5)
    with pytest.raises(Refusal, match="over the limit of 2,000,000 rows"):
        read("a,b\n" + "1,2\n" * (MAX_ROWS + 1))


def test_one_hot_inputs_have_a_limit_too(read):
    table = read("town,y\n" + "".join(f"t{row % 1000},{row % 7}\n" for row in range(101_000)))
    with pytest.raises(Refusal, match="many categories, such as 'town'"):
        table_samples(table, "y")
