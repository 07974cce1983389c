"""Which study runs which kind of job."""

from functools import cache
from typing import Any

from descentlab.experiments.study import Study
from descentlab.spec.ntk import NtkSpec
from descentlab.spec.sweep import SweepSpec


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
