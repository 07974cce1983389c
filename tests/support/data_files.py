"""Files for the readers: public ones from outside the project, and a small table of our own."""

import os
from pathlib import Path
from random import Random

import pytest

from descentlab.data.library import MemoryLibrary
from descentlab.data.prepare import prepare
from descentlab.data.tables.read import read_table
from descentlab.spec.data import Reading, TableData

HOSTILE_NAMES = ["<b>x</b>", "=1+1", "[red]a[/]", '<img src=x onerror="alert(1)">']


def outside(name):
    folder = os.environ.get("DESCENTLAB_TEST_DATA")
    if not folder:
        pytest.skip(f"DESCENTLAB_TEST_DATA does not name a folder with {name} in it")
    return Path(folder, name)


def reader(folder):
    """Reads text or bytes as a file, with any `Reading` settings."""

    def read(contents, **settings):
        path = folder / "table"
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return read_table(path, Reading(**settings))

    return read


def cells(table, name):
    """A column as Python values, with None for a gap."""
    index = names(table).index(name)
    categories = table.info.columns[index].categories
    return [
        None if value != value else categories[int(value)] if categories else value
        for value in table.values[index].tolist()
    ]


def encoding_of(table, target, inputs=None):
    data = TableData(source="table", dataset="local", target=target, inputs=inputs, test_fraction=0)
    return prepare(data, 0, MemoryLibrary(table)).encoding


def names(table):
    return [column.name for column in table.info.columns]


def flats(rows=120):
    """A CSV in which rent = 200 + 10 × area, and 300 more in Zürich. Over 1000 is dear."""
    rng, lines = Random(0), ["id,area,town,floor,rent,band"]
    for row in range(1, rows + 1):
        area, town = rng.randrange(200, 1200) / 10, rng.choice(["Leeds", "Lyon", "Zürich"])
        rent = round(200 + 10 * area + 300 * (town == "Zürich"))
        floor = "" if row % 10 == 0 else rng.randrange(8)
        lines.append(f"{row},{area},{town},{floor},{rent},{'dear' if rent > 1000 else 'cheap'}")
    return "\n".join(lines) + "\n"
