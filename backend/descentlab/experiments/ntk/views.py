"""Kernels that are worked out when someone asks."""

import numpy as np
from threadpoolctl import threadpool_limits

from descentlab.data.library import Library
from descentlab.experiments.ntk.picture import over_outputs
from descentlab.experiments.ntk.probe import Probe
from descentlab.experiments.ntk.study import NtkStudy
from descentlab.experiments.points import describe_points
from descentlab.experiments.run import Run
from descentlab.experiments.study import Json
from descentlab.experiments.trainer import starting_network
from descentlab.spec.ntk import NtkSpec, check_kernel_size
from descentlab.spec.refusal import Refusal
from descentlab.tangent.empirical import empirical_kernel
from descentlab.tangent.infinite import infinite_kernels
from descentlab.tangent.theory import why_no_limit

MAX_SENT_SIZE = 2_000  # its JSON is 80 MB


def run_kernel(run: Run) -> Json:
    """The kernel of a run's current weights on its training rows."""
    rows, outputs = run.setup.data.train, run.setup.outputs
    check_kernel_size(len(rows), outputs, MAX_SENT_SIZE)
    with threadpool_limits(1):
        kernel = empirical_kernel(run.model.network, rows.x)
    return {"epoch": run.epoch, "outputs": outputs, "rows": rows.index, "kernel": kernel}


def points(library: Library, spec: NtkSpec) -> Json:
    return describe_points(NtkStudy().setup(spec, library, spec.widths[0]).data)


def similarity(library: Library, spec: NtkSpec, width: int, point: list[float]) -> Json:
    """K(point, ·) over the page's grid, for a width's first starting network and the limit."""
    setup = NtkStudy().setup(spec, library, width)
    probe = Probe.of(setup)
    if probe.labels is not None:
        raise Refusal("K(x, ·) can be drawn only for data with one or two inputs.", "data")
    if len(point) != len(probe.shape):
        raise Refusal(f"Give one x for each of the data's {len(probe.shape)} inputs.", "x")
    x = setup.data.encoding.inputs(np.array([point]))
    with threadpool_limits(1):
        found = {
            "empirical": over_outputs(empirical_kernel(starting_network(setup), x, probe.x), 1)
        }
        if not why_no_limit(spec.model):
            found["infinite"] = infinite_kernels(spec.model, x, probe.x).ntk
    return {name: np.ascontiguousarray(k).reshape(probe.shape) for name, k in found.items()}
