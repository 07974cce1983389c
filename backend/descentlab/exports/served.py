"""Exports of a server's jobs, which its workers make."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from descentlab.data.library import Library
from descentlab.experiments.study import Cell, Json
from descentlab.exports.files import exported
from descentlab.exports.offered import Export
from descentlab.exports.saved import Saved
from descentlab.spec.job import JOB_SPEC

if TYPE_CHECKING:
    from descentlab.experiments.run import Run


def with_model(run: "Run", result: Json, export: Export) -> bytes:
    from descentlab.exports.models import saved_run

    return exported(saved_run(run, result), export)


def without_model(
    _: Library, spec_json: bytes, result: Json, cells: Sequence[Cell], export: Export
) -> bytes:
    arrays = {cell.index: cell.arrays for cell in cells if cell.arrays}
    return exported(Saved(JOB_SPEC.validate_json(spec_json), result, cell_arrays=arrays), export)
