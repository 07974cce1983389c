"""What a column's cells are taken to mean."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from descentlab.data.cells import read_number
from descentlab.data.tables.raw import JOINT, read_numbers
from descentlab.data.tables.read import read_columns
from descentlab.data.tables.selection import table_samples
from descentlab.spec.refusal import Refusal
from tests.support.data_files import cells


@pytest.mark.parametrize(
    ("written", "numbers"),
    [
        ("1,234|1,212,345|999", [1234, 1212345, 999]),
        ("1.234,5|12.345|45", [1234.5, 12345, 45]),
        ("1\u202f234,5|12 345|1\xa0000", [1234.5, 12345, 1000]),
        ("1'234.5|12’345|0.5", [1234.5, 12345, 0.5]),
        ("0,123|1,234|5", [0.123, 1.234, 5]),
        ("$1,234.50|-$3.20|($7.00)|$ 45|6", [1234.5, -3.2, -7, 45, 6]),
        ("1.234,50 €|-3,20 €|45 €", [1234.5, -3.2, 45]),
        ("R$ 1,5|R$ 5|-R$ 3", [1.5, 5, -3]),
        ("USD 1.5|USD 5|USD 3", [1.5, 5, 3]),
        ("₹1,23,456|₹5|₹3", [123456, 5, 3]),
        ("12%|5.5%|45 %|0", [12, 5.5, 45, 0]),
        ("12kg|5 kg|NA", [12, 5, None]),
        ("−1.5|+3|1E-2|.5|１２", [-1.5, 3, 0.01, 0.5, 12]),
        ("1|?|NAN|n/a|-|Unknown|#N/A|2|5", [1, *[None] * 6, 2, 5]),
        ("1.5|-999|2.5|-3", [1.5, None, 2.5, -3]),
        ("1.5|-999|-850|-3", [1.5, -999, -850, -3]),
        ("01|02|12", [1, 2, 12]),
    ],
)
def test_numbers_as_people_write_them(column, written, numbers):
    table = column(written)
    assert cells(table, "v") == numbers
    assert table.info.columns[0].doubt is None


@pytest.mark.parametrize(
    ("written", "separator"),
    [("1,234|12,345|999", ","), ("1.234|12.345|999", ";"), ("1.234|12.345|999", "\t")],
)
def test_a_mark_that_could_be_either_is_asked_about(column, written, separator):
    with pytest.raises(Refusal, match="on line 2, could be 1234 or 1 and 234") as refused:
        column(written, separator=separator)
    assert refused.value.field == "reading.decimal"
    mark, other = (",", ".") if "," in written else (".", ",")
    assert cells(column(written, separator=separator, decimal=mark), "v")[0] == 1.234
    assert cells(column(written, separator=separator, decimal=other), "v")[0] == 1234


PIECES = ["0", "1", "12", "012", "123", "456", *".,.,- ()e_\n"]


@settings(derandomize=True, database=None, deadline=None, max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=6).map("".join), st.sampled_from(".,"))
def test_a_column_is_read_as_its_cells_are_one_by_one(cell, mark):
    numbers, alone = read_numbers(f"{cell}{JOINT}7", mark), read_number(cell, mark)
    np.testing.assert_array_equal(numbers, [np.inf if alone is None else alone, 7])


def test_other_columns_settle_the_mark(read):
    assert cells(read("a;b\n1.234;0,5\n2.500;1,25\n"), "a") == [1234, 2500]


@pytest.mark.parametrize(
    ("usual", "stray"),
    [("{}", "<0.1"), ("{}", "inf"), ("{}", "12¹"), ("{}%", "0.5"), ("{} m", "5 mm"), ("${}", "€5")],
)
def test_a_stray_cell_must_be_settled_before_training(column, usual, stray):
    written = "|".join([*map(usual.format, range(10, 70)), stray])
    with pytest.raises(Refusal, match=f"'v' holds numbers.* but also '{stray}' on line 62"):
        table_samples(column(written), "y")
    assert cells(column(written, types={"v": "number"}), "v") == [*range(10, 70), None]


@pytest.mark.parametrize(
    ("heading", "written", "categories"),
    [
        ("v", "BRCA1|Brca1|myc|MYC", ["BRCA1", "Brca1", "MYC", "myc"]),
        ("v", "male|Male|MALE|male|female|Female|female", ["female", "male"]),
        ("v", "yes|yes|Yes |no|no|NO", ["no", "yes"]),
        ("v", "EGFR|Egfr", ["EGFR", "Egfr"]),
        ("v", "LATAM|NA|EMEA", ["EMEA", "LATAM", "NA"]),
        ("v", "1-|2|3-|4", ["1-", "2", "3-", "4"]),
        ("v", "(1)|(2)|3", ["(1)", "(2)", "3"]),
        ("v", "AA|Aa|aa", ["AA", "Aa", "aa"]),
        ("v", "AaBb|AABB|aabb", ["AABB", "AaBb", "aabb"]),
        ("v", "US|NA|DE|FR", ["DE", "FR", "NA", "US"]),
        ("v", "0|1|2|3+", ["0", "1", "2", "3+"]),
        ("v", "007|012|120", ["007", "012", "120"]),
        ("zip", "02134|90210", ["02134", "90210"]),
        ("ZipCode", "98178|98125", ["98125", "98178"]),
    ],
)
def test_categories(column, heading, written, categories):
    info = column("|".join([written] * 3), heading).info
    assert info.columns[0].categories == categories
    assert info.columns[0].type == "category"
    assert info.columns[0].doubt is None


def test_none_is_a_category_and_na_a_gap(column):
    assert cells(column("None|Gas|NA|Gas"), "v") == ["None", "Gas", None, "Gas"]


@pytest.mark.parametrize(
    ("heading", "form", "reason"),
    [
        ("v", "{n}", "row number"),
        ("CustomerID", "{n}07", "identifier"),
        ("v", "Remark number {n}", "free text"),
        ("v", "1234567890123456789{n}", "identifier"),
        ("v", "2020-01-{n:02}", None),
        ("v", "Jan-{n:02}", "dates as text"),
        ("customer number", "{n}07", "identifier"),
        ("Reynolds number", "{n}07", None),
        ("v", "NA", "empty"),
        ("year", "20{n:02}", None),
        ("paid", "{n}07", None),
    ],
)
def test_what_is_left_out(column, heading, form, reason):
    table = column("|".join(form.format(n=n) for n in range(1, 26)), heading)
    assert table.info.columns[0].left_out == reason


@pytest.mark.parametrize(
    ("heading", "values", "task"),
    [
        ("v", [0, 1], "classification"),
        ("v", [-1.0, 1.0], "classification"),
        ("v", range(10), "classification"),
        ("class", range(26), "classification"),
        ("label", range(10, 60, 10), "classification"),
        ("quality", range(3, 9), "regression"),
        ("v", [0.5, 1.5], "regression"),
    ],
)
def test_numbers_as_a_target(column, heading, values, task):
    samples = table_samples(column("|".join(map(str, [*values] * 4)), heading), heading)
    assert samples.classes == (list(values) if task == "classification" else None)


def test_chosen_types_win_over_guesses(column):
    assert cells(column("007|012|120", types={"v": "number"}), "v") == [7, 12, 120]
    assert cells(column("1.5|-999|2", types={"v": "number"}), "v") == [1.5, -999, 2]
    assert cells(column("1.1|1.10|1.1", types={"v": "category"}), "v") == ["1.1", "1.10", "1.1"]
    assert cells(column("Mars|mars", types={"v": "category"}), "v") == ["Mars", "mars"]
    with pytest.raises(Refusal, match="holds no numbers"):
        column("a|b|c", types={"v": "number"})
    with pytest.raises(Refusal, match="no column 'w'"):
        column("1|2", types={"w": "number"})


def test_the_profile_counts_every_cell(column):
    info = column("1|2|2|4|?").info.columns[0]
    assert (info.missing, info.min, info.max, info.mean) == (1, 1, 4, 2.25)
    assert info.histogram == [1, 2, 0, 1]


def test_a_data_frame_keeps_its_own_types():
    frame = pd.DataFrame(
        {
            "x": [1.234, None, -999],
            "n": pd.array([1, None, 5], "Int64"),
            "kind": pd.Categorical([3, 1, 3]),
            "ok": [True, False, True],
            "town": ["Lyon", None, "Leeds"],
            "day": pd.to_datetime(["2020-01-02", None, "2020-01-03"]),
        }
    )
    table = read_columns(frame)
    assert [cells(table, name) for name in frame.columns[:-1]] == [
        [1.234, None, -999],
        [1, None, 5],
        [3, 1, 3],
        [True, False, True],
        ["Lyon", None, "Leeds"],
    ]
    assert [column.type for column in table.info.columns[2:5]] == ["category"] * 3
    assert cells(table, "day") == [18263, None, 18264]
