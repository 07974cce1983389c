"""A trained network, exported from Descent Lab. It needs only NumPy.

In Python, `predict(rows)` gives labels or numbers in your own units, and `probabilities(rows)`
gives each class's. Rows are lists of inputs, dicts by column name, an array or a data frame.
`python THIS_FILE rows.csv` prints a prediction for each row of a CSV file that has a header,
commas between its columns and decimal points in its numbers.
"""

import base64
import csv
import math
import sys
import unicodedata
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
_erf = np.vectorize(math.erf, otypes=[float])

ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "sigmoid": lambda z: np.exp(-np.logaddexp(0, -z)),
    "tanh": np.tanh,
    "relu": lambda z: np.maximum(z, 0),
    "leaky_relu": lambda z: np.maximum(z, 0.01 * z),
    "gelu": lambda z: z * (1 + _erf(z / math.sqrt(2))) / 2,
    "erf": _erf,
    "sine": np.sin,
    "linear": lambda z: z,
}
FEATURES: dict[str, Callable[[Array], Array]] = {
    "x1": lambda x: x[:, 0],
    "x2": lambda x: x[:, 1],
    "x1^2": lambda x: x[:, 0] ** 2,
    "x2^2": lambda x: x[:, 1] ** 2,
    "x1*x2": lambda x: x[:, 0] * x[:, 1],
    "sin(x1)": lambda x: np.sin(x[:, 0]),
    "sin(x2)": lambda x: np.sin(x[:, 1]),
}


def predict(rows: Any) -> Array:
    z = logits(rows)
    if MODEL["classes"] is not None:
        chosen = (z[:, 0] > 0).astype(int) if z.shape[1] == 1 else z.argmax(axis=1)
        return np.asarray(np.array(MODEL["classes"])[chosen])
    if scaling := MODEL["y_scaling"]:
        z = z * scaling["std"] + scaling["mean"]
    return z[:, 0] if z.shape[1] == 1 else z


def probabilities(rows: Any) -> Array:
    """A column for each of `MODEL["classes"]`."""
    if MODEL["classes"] is None:
        raise ValueError("This model is a regression, so it has no classes.")
    z = logits(rows)
    if MODEL["output"] == "softmax":
        return np.asarray(np.exp(z - np.logaddexp.reduce(z, axis=1, keepdims=True)))
    a = ACTIVATIONS["sigmoid"](z)
    return np.hstack([1 - a, a]) if z.shape[1] == 1 else a


def logits(rows: Any) -> Array:
    """The last layer's z, rows × outputs."""
    a = _normalised(inputs(rows), MODEL["input_norm"])
    for layer in MODEL["layers"]:
        z = layer["weight_scale"] * a @ _array(*layer["weight"]).T
        z += layer["bias_scale"] * _array(*layer["bias"])
        a = ACTIVATIONS[layer["activation"]](_normalised(z, layer))
    return a


def inputs(rows: Any) -> Array:
    """What the first layer sees: categories one-hot, gaps filled, features made, all scaled."""
    x = _numbers(rows)
    if np.isinf(x).any():
        raise ValueError("Every input must be finite. Give None for a gap.")
    if MODEL["pixels"]:
        as_bytes = getattr(rows, "dtype", None) == np.uint8
        x = np.where(as_bytes | (x.max(axis=1, keepdims=True, initial=0) > 1), x / 255, x)
    elif MODEL["fill"]:
        x = np.where(np.isnan(x), MODEL["fill"], x)
    if MODEL["features"]:
        x = np.column_stack([FEATURES[name](x) for name in MODEL["features"]])
    if scaling := MODEL["x_scaling"]:
        x = (x - scaling["mean"]) / scaling["std"]
    return x


def _normalised(z: Array, layer: Mapping[str, Any]) -> Array:
    if "gain" not in layer:
        return z
    normal = (z - z.mean(axis=1, keepdims=True)) / np.sqrt(z.var(axis=1, keepdims=True) + 1e-5)
    return np.asarray(_array(*layer["gain"]) * normal + _array(*layer["shift"]))


@cache
def _array(dtype: str, shape: tuple[int, ...], text: str) -> Array:
    return np.frombuffer(base64.b64decode(text), dtype).reshape(shape).astype(np.float64)


def _numbers(rows: Any) -> Array:
    named = _by_name(rows)
    if absent := [column["name"] for column in MODEL["columns"] if column["name"] not in named]:
        raise ValueError(f"The rows have no {absent}. Give None for a gap.")
    return np.hstack([_encoded(named[column["name"]], column) for column in MODEL["columns"]])


def _by_name(rows: Any) -> dict[str, Any]:
    names = [column["name"] for column in MODEL["columns"]]
    if hasattr(rows, "columns"):
        named = {_spelling(name): np.asarray(rows[name]) for name in rows.columns}
        # Names on both sides must match. By position, the wrong columns would pass unnoticed.
        has_names = MODEL["source_columns"] and names != [f"x{n + 1}" for n in range(len(names))]
        by_name = has_names and all(isinstance(name, str) for name in rows.columns)
        return named if by_name or named.keys() & set(names) else _by_name(np.asarray(rows))
    if isinstance(rows, Mapping):
        return {_spelling(name): np.atleast_1d(cells) for name, cells in rows.items()}
    if all(isinstance(row, Mapping) for row in rows):
        tidied = [{_spelling(name): cell for name, cell in row.items()} for row in rows]
        given = [name for name in names if all(name in row for row in tidied)]
        return {name: [row[name] for row in tidied] for name in given}
    table = rows if isinstance(rows, np.ndarray) else np.array(rows, object)
    one_row = table.ndim == 1 and len(names) > 1
    table = table.reshape(1 if one_row else len(table), -1)
    in_file = MODEL["source_columns"]
    for layout in (names, [name for name in in_file if name not in MODEL["targets"]], in_file):
        if len(layout) == table.shape[1]:
            return dict(zip(layout, table.T, strict=True))
    raise ValueError(f"Give each row as {len(names)} values, or as a dict: {names[:20]}")


def _encoded(cells: Any, column: Mapping[str, Any]) -> Array:
    if column["categories"] is None:
        if not (isinstance(cells, np.ndarray) and cells.dtype.kind in "biuf"):
            cells = [_number(cell, column) for cell in cells]
        numbers = np.asarray(cells, np.float64)[:, None]
        return np.where(numbers == column["gap_number"], np.nan, numbers)
    words = [_spelling(category) for category in column["categories"]]
    loose_words = [_loosely(word) for word in words]
    one_hot = np.full((len(cells), len(words)), np.nan)
    for row, word in enumerate(map(_spelling, cells)):
        if word in words:
            one_hot[row] = [word == known for known in words]
        elif not _is_gap(word, "category"):
            one_hot[row] = [_loosely(word) == known for known in loose_words]
            if one_hot[row].sum() != 1:
                raise ValueError(f"{column['name']!r} has no category {word!r}, only {words[:20]}.")
    return one_hot


def _number(cell: Any, column: Mapping[str, Any]) -> float:
    if _is_gap(cell, "number"):
        return math.nan
    try:
        return float(cell.replace(column["unit"] or "", "") if isinstance(cell, str) else cell)
    except ValueError:
        raise ValueError(
            f"{column['name']!r} has {str(cell)!r}. Give a number with a decimal point, and no "
            "decimal comma or grouped thousands."
        ) from None


def _loosely(word: str) -> str:
    """Equal for 'Male' and 'male', and for 7, 7.0 and 007."""
    with suppress(ValueError):
        word = _spelling(float(word))
    return unicodedata.normalize("NFKC", word).casefold().rstrip(".")


def _is_gap(cell: Any, kind: str) -> bool:
    return _spelling(cell) in MODEL["gaps"][kind]


def _spelling(cell: Any) -> str:
    if isinstance(cell, float | np.floating) and float(cell).is_integer():
        cell = int(cell)
    return "" if cell is None else " ".join(unicodedata.normalize("NFC", str(cell)).split())


def _file_rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8-sig") as file:
        lines = [cells for cells in csv.reader(file) if any(cells) or len(cells) == 1]
    if len(lines) < 2:
        raise ValueError("The file needs a header, and rows under it.")
    header, *rows = lines
    is_known = _spelling(header[0]) == MODEL["columns"][0]["name"]
    if len(header) == 1 and not is_known and set(header[0]) & set(";\t|"):
        raise ValueError("Put commas between the columns, not semicolons, tabs or bars.")
    for number, cells in enumerate(rows, 1):
        if len(cells) != len(header):
            raise ValueError(
                f"Row {number} has {len(cells)} cells, and the header {len(header)}. Put the "
                "header first, and write numbers with no decimal comma or grouped thousands."
            )
    return [dict(zip(header, cells, strict=True)) for cells in rows]


MODEL: dict[str, Any] = {}

if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    try:
        print(*predict(_file_rows(Path(sys.argv[1]))).tolist(), sep="\n")
    except UnicodeDecodeError:
        sys.exit("Error: Save the file as CSV in UTF-8.")
    except (OSError, ValueError, csv.Error) as error:
        sys.exit(f"Error: {error}")
