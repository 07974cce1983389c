import pytest

from tests.support.data_files import reader


@pytest.fixture
def read(tmp_path):
    return reader(tmp_path)


@pytest.fixture
def column(read):
    """Reads cells, parted by bars, as the first column of a file."""

    def read_column(written, heading="v", separator=",", **settings):
        rows = [f'"{cell}"{separator}{"ab"[i % 2]}\n' for i, cell in enumerate(written.split("|"))]
        return read(f"{heading}{separator}y\n{''.join(rows)}", **settings)

    return read_column
