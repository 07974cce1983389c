"""What the server asks of a sweep beyond its result. Each is a function of a library."""

from collections.abc import Sequence

from descentlab.data.library import Library
from descentlab.experiments.studies import study_for
from descentlab.experiments.study import Cell, Json
from descentlab.experiments.sweep.plan import workloads
from descentlab.experiments.sweep.study import SweepStudy
from descentlab.experiments.sweep.summary import curves
from descentlab.experiments.sweep.verdict import overall
from descentlab.spec.sweep import SweepSpec


def _study(spec: SweepSpec) -> SweepStudy:
    """The process's own, which has the data prepared already."""
    study = study_for(spec)
    assert isinstance(study, SweepStudy)
    return study


def forecast(library: Library, spec_json: bytes, cores: int) -> Json:
    spec = SweepSpec.model_validate_json(spec_json)
    study = _study(spec)
    seconds = study.estimate(spec, library)
    return {
        "cells": len(seconds),
        "cpu_seconds": sum(seconds),
        "seconds": max(sum(seconds) / cores, *seconds),
        "workers": cores,
        "train_rows": max(work.sizes["train"] for work in workloads(spec, library, study.cache)),
    }


def summaries(_: Library, spec: SweepSpec, cells: Sequence[Cell], wanted: slice) -> Json:
    page = curves(spec, cells, wanted)
    return {**page, "verdict": overall(page["summaries"]) if page["summaries"] else None}


def cell_spec(library: Library, spec: SweepSpec, index: int, epoch: int | None) -> bytes:
    return _study(spec).train_spec(spec, index, library, epoch).model_dump_json().encode()
