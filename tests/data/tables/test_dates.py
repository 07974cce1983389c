"""Dates and times are quantities: days since 1970."""

import numpy as np
import pandas as pd
import pytest

from descentlab.data.tables.read import read_columns
from descentlab.data.tables.selection import table_samples
from descentlab.spec.refusal import Refusal
from tests.support.data_files import cells, encoding_of

MOMENTS = pd.to_datetime(["2019-12-31 00:30", "2020-02-03 12:00", "2024-02-29 18:45"])


def days(moments):
    return ((pd.to_datetime(moments) - pd.Timestamp(0)) / pd.Timedelta(days=1)).tolist()


@pytest.mark.parametrize(
    "form",
    ["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%m/%d/%y", "%d %b %Y", "%d-%b-%y", "%B %d, %Y", "%Y%m%d"],
)
@pytest.mark.parametrize("clock", ["", " %H:%M", " %I:%M:%S %p"])
def test_dates_as_people_write_them(column, form, clock):
    if form == "%Y%m%d":
        clock = clock and "T%H%M"
    table = column("|".join(MOMENTS.strftime(form + clock)), "date")
    assert (table.info.columns[0].type, table.info.columns[0].left_out) == ("date", None)
    assert cells(table, "date") == pytest.approx(days(MOMENTS if clock else MOMENTS.date), abs=1e-9)


def test_zones_and_times_of_day(column):
    same = "2020-06-01T12:00:00Z|2020-06-01 17:30+05:30|Mon, 01 Jun 2020 08:30:00 -0330"
    assert cells(column(same), "v") == days(["2020-06-01 12:00"] * 3)
    assert cells(column("6:00|12:00 AM|18:00:00|"), "v") == [0.25, 0, 0.75, None]


def test_an_order_that_could_be_either_is_asked_about(column):
    written = "01/01/2022|03/04/2022|05/04/2022"
    with pytest.raises(Refusal, match=r"'03/04/2022' in 'v', on line 3.*reading\.day_first"):
        table_samples(column(written), "y")
    for first, date in ((True, "2022-04-03"), (False, "2022-03-04")):
        table = column(written, day_first=first)
        assert [cells(table, "v")[1]] == days([date])
        assert (
            encoding_of(table, "y").numbers([["03/04/2022"], [date]]).tolist() == [days([date])] * 2
        )


@pytest.mark.parametrize(
    ("written", "doubt"),
    [
        ("2021-02-27|2021-02-28|2021-02-30", "'2021-02-30' on line 4"),
        ("25/01/2021|26/01/2021|01/27/2021", "'01/27/2021' on line 4"),
        ("25/01/55|26/01/81", "either century"),
    ],
)
def test_dates_that_cannot_be_trusted(column, written, doubt):
    assert doubt in column(written).info.columns[0].doubt


def test_versions_are_not_dates(column):
    assert column("1.2.10|1.3.11|1.2.10").info.columns[0].type == "category"


def test_a_frames_dates_and_new_ones():
    frame = pd.DataFrame({"at": MOMENTS, "zoned": MOMENTS.tz_localize("UTC").tz_convert("+09:00")})
    frame = frame.assign(day=MOMENTS.date, wait=pd.to_timedelta([6, 12, 36], "h"), y=[0.5, 1, 2])
    table = read_columns(frame)
    expected = np.transpose([days(MOMENTS), days(MOMENTS), days(MOMENTS.date), [0.25, 0.5, 1.5]])
    np.testing.assert_allclose(table_samples(table, "y").x, expected, rtol=1e-14)
    np.testing.assert_allclose(encoding_of(table, "y").numbers(frame), expected, rtol=1e-14)
    encoding = encoding_of(table, "y", ["day"])
    typed = encoding.numbers([["2021-04-11"], [20210411], ["11 April 2021"]])
    assert typed.tolist() == [days(["2021-04-11"])] * 3
    for unclear in ("04/11/2021", "2021"):
        with pytest.raises(Refusal, match="Give a date, such as 2024-01-31"):
            encoding.numbers([[unclear]])
