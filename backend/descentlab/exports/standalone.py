"""A trained network, exported from Descent Lab. It needs only NumPy.

In Python, `predict(rows)` gives labels or numbers in your own units, and `probabilities(rows)`
gives each class's. Rows are lists of inputs, dicts by column name, an array or a data frame.
`python THIS_FILE rows.csv` prints a prediction for each row of a CSV file that has a header and
commas between its columns.
"""

import base64
import csv
import io
import math
import sys
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from descentlab.data.cells import tidy
from descentlab.data.encoding import Encoding
from descentlab.data.samples import Array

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


def predict(rows: Any) -> Array:
    z = logits(rows)
    if MODEL["classes"] is not None:
        chosen = (z[:, 0] > 0).astype(int) if z.shape[1] == 1 else z.argmax(axis=1)
        return np.asarray(np.array(MODEL["classes"])[chosen])
    z = ENCODING.target_units(z)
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
    return ENCODING.inputs(ENCODING.numbers(rows))


def _normalised(z: Array, layer: Mapping[str, Any]) -> Array:
    if "gain" not in layer:
        return z
    normal = (z - z.mean(axis=1, keepdims=True)) / np.sqrt(z.var(axis=1, keepdims=True) + 1e-5)
    return np.asarray(_array(*layer["gain"]) * normal + _array(*layer["shift"]))


@cache
def _array(dtype: str, shape: tuple[int, ...], text: str) -> Array:
    return np.frombuffer(base64.b64decode(text), dtype).reshape(shape).astype(np.float64)


def _file_columns(path: Path) -> dict[str, list[str]]:
    with path.open(newline="", encoding="utf-8-sig") as file:
        lines = [cells for cells in csv.reader(file) if any(cells) or len(cells) == 1]
    if len(lines) < 2:
        raise ValueError("The file needs a header, and rows under it.")
    header, *rows = lines
    is_known = tidy(header[0]) == ENCODING.columns[0].name
    if len(header) == 1 and not is_known and set(header[0]) & set(";\t|"):
        raise ValueError("Put commas between the columns, not semicolons, tabs or bars.")
    for number, cells in enumerate(rows, 1):
        if len(cells) != len(header):
            raise ValueError(
                f"Row {number} has {len(cells)} cells, and the header {len(header)}. Put the "
                "header first, and quote any cell that holds a comma."
            )
    columns: dict[str, list[str]] = {}
    for name, *cells in zip(*lines, strict=True):
        columns.setdefault(tidy(name), cells)
    return columns


ENCODING: Encoding = Encoding([], [])
MODEL: dict[str, Any] = {}

if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # a Windows pipe's code page lacks most letters
    try:
        print(*predict(_file_columns(Path(sys.argv[1]))).tolist(), sep="\n")
    except UnicodeDecodeError:
        sys.exit("Error: Save the file as CSV in UTF-8.")
    except (OSError, ValueError, csv.Error) as error:
        sys.exit(f"Error: {error}")
