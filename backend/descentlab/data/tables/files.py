"""Tell a file's format from its contents, and read its cells."""

import re
from pathlib import Path

from bs4.dammit import UnicodeDammit

from descentlab.data.tables.arff_file import arff_grid, is_arff
from descentlab.data.tables.cells import Grid
from descentlab.data.tables.delimited import delimited_grid
from descentlab.data.tables.limits import check_file_size
from descentlab.data.tables.workbook import workbook_grid
from descentlab.spec.refusal import Refusal
from descentlab.spec.stored import Reading

_OTHER_FORMATS = {
    "an old Excel workbook, or one with a password": rb"\xd0\xcf\x11\xe0",
    "compressed": rb"\x1f\x8b|BZh\d|\xfd7zXZ",
    "JSON": rb"""\s*(\[\s*)?(\{\s*"|\[\s*["\d])""",
    "a web page or XML": rb"(?i)\s*<(!doctype|html|\?xml)",
    "a PDF": rb"%PDF-",
}
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a]")


def check_file(path: Path) -> bytes:
    """The file's first bytes, if it can be read and is not too large."""
    try:
        check_file_size(path.stat().st_size)
        with path.open("rb") as file:
            return file.read(1000)
    except OSError as error:
        raise Refusal(f"{path} cannot be read: {error.strerror}.") from None


def file_grid(path: Path, reading: Reading) -> Grid:
    start = check_file(path)
    if not start:
        raise Refusal("The file is empty. Export the table again, and check that it has rows.")
    if start.startswith(b"PK\x03\x04"):
        return workbook_grid(path, reading)
    for name, signature in _OTHER_FORMATS.items():
        if re.match(signature, start):
            raise _not_a_table(name)
    text, encoding = _as_utf8(path)
    grid = arff_grid(text, reading) if is_arff(text) else delimited_grid(text, reading)
    if not encoding.startswith("utf"):
        grid.notes.append(f"Read as {encoding}. If letters look wrong, save the file as UTF-8.")
    return grid


def _as_utf8(path: Path) -> tuple[bytes, str]:
    decoded = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "windows-1252"])
    text = decoded.unicode_markup or ""
    if 20 * len(_CONTROL.findall(text[:2000])) > len(text[:2000]):
        raise _not_a_table("not text, or is UTF-16 without a byte order mark")
    return text.replace("\0", "").encode(), decoded.original_encoding or "utf-8"


def _not_a_table(kind: str) -> Refusal:
    return Refusal(f"The file is {kind}. Give the table as CSV, TSV, plain text, ARFF or xlsx.")
