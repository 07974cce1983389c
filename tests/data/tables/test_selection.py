"""From a table to a network's inputs, for training and again for raw rows."""

import numpy as np
import pandas as pd
import pytest

from descentlab.data.library import MemoryLibrary
from descentlab.data.prepare import prepare
from descentlab.data.tables.selection import table_samples
from descentlab.spec.data import TableData
from descentlab.spec.refusal import Refusal
from tests.support.data_files import flats

PETS = """id,weight,kind,zip,price
1,4 kg,cat,02134,10
2,,dog,90210,30
3,20 kg,,02134,25
4,9 kg,dog,90210,
5,3 kg,cat,02134,12
"""


def prepared(table, **data):
    return prepare(TableData(source="table", dataset="local", **data), 0, MemoryLibrary(table))


@pytest.fixture
def encoding(read):
    return prepared(read(PETS), target="price", test_fraction=0).encoding


def test_categories_are_one_hot_and_rows_without_a_target_are_counted(read):
    samples = table_samples(read(PETS), "price")
    nan = np.nan
    expected = [[4, 1, 0, 1, 0], [nan, 0, 1, 0, 1], [20, nan, nan, 1, 0], [3, 1, 0, 1, 0]]
    np.testing.assert_array_equal(samples.x, expected)
    assert samples.y.tolist() == [[10], [30], [25], [12]]
    assert samples.notes[-3:] == (
        "Left out: id (row number).",
        "Rows dropped for having no target: 1.",
        "Gaps in the inputs, filled from the training rows: 2.",
    )


def test_gaps_are_filled_from_the_training_rows_alone(read):
    data = prepared(read(flats()), target="rent", inputs=["floor"], standardize=False)
    floors = data.samples.x[:, 0]
    in_training = np.nanmean(floors[data.train.index])
    assert in_training != pytest.approx(np.nanmean(floors))
    filled = data.test.x[np.isnan(floors[data.test.index]), 0]
    assert len(filled)
    assert filled == pytest.approx(in_training)


def test_several_targets_and_a_chosen_task(read):
    table = read(flats())
    assert table_samples(table, ["rent", "area"]).y.shape == (120, 2)
    assert table_samples(table, "floor", "regression").classes is None
    assert table_samples(table, "floor", "classification").classes == list(range(8))


@pytest.mark.parametrize(
    ("choice", "field", "message"),
    [
        ({"target": "rnet"}, "data.target", "Did you mean 'rent'"),
        ({"target": "band", "task": "regression"}, "data.task", "Regression needs numbers"),
        ({"target": "rent", "inputs": ["rent"]}, "data.inputs", "is the target"),
        ({"target": ["rent", "area"], "task": "classification"}, "data.target", "one target"),
    ],
)
def test_a_bad_choice_names_its_field(read, choice, field, message):
    with pytest.raises(Refusal, match=message) as refused:
        table_samples(read(flats()), **choice)
    assert refused.value.field == field


@pytest.mark.parametrize(
    "rows",
    [
        [{"weight": 7, "kind": "dog", "zip": "02134"}],
        [{"zip": 2134, "kind": " Dog", "weight": "7 kg", "price": 1, "other": 0}],
        [[7, "dog", "02134"]],
        [[9, "7,0", "dog", "02134"]],
        [[9, 7, "dog", "02134", None]],
        [[7, 0, 1, 1, 0]],
        {"weight": [7], "kind": ["dog"], "zip": ["02134"]},
        pd.DataFrame({"kind": ["dog"], "weight": [7.0], "zip": [2134]}),
    ],
)
def test_raw_rows_in_any_form(encoding, rows):
    assert encoding.numbers(rows).tolist() == [[7, 0, 1, 1, 0]]


def test_raw_rows_take_the_steps_that_training_rows_took(read):
    data = prepared(read(flats()), target="rent")
    raw = [line.split(",") for line in flats().splitlines()[1:]]
    inputs = data.encoding.inputs(data.encoding.numbers(raw))
    for part in data.parts.values():
        np.testing.assert_array_equal(inputs[part.index], part.x)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([[7, "bird", "02134"]], "'kind' has no category 'bird'. It has 'cat', 'dog'"),
        ([["500 g", "dog", "02134"]], "Row 1 has '500 g' for 'weight'"),
        ([["1,234", "dog", "02134"]], "Row 1 has '1,234' for 'weight'"),
        ([[1e300, "dog", "02134"]], "no finite number"),
        ([[[7], "dog", "02134"]], "no finite number"),
        ([{"weight": 7, "kind": "dog"}], "Row 1 has no 'zip'"),
        ([[7, "dog"]], "Give each row as 3 values"),
        ([[7, "dog", "02134"], [7]], "Rows 1 and 2 differ in length"),
    ],
)
def test_raw_rows_that_do_not_fit(encoding, rows, message):
    with pytest.raises(Refusal, match=message):
        encoding.numbers(rows)


def test_a_number_that_marked_gaps_in_the_file_does_so_in_raw_rows(read):
    table = read("a,b,y\n4,-999,1\n-999,-950,5\n2,3,2\n")
    encoding = prepared(table, target="y", test_fraction=0).encoding
    np.testing.assert_array_equal(encoding.numbers([[-999, -999]]), [[np.nan, -999]])


def test_the_preview_is_read_back_as_the_table_was(read):
    table = read("a;b;day;y\n1,125;4.500 €;13.01.2020;1\n0,5;12.000 €;02.03.2020;2,5\n")
    numbers = prepared(table, target="y", test_fraction=0).encoding.numbers(table.info.preview)
    assert numbers.tolist() == [[1.125, 4500, 18274], [0.5, 12000, 18323]]
