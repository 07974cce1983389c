"""The kinds of job. A new one is its spec, its folder, and a row of `KINDS`."""

from dataclasses import dataclass
from typing import Any, Literal

from descentlab.experiments.assessment import RunReport
from descentlab.experiments.ntk.study import NtkStudy
from descentlab.experiments.ntk.summary import NtkReport
from descentlab.experiments.study import Study
from descentlab.experiments.sweep.study import SweepStudy
from descentlab.experiments.sweep.summary import SweepReport
from descentlab.spec.job import Kind
from descentlab.spec.refusal import Refusal

Export = Literal[
    "spec.json", "result.json", "result.safetensors",
    "history.csv", "cells.csv", "curves.csv", "curves.json", "predict.py",
]  # fmt: skip
_WHOLE: tuple[Export, ...] = ("spec.json", "result.json", "result.safetensors")


@dataclass(frozen=True)
class JobKind:
    report: type[Any]  # the shape of its result
    exports: tuple[Export, ...]
    study: type[Study[Any]] | None  # None for a single run


KINDS: dict[Kind, JobKind] = {
    "train": JobKind(RunReport, (*_WHOLE, "history.csv", "predict.py"), None),
    "sweep": JobKind(SweepReport, (*_WHOLE, "cells.csv", "curves.csv", "curves.json"), SweepStudy),
    "ntk": JobKind(NtkReport, (*_WHOLE, "cells.csv"), NtkStudy),
}


def study_class(kind: Kind) -> type[Study[Any]]:
    if (study := KINDS[kind].study) is None:
        raise Refusal("This is for sweeps and kernel comparisons, not for a single run.")
    return study


def check_offered(kind: Kind, export: str) -> None:
    if export not in (offered := KINDS[kind].exports):
        raise Refusal(f"A {kind} job has no {export}. Choose from {', '.join(offered)}.")
