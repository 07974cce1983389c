"""From a table, a target and a choice of inputs to `Samples`."""

from collections.abc import Sequence
from difflib import get_close_matches

import numpy as np

from descentlab.data.samples import Array, Column, Label, Samples, as_label, listed
from descentlab.data.tables.table import MAX_CATEGORIES, MAX_CELLS, SET_TO_TEXT, ColumnInfo, Table
from descentlab.spec.base import MAX_INPUTS
from descentlab.spec.data import Task
from descentlab.spec.refusal import Refusal


def table_samples(
    table: Table,
    target: str | Sequence[str],
    task: Task | None = None,
    inputs: Sequence[str] | None = None,
) -> Samples:
    columns = {column.name: column for column in table.info.columns}
    values = dict(zip(columns, table.values, strict=True))
    targets = named_columns([target] if isinstance(target, str) else target, columns, "data.target")
    others = [column for column in columns.values() if column not in targets]
    chosen = named_columns(inputs, columns, "data.inputs") if inputs else _default_inputs(others)
    if not (chosen := [column for column in chosen if column.left_out != SET_TO_TEXT]):
        raise Refusal("Every input is set to text, which is left out. Name others.", "data.inputs")
    _check_usable(targets, chosen)

    y = np.column_stack([values[column.name] for column in targets])
    labelled = ~np.isnan(y).any(axis=1)
    if not labelled.any():
        raise Refusal("No row has a value for the target. Choose another column.", "data.target")
    y, classes = _labels(y[labelled], targets, task)
    x = _one_hot(chosen, values, labelled)

    used = {column.name for column in chosen}
    notes = [*table.info.notes]
    if unused := [column for column in others if column.name not in used]:
        reasons = [f"{column.name} ({column.left_out or 'not chosen'})" for column in unused]
        notes.append(f"Left out: {listed(reasons, str)}.")
    if dropped := len(labelled) - len(x):
        notes.append(f"Rows dropped for having no target: {dropped:,}.")
    if gaps := sum(np.isnan(values[c.name][labelled]).sum() for c in chosen if c.missing):
        notes.append(f"Gaps in the inputs, filled from the training rows: {gaps:,}.")
    return Samples(
        x=x,
        y=y,
        columns=[column.as_input() for column in chosen],
        targets=[column.name for column in targets],
        classes=classes,
        notes=tuple(notes),
        source_columns=tuple(columns),
    )


def named_columns(
    names: Sequence[str], columns: dict[str, ColumnInfo], field: str
) -> list[ColumnInfo]:
    for name in names:
        if name not in columns:
            close = get_close_matches(name, columns, n=1)
            advice = f"Did you mean {close[0]!r}?" if close else f"It has {listed(list(columns))}."
            raise Refusal(f"The table has no column {name!r}. {advice}", field)
    return [columns[name] for name in dict.fromkeys(names)]


def _default_inputs(others: list[ColumnInfo]) -> list[ColumnInfo]:
    if inputs := [column for column in others if column.left_out is None]:
        return inputs
    # Beside nothing but a target, 1, 2, 3, … is a time or a position rather than a row number.
    if (
        len(others) == 1
        and others[0].type == "number"
        and others[0].distinct
        and not others[0].groups
    ):
        return others
    raise Refusal(
        "No column is left to learn from, as identifiers and free text are left out. "
        "Name the inputs, or correct the columns' types.",
        "data.inputs",
    )


def _check_usable(targets: list[ColumnInfo], inputs: list[ColumnInfo]) -> None:
    for column in targets:
        if column in inputs:
            raise Refusal(f"{column.name!r} is the target, so cannot be an input.", "data.inputs")
    for field, columns in (("data.target", targets), ("data.inputs", inputs)):
        for column in columns:
            if column.doubt:
                raise Refusal(column.doubt, field)
            if column.type == "text" and column.categories is None:
                raise Refusal(
                    f"{column.name!r} holds text with over {MAX_CATEGORIES:,} different values, "
                    "which is too many for categories. Choose other columns.",
                    field,
                )


def _labels(
    y: Array, targets: list[ColumnInfo], task: Task | None
) -> tuple[Array, list[Label] | None]:
    task = task or (targets[0].task if len(targets) == 1 else "regression")
    if task == "regression":
        for index, column in enumerate(targets):
            if column.categories is None:
                continue
            if any(isinstance(category, str) for category in column.categories):
                raise Refusal(
                    f"Regression needs numbers, but {column.name!r} holds "
                    f"{listed(column.categories)}. Classify it, as the only target.",
                    "data.task",
                )
            y[:, index] = np.array(column.categories, np.float64)[y[:, index].astype(np.intp)]
        return y, None
    if len(targets) > 1:
        raise Refusal("Classification takes one target column.", "data.target")
    distinct, indices = np.unique(y[:, 0], return_inverse=True)
    return indices, targets[0].categories or [as_label(value) for value in distinct.tolist()]


def _one_hot(columns: list[ColumnInfo], values: dict[str, Array], rows: Array) -> Array:
    widths = [len(column.categories or "1") for column in columns]
    count = int(rows.sum())
    if sum(widths) > MAX_INPUTS or count * sum(widths) > MAX_CELLS:
        widest = columns[int(np.argmax(widths))]
        raise Refusal(
            f"With an input for each category, {count:,} rows have {sum(widths):,} inputs; the "
            f"limits are {MAX_INPUTS:,} inputs and {MAX_CELLS:,} numbers in all. Leave out "
            f"columns with many categories, such as {widest.name!r}.",
            "data.inputs",
        )
    x = np.empty((count, sum(widths)))
    for column, end, width in zip(columns, np.cumsum(widths), widths, strict=True):
        cells = values[column.name][rows]
        x[:, end - width : end] = (
            Column.one_hot(cells, width) if column.categories else cells[:, None]
        )
    return x
