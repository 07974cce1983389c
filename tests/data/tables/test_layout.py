"""Finding the table in a file: its separator, header, footer and totals."""

import csv
import io

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from descentlab.spec.refusal import Refusal
from tests.support.data_files import cells, names

A = [7 * row % 11 + 0.5 for row in range(12)]
B = [3 * row % 7 + 10 for row in range(12)]
LINES = [f"{a},{b},{c}\n" for a, b, c in zip(A, B, ["cat", "dog"] * 6, strict=True)]
HEAD, BODY = "a,b,c\n", "".join(LINES)
SEEDED = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=150,
    suppress_health_check=list(HealthCheck),
)

AROUND = {
    "a title with commas": "My data, wave 2, 2020\n" + HEAD + BODY,
    "comments": "# made by x\n# on y\n" + HEAD + BODY,
    "a comment among the rows": HEAD + "".join([*LINES[:5], "# later\n", *LINES[5:]]),
    "Excel's separator line": "sep=;\n" + (HEAD + BODY).replace(",", ";"),
    "units": HEAD + "cm,kg,\n" + BODY,
    "one unit": HEAD + "$,-,\n" + BODY,
    "a repeated header": HEAD + "".join([*LINES[:5], HEAD, *LINES[5:]]),
    "a source": HEAD + BODY + "\nSource: ONS, Eurostat, 2020\n",
    "a remark": HEAD + BODY + "\nMeasured in May, by the lake\n",
    "a row count": HEAD + BODY + "(12 rows)\n",
    "a total": HEAD + BODY + f"Total,{sum(B)},\n",
    "a total on top": HEAD + f"{sum(A)},{sum(B)},Total\n" + BODY,
    "a total by another name": HEAD + BODY + f"{sum(A)},{sum(B)},All pets\n",
    "a total without a name": HEAD + BODY + f"{sum(A)},{sum(B)},\n",
    "means set apart": HEAD + BODY + f"\n{sum(A) / 12},{sum(B) / 12},\n",
    "statistics": HEAD + BODY + "5.1,13,Mean\n3.2,2,SD\n10.5,16,Max\n",
    "subtotals": HEAD
    + "".join([*LINES[:5], f"{sum(A[:5])},{sum(B[:5])},North total\n", *LINES[5:]])
    + f"{sum(A[5:])},{sum(B[5:])},South total\n{sum(A)},{sum(B)},Grand Total\n",
}


@pytest.mark.parametrize("case", AROUND)
def test_what_is_not_data_is_skipped_with_a_note(read, case):
    table = read(AROUND[case])
    assert names(table) == ["a", "b", "c"]
    assert (cells(table, "a"), cells(table, "b")) == (A, B)
    assert table.info.columns[2].categories == ["cat", "dog"]
    assert any(note.startswith("Skipped") for note in table.info.notes)


DATA_AFTER_ALL = {
    "a grade": "g,x,y\n" + "good,1,5\npoor,2,7\naverage,4,4\n" * 3,
    "a name": "who,x,y\nAda,1,5\nBo,2,7\nMax,4,4\n",
    "a title with Total in it": "film,x,y\nUp,1990,5\nTotal Recall,1990,7\nJaws,1975,4\n",
    "a centre point": "x,y\n1,1\n1,3\n3,1\n3,3\n1,2\n3,2\n2,2\n",
    "colours": "colour,x,y\n#ff0,1,2\n#0f0,3,4\n#ff0,5,1\n",
    "a row like the header": "0,1,2\n5,3,1\n0,1,2\n" + "7,4,4\n9,2,5\n" * 3,
}


@pytest.mark.parametrize("case", DATA_AFTER_ALL)
def test_rows_that_only_look_like_extras_are_kept(read, case):
    assert read(DATA_AFTER_ALL[case]).info.rows == DATA_AFTER_ALL[case].count("\n") - 1


@pytest.mark.parametrize(
    ("text", "header"),
    [
        ("a,a,,b\n1,2,3,4\n5,7,6,8\n2,1,5,3\n", ["a", "a_2", "column_3", "b"]),
        ('"a\n(cm)","b\n(kg)",c\n' + BODY, ["a (cm)", "b (kg)", "c"]),
        ("0,1,2\n1.5,2,7\n3,1.5,2\n8,1,4\n", ["0", "1", "2"]),
        ("land,2019,2020\nA,1.5,2\nB,3,1\nC,7,2\n", ["land", "2019", "2020"]),
        ("100m,400m\n11.2,49.1\n10.9,48.5\n11.5,50.2\n", ["100m", "400m"]),
        ("NA,EU\n1,5\n7,2\n3,3\n", ["NA", "EU"]),
        ("hue,size\nred,small\nblue,big\nred,big\nblue,small\n", ["hue", "size"]),
        ('"x" "y"\n"1" 5 2\n"2" 7 1\n"3" 4 9\n', ["column_1", "x", "y"]),
        ("# x y\n1.5 2\n3.5 1\n2 7\n", ["x", "y"]),
        ("tags,a,b\na|b|c,1,2\nd|e|f,3,4\na|b|c,5,1\n", ["tags", "a", "b"]),
        ("a;b\nx, y, z;1\nu, v, w;2\nx, y, z;5\n", ["a", "b"]),
        ("a  b\n1.5\xa0\xa02\n3.5  1\n2.5  7\n", ["a", "b"]),
        ("a b\n1,5 2,5\n3,5 4,25\n1,25 7,5\n", ["a", "b"]),
        ("x,tel,y\n" + "10,555 123 417,1\n12,555 223 427,2\n" * 5, ["x", "tel", "y"]),
    ],
)
def test_headers(read, text, header):
    assert names(read(text)) == header


@pytest.mark.parametrize(
    "text",
    [
        BODY,
        "?,?,bird\n" + BODY,
        "#DIV/0!,4,cat\n" + BODY,
        "red,small,yes\nblue,big,no\nred,big,no\nblue,small,yes\n",
        "a|b|c,1,2\nd|e|f,3,4\na|b|c,5,1\n",
    ],
)
def test_a_first_row_of_data_is_no_header(read, text):
    table = read(text)
    assert names(table) == ["column_1", "column_2", "column_3"]
    assert table.info.rows == text.count("\n")
    assert table.info.reading.separator == ","


@pytest.mark.parametrize(
    "text",
    [
        "n.d.,4,cat\n" + BODY,
        "0,1\n1.5,2.2\n3.1,1.5\n8.3,1.4\n",
        "400.5,450.5,kind\n.1,.2,a\n.3,.1,b\n.6,.4,a\n",
        "green,tiny,yes\n" + "blue,big,no\nred,small,yes\n" * 3,
    ],
)
def test_a_first_row_that_could_be_either_is_asked_about(read, text):
    with pytest.raises(Refusal, match=r"Line 1 .* Say whether it is the header") as refused:
        read(text)
    assert refused.value.field == "reading.header"
    assert read(text, header=False).info.rows == text.count("\n")
    assert names(read(text, header=True)) == text.split("\n")[0].split(",")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEAD + LINES[0] + "1,2\n" + BODY, "Line 3 .* has 2 cells, where the table has 3"),
        (HEAD + LINES[0] + "1,2,cat,4\n" + BODY, "Line 3 .* has 4 cells"),
        (HEAD + BODY + "4.5,1", "Line 14 .* has 2 cells"),
        ("a   b   c\n1   2   3\n4       6\n7   8   9\n1   5   2\n", "Line 3 .* has 2 cells"),
        ("1.5  2  7\tx\n3.5  4  1\ty\n" * 9 + "2.5  3\tx\n", "Line 19 .* has 3 cells"),
        ("a,b\n1,5,2,5\n3,5,4,25\n1,2,7,5\n", "has 2 names, but the rows have 4 cells"),
        (HEAD + LINES[0] + '1,2,"cat\n' + BODY, "Line 3 has a quotation mark"),
        (HEAD + BODY + '1,2,"cat\n3,4,"dog"\n', "Line 14 has a quotation mark"),
        (HEAD + BODY + '1,",cat\n3,",dog\n', "Line 14 has a quotation mark"),
        ("", "empty"),
        ("\n,,\n", "empty"),
        (HEAD, "no rows"),
        ("a\n1\n2\n", "just one column"),
        ('[{"a": 1}]', "is JSON"),
        ("<!DOCTYPE html><p>Not found", "is a web page"),
        (b"\x1f\x8b\x08\x00", "is compressed"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "old Excel workbook"),
        (bytes(range(256)) * 4, "not text"),
        ((HEAD + BODY).encode("utf-16-le"), "UTF-16 without a byte order mark"),
    ],
    ids=lambda value: ascii(value[-20:]),
)
def test_a_broken_file_is_refused_with_its_cause(read, text, message):
    with pytest.raises(Refusal, match=message):
        read(text)


def test_given_settings_win_over_guesses(read):
    table = read("x;1\ny;2\na,b\n1,2\n3,5\n", skip_rows=2, separator=",")
    assert (cells(table, "a"), cells(table, "b")) == ([1, 3], [2, 5])


@SEEDED
@given(
    st.lists(st.text('ab ,;"\n', max_size=12), min_size=6, max_size=12),
    st.sampled_from(",;\t"),
)
def test_quoted_text_never_moves_a_number(read, notes, separator):
    rows = [[10.5 + row, f"x{note}", row * row] for row, note in enumerate(notes)]
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([["a", "note", "b"], *rows])
    table = read(text.getvalue())
    assert cells(table, "a") == [row[0] for row in rows]
    assert cells(table, "b") == [row[2] for row in rows]


PIECES = ["1", "2.5", "1,234", "a", "NA", "Total", "$", "#", '"', " ", "\t", ";", *",,,\n\n\n"]


@SEEDED
@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join), st.sampled_from([None, True]))
def test_any_text_is_read_or_refused(read, text, header):
    try:
        table = read(text, header=header)
    except Refusal:
        return
    assert {len(values) for values in table.values} == {table.info.rows}
