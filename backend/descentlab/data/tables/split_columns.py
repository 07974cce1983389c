"""The columns that say how a table is split: its groups, its time order and its parts."""

from dataclasses import replace

import numpy as np

from descentlab.data.samples import PARTS, Array, Label, Samples, listed
from descentlab.data.tables.selection import named_columns, table_samples
from descentlab.data.tables.table import ColumnInfo, Table, TableInfo
from descentlab.spec.data import TableData
from descentlab.spec.refusal import Refusal

FEWEST_GROUPS = len(PARTS)
_PART_NAMES = {
    **dict.fromkeys(("train", "training"), 0),
    **dict.fromkeys(("validation", "valid", "val"), 1),
    **dict.fromkeys(("test", "testing"), 2),
}


def with_default_columns(data: TableData, info: TableInfo) -> TableData:
    """Name the column of parts that came with the files, and an identifier that rows share."""
    used = {*([data.target] if isinstance(data.target, str) else data.target), *(data.inputs or ())}
    # Of nested identifiers, such as wards and patients, the coarsest keeps the others together too.
    shared = [c for c in info.columns if c.groups and c.distinct >= FEWEST_GROUPS]
    shared = sorted((c for c in shared if c.name not in used), key=lambda column: column.distinct)
    defaults = {
        # In time order, the question is about the later rows of the same patients or shops.
        "group_by": shared[0].name if shared and not data.order_by else False,
        "part_from": info.part_column or False,
    }
    return data.model_copy(update={k: v for k, v in defaults.items() if getattr(data, k) is None})


def split_samples(table: Table, data: TableData) -> Samples:
    """The rows that `data` chooses, with what its columns say of the split."""
    data = with_default_columns(data, table.info)
    columns = {column.name: column for column in table.info.columns}
    values = dict(zip(columns, table.values, strict=True))
    for setting in ("group_by", "order_by", "part_from"):
        if name := getattr(data, setting):
            named_columns([name], columns, f"data.{setting}")
    targets = [data.target] if isinstance(data.target, str) else data.target
    if data.part_from in (*targets, *(data.inputs or ())):
        raise Refusal("This column gives the parts, so it cannot also be learnt.", "data.part_from")
    reasons = {data.group_by: "it gives the groups", data.part_from: "it gives the parts"}
    unused = [
        c.model_copy(update={"left_out": reasons.get(c.name, c.left_out)}) for c in columns.values()
    ]
    table = replace(table, info=table.info.model_copy(update={"columns": unused}))
    samples = table_samples(table, data.target, data.task, data.inputs)

    labelled = ~np.isnan([values[name] for name in targets]).any(axis=0)
    if name := data.part_from:
        samples = with_parts(samples, _parts(columns[name], values[name][labelled]))
    if name := data.order_by:
        note = f"The latest rows by {name!r} are the ones held out."
        times = _times(columns[name], values[name][labelled])
        samples = replace(samples, times=times, notes=(*samples.notes, note))
    if name := data.group_by:
        samples = with_groups(samples, values[name][labelled], repr(name))
    return samples


def with_parts(samples: Samples, parts: Array) -> Samples:
    rows = [hash((x.tobytes(), y.tobytes())) for x, y in zip(samples.x, samples.y, strict=True)]
    train, test = (np.array(rows)[parts == PARTS.index(part)] for part in ("train", "test"))
    copies, notes = np.isin(test, train).sum(), samples.notes
    # Where training rows repeat one another too, as in a survey's answers, copies are natural.
    if 2 * copies > len(test) and 2 * len(np.unique(train)) > len(train):
        notes = (*notes, f"{copies:,} of the {len(test):,} test rows are also training rows.")
    return replace(samples, parts=parts, notes=notes)


def with_groups(samples: Samples, groups: Array, name: str) -> Samples:
    note = f"Rows with the same {name} are kept together in the split."
    if samples.parts is not None:
        count = len(np.intersect1d(groups[samples.parts == 0], groups[samples.parts > 0]))
        if count:
            note = f"In the parts that were given, {count:,} values of {name} are on both sides."
    return replace(samples, groups=groups, notes=(*samples.notes, note))


def _times(column: ColumnInfo, values: Array) -> Array:
    labels = column.categories or ()
    if column.doubt or column.type == "text" or any(isinstance(label, str) for label in labels):
        cause = column.doubt or f"{column.name!r} holds words, which have no order in time."
        raise Refusal(f"{cause} Choose a column of dates or numbers.", "data.order_by")
    if gaps := np.isnan(values).sum():
        raise Refusal(
            f"{column.name!r} is empty in {gaps:,} rows, which have no place in time. "
            "Fill them in, or remove them.",
            "data.order_by",
        )
    return values


def _parts(column: ColumnInfo, values: Array) -> Array:
    labels: list[Label] = column.categories or []
    known = [_PART_NAMES.get(str(label).strip().lower()) for label in labels]
    if not labels or None in known or np.isnan(values).any():
        odd = [label for label, part in zip(labels, known, strict=True) if part is None]
        found = listed(odd) if odd else "gaps" if labels else "other values"
        raise Refusal(
            f"Each row of {column.name!r} must say train, validation or test, but it has {found}.",
            "data.part_from",
        )
    return np.array(known)[values.astype(np.intp)]
