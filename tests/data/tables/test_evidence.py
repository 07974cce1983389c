"""A value changes, or a row or column is left out, only on evidence in the file."""

import numpy as np
import pandas as pd
import pytest

from descentlab.data.samples import infer_task
from descentlab.data.tables.read import read_columns
from descentlab.data.tables.selection import table_samples
from descentlab.spec.refusal import Refusal
from tests.support.data_files import cells, encoding_of, names

SHUFFLED = np.random.default_rng(0).permutation(60) + 1


def bars(values):
    return "|".join(map(str, values))


def test_spaces_between_thousands_do_not_shift_columns(read):
    table = read("depth\tcost\tok\n" + "".join(f"{n}.5\t{n + 20} 40{n}\ty\n" for n in range(1, 6)))
    assert names(table) == ["depth", "cost", "ok"]
    assert cells(table, "cost") == [21401, 22402, 23403, 24404, 25405]


@pytest.mark.parametrize("before", [6, 600])
def test_a_doubled_tab_is_white_space(read, before):
    table = read("0.5\t3\t1\n2.5\t8\t2\n" * before + "4.5\t\t7\t1\n")
    assert (table.info.rows, cells(table, "column_2")[-1]) == (2 * before + 1, 7)


def test_two_numbers_between_tabs_are_one_cell(read):
    assert cells(read("1.5\t555 1234\n2.5\t555 4321\n"), "column_2") == ["555 1234", "555 4321"]


def test_an_empty_cell_between_tabs_is_a_gap(read):
    assert cells(read("a\tb\tc\n1\t\t5\n2\t7\t3\n4\t1\t9\n"), "b") == [None, 7, 1]


def test_libsvm_is_refused_by_name_and_times_of_day_are_not(read):
    with pytest.raises(Refusal, match="LIBSVM"):
        read("3 2:0.5 17:1\n1 4:1\n")
    assert cells(read("3 06:00\n1 18:00\n7 12:00\n"), "column_2") == [0.25, 0.75, 0.5]


@pytest.mark.parametrize("roles", ["\tmeta\tclass\n", "\t\t\n"])
def test_orange_declares_its_types(read, roles):
    table = read(f"x\troom\tkind\nc\td\tp q\n{roles}" + "0.5\t1\tp\n1.5\t2\tq\n" * 3)
    assert (table.info.rows, table.info.columns[2].categories) == (6, ["p", "q"])
    assert [column.type for column in table.info.columns] == ["number", "category", "category"]


def test_a_given_decimal_mark_holds(column):
    for written in ("2,5|3,456", "2,5|3,5|2,5"):
        with pytest.raises(Refusal, match="'2,5' in 'v', on line 2, is no number") as refused:
            column(written, decimal=".")
        assert refused.value.field == "reading.decimal"


@pytest.mark.parametrize(("first", "other"), [("4.321", "2,5"), ("4,321", "2.5")])
def test_between_tabs_another_column_does_not_make_thousands(read, first, other):
    with pytest.raises(Refusal, match="could be 4321 or 4 and 321 thousandths"):
        read(f"a\tb\n{first}\t{other}\n{first}\t7\n")


def test_na_is_a_gap_among_words_and_a_code_among_codes(column):
    assert cells(column("TRUE|NA|FALSE"), "v") == ["TRUE", None, "FALSE"]
    assert table_samples(column("NA|ANZ|DACH|NA"), "v").y.tolist() == [2, 0, 1, 2]
    assert cells(column("NA|ANZ|DACH", missing=["NA"]), "v") == [None, "ANZ", "DACH"]
    assert cells(column("NA|Asia|Europe", "Region"), "Region") == ["NA", "Asia", "Europe"]
    assert cells(column("NA|Asia|Europe", missing=[]), "v") == ["NA", "Asia", "Europe"]


def test_none_among_counts_is_asked_about(column):
    written = bars(["None", 1, 3] * 5)
    with pytest.raises(Refusal, match=r"'None' on line 2.* zero or a gap.*reading\.missing"):
        table_samples(column(written), "y")
    assert cells(column(written, missing=["None"]), "v")[:3] == [None, 1, 3]
    assert cells(column(written, types={"v": "category"}), "v")[:3] == ["None", "1", "3"]


def test_many_readings_below_a_limit_are_asked_about(column):
    written = bars(f"<{n}" if n % 2 else n / 4 for n in SHUFFLED)
    assert column(written).info.columns[0].settled_by == "types"


def test_a_rare_spelling_is_asked_about(column):
    written = "Oslo|Oslo|Rome|OSLO"
    with pytest.raises(Refusal, match=r"'OSLO' on line 5.*reading\.ignore_case"):
        table_samples(column(written), "y")
    assert table_samples(column(written, ignore_case=True), "v").classes == ["Oslo", "Rome"]
    assert table_samples(column(written, ignore_case=False), "v").classes == [
        "OSLO",
        "Oslo",
        "Rome",
    ]


@pytest.mark.parametrize(
    ("values", "gaps"),
    [
        ([-300, 2.5, 7, -300, 1, 4], 2),
        ([-300, 2.5, 7, 1, 4], 0),
        ([-300, 2.5, 7, -300, 1, -4], 0),
        ([-300, 250, 7000, -300, 1000, 4000], 0),
        ([-1, 2.5, 7, -1, 1, 4], 0),
    ],
)
def test_a_number_marks_gaps_if_it_repeats_far_below_all_others(column, values, gaps):
    assert column(bars(values)).info.columns[0].missing == gaps
    assert cells(column(bars(values), missing=[]), "v") == values


def test_listed_markers_are_gaps_in_the_table_and_in_new_rows(column):
    table = column("99.0|2|n.d.|5|NA", missing=[99, "n.d."])
    assert cells(table, "v") == [None, 2, None, 5, None]
    encoding = encoding_of(table, "y")
    for rows in ([[99], ["n.d."], ["99"]], np.array([[99.0]])):
        assert np.isnan(encoding.numbers(rows)).all()


def test_a_last_row_named_like_a_summary_is_kept_unless_it_is_one(read):
    rows = "x,z,grade\n1,10,good\n2,30,poor\n6,20,good\n"
    assert read(rows + "5,20,average\n").info.rows == 4
    assert read(rows + "3,20,average\n").info.rows == 3
    assert read(rows + "5,21,Total\n").info.rows == 4


def test_a_last_row_of_gaps_is_no_footer(read):
    assert read("who,x,z\nAda,1,5\nBo,2,7\nCy,,\n").info.rows == 3


def test_readings_below_a_limit_are_not_units(read):
    rows = "<0.5,<0.05,n.d.\n" + "".join(f"{n}.5,0.{n},{n * n}\n" for n in range(1, 9))
    table = read("pb,cd,hg\n" + rows)
    assert table.info.rows == 9
    assert all("on line 2" in column.doubt for column in table.info.columns)
    with pytest.raises(Refusal, match="Say whether it is the header"):
        read(rows)


@pytest.mark.parametrize(
    ("heading", "values", "reason"),
    [
        ("record", [n for n in range(1, 60) if n % 9], "row number"),
        ("record", range(5001, 5200), "row number"),
        ("record", [*range(40), *range(35)], "row number"),
        ("", [*range(8), *range(8)], "row number"),
        ("Unnamed: 0", [*SHUFFLED, *SHUFFLED], "row number"),
        ("Invoice No.", SHUFFLED * 7, "identifier"),
        ("dose", SHUFFLED, None),
        ("household", [1, 2, 3, 5, 4] * 9, None),
        ("position", [*range(1, 41)] * 8, None),
        ("dose", [*range(1, 9)] * 5, None),
        ("day", [*range(1, 32), *range(1, 31)], None),
        ("v", range(1901, 2021), None),
        ("type_id", [*range(2, 20, 3)] * 9, None),
        ("subject", ["art", "maths", "music"] * 9, None),
    ],
)
def test_counters_and_identifiers(column, heading, values, reason):
    info = column(bars(values), heading).info.columns[0]
    assert (info.left_out, info.groups) == (reason, False)


@pytest.mark.parametrize("count", [6, 1_500, 25_000])
@pytest.mark.parametrize(
    ("heading", "form"), [("patient_id", "{}"), ("Subject", "s {}"), ("UserID", "9" * 17 + "{}")]
)
def test_an_identifier_that_repeats_tells_its_rows_apart(column, heading, form, count):
    people = np.random.default_rng(1).permutation(np.arange(3 * count) // 3)
    written = [form.format(person) for person in people]
    frame = pd.DataFrame({heading: written, "y": people % 2})
    for table in (column(bars(written), heading), read_columns(frame)):
        info = table.info.columns[0]
        assert (info.left_out, info.groups, info.distinct) == ("identifier", True, count)
        assert len(set(zip(people, table.values[0], strict=True))) == count
        assert len(set(table.values[0])) == count


@pytest.mark.parametrize("form", ["It rained on day {}", "2020-03-{:02}", "Mar-{:02}"])
def test_dates_and_free_text_are_no_groups(column, form):
    written = [form.format(n % 28 + 1) for n in range(40)]
    for table in (column(bars(written)), read_columns({"v": written, "y": range(40)})):
        assert not table.info.columns[0].groups


def test_a_column_set_to_text_is_left_out(read):
    table = read("shop,x,y\n" + "4,1,2\n7,3,5\n" * 3, types={"shop": "text"})
    for inputs in (None, ["shop", "x"]):
        assert [column.name for column in table_samples(table, "y", None, inputs).columns] == ["x"]


GRID = np.add.outer(np.arange(97), np.arange(97)).ravel()
DRAWS = np.random.default_rng(2)


@pytest.mark.parametrize(
    ("y", "task"),
    [
        (np.tile(np.arange(7) ** 2, 20), "regression"),
        (DRAWS.poisson(3, 800), "regression"),
        (DRAWS.poisson(12, 800), "regression"),
        (DRAWS.integers(0, 101, 2000), "regression"),
        (np.arange(40), "regression"),
        (DRAWS.integers(0, 26, 400), "classification"),
        (DRAWS.integers(0, 10, 100), "classification"),
        (GRID % 31, "classification"),
        (GRID % 97, "classification"),
    ],
)
def test_counts_are_quantities_and_numbered_labels_are_classes(y, task):
    assert infer_task(y) == task


def test_a_frame_is_taken_as_it_is():
    given = {
        "word": ["NA", "male", "Male", " male"],
        "digits": ["007", "1,5", "2", "2"],
        "level": [-999, 2.5, -999, 1],
        "truth": [True, None, False, True],
    }
    for columns in (given, pd.DataFrame(given)):
        table = read_columns(columns)
        assert {name: cells(table, name) for name in given} == given
    row = {"word": " male", "truth": 1}
    encoding = encoding_of(table, "level", list(row))
    assert encoding.numbers([row]).tolist() == [[1, 0, 0, 0, 0, 1]]
    with pytest.raises(Refusal, match="no category 'N/A'"):
        encoding.numbers([row | {"word": "N/A"}])


def test_only_settings_change_a_frame():
    given = {"mixed": [1.5, "?", 2], "digits": ["1", "20", "3"], "far": [1, np.inf, 2]}
    assert [bool(column.doubt) for column in read_columns(given).info.columns] == [
        True,
        False,
        True,
    ]
    table = read_columns(given, {"digits": "number", "far": "number"}, ["?"])
    assert [cells(table, name) for name in given] == [[1.5, None, 2], [1, 20, 3], [1, None, 2]]
