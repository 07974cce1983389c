"""The shape of a result, the same from the server, the command and Python."""

from collections.abc import Sequence

from descentlab.data.library import Library
from descentlab.data.prepare import load
from descentlab.data.samples import Samples
from descentlab.experiments.study import Cell, Json, SpecT, Study
from descentlab.spec.experiment import Experiment
from descentlab.version import VERSION


def stamped(kind: str, seed: int, status: str, body: Json) -> Json:
    """`body` is a run's summary with its `history`, or a study's summary with its `cells`."""
    return {"kind": kind, "version": VERSION, "seed": seed, **body, "status": status}


def data_facts(spec: Experiment, samples: Samples) -> Json:
    return {"source": spec.data.source, "hash": samples.digest, "notes": list(samples.notes)}


def study_summary(
    study: Study[SpecT], spec: SpecT, cells: Sequence[Cell], library: Library
) -> Json:
    """Where each trial draws its own points, `data` names those of the first."""
    samples = load(spec.data, spec.seed, library)
    return {**study.summarise(spec, cells), "data": data_facts(spec, samples)}
