"""Having the compiled kernels ready before a job needs them."""

from pathlib import Path

import numpy as np

from descentlab.engine.architecture import Architecture
from descentlab.engine.cache import cache_folder, mark, short_hash
from descentlab.engine.costs import Objective
from descentlab.engine.descent import Descent
from descentlab.engine.network import Network
from descentlab.engine.simd.products import help_with_products
from descentlab.spec.model import Model
from descentlab.spec.training import Training

# Numba also keys its cache by where the sources are installed.
_READY = cache_folder() / f"ready-{short_hash(bytes(Path(__file__).resolve()))}"


def is_compiled() -> bool:
    """Whether `warm_up` will load the kernels from disk rather than compile them."""
    return _READY.exists()


def warm_up(dtype: str = "float32") -> None:
    """Compile or load the kernels that training and evaluation need."""
    network = Network(Architecture.of(Model(hidden=[]), 1, 1, dtype))
    x = y = np.zeros((1, 1))
    descent = Descent(network, Objective.QUADRATIC, Training(), 0, {"train": (x, y)})
    descent.descend(1)
    descent.score("train")
    descent.settle()
    network.trace(x)
    help_with_products(np.zeros(16, dtype))
    if dtype == "float32":
        mark(_READY)
