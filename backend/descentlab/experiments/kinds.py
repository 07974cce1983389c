"""Which study runs which kind of job."""

from functools import cache
from typing import Any, Literal

from descentlab.experiments.study import Study
from descentlab.spec.ntk import NtkSpec
from descentlab.spec.refusal import Refusal
from descentlab.spec.sweep import SweepSpec

Export = Literal[
    "spec.json", "result.json", "result.safetensors",
    "history.csv", "cells.csv", "curves.csv", "curves.json", "predict.py",
]  # fmt: skip
_FOR_ALL: tuple[Export, ...] = ("spec.json", "result.json", "result.safetensors")
OFFERED: dict[str, tuple[Export, ...]] = {
    "train": (*_FOR_ALL, "history.csv", "predict.py"),
    "sweep": (*_FOR_ALL, "cells.csv", "curves.csv", "curves.json"),
    "ntk": (*_FOR_ALL, "cells.csv"),
}


def study_for(spec: SweepSpec | NtkSpec) -> Study[Any]:
    """A process keeps one study of each kind, so that its cells share prepared data."""
    return _study(spec.kind)


@cache
def _study(kind: str) -> Study[Any]:
    if kind == "ntk":
        from descentlab.experiments.ntk.study import NtkStudy

        return NtkStudy()
    from descentlab.experiments.sweep.study import SweepStudy

    return SweepStudy()


def check_offered(kind: str, export: str) -> None:
    if export not in OFFERED[kind]:
        raise Refusal(f"A {kind} job has no {export}. Choose from {', '.join(OFFERED[kind])}.")
