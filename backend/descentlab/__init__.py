"""A laboratory for how neural networks learn and generalise.

`train`, `sweep` and `ntk` work on arrays, data frames and files, with no server. `run` takes a
whole spec or a preset, `load` opens a saved result, and `Client` sends specs to a server.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from descentlab.version import VERSION

if TYPE_CHECKING:
    from descentlab.client import Client
    from descentlab.sdk.calls import load, ntk, run, sweep, train
    from descentlab.sdk.progress import Interrupted
    from descentlab.sdk.results import TrainResult
    from descentlab.sdk.study_results import NtkResult, SweepResult
    from descentlab.spec.refusal import Refusal

__version__ = VERSION
__all__ = [
    "Client", "Interrupted", "NtkResult", "Refusal", "SweepResult", "TrainResult",
    "load", "ntk", "run", "sweep", "train",
]  # fmt: skip

# Every worker and command imports this package, so each name is loaded on first use.
_MODULES = {"Client": "client", "Interrupted": "sdk.progress", "Refusal": "spec.refusal"}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES.get(name, 'sdk.calls')}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
