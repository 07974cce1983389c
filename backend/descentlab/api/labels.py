"""Class labels in memory are what they are, whereas a file's are text to be interpreted."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from descentlab.api.arrays import is_gap
from descentlab.data.tables.table import Table
from descentlab.spec.stored import TableData


def with_exact_labels(table: Table, columns: Mapping[str, Any], data: TableData) -> Table:
    """Keep "007", "NA" and "True" as the words that they are, so that predictions can equal y."""
    names = [column.name for column in table.info.columns]
    if not isinstance(data.target, str) or data.target not in names:
        return table
    place = names.index(data.target)
    info, cells = table.info.columns[place], list(columns.values())[place]
    if (data.task or info.task) != "classification" or np.asarray(cells).dtype.kind in "biuf":
        return table
    cells = np.asarray(cells, object).tolist()
    distinct = {cell for cell in set(cells) if not is_gap(cell) and cell != ""}
    if not any(all(isinstance(cell, kind) for cell in distinct) for kind in (str, bool)):
        return table
    index = {label: number for number, label in enumerate(sorted(distinct))}
    infos, values = list(table.info.columns), list(table.values)
    exact = {"type": "category", "categories": list(index), "doubt": None}
    infos[place] = info.model_copy(update=exact)
    values[place] = np.array([index.get(cell, np.nan) for cell in cells], np.float64)
    return Table(table.info.model_copy(update={"columns": infos}), values)
