"""A caller's own PyTorch modules in place of a spec's layer list. No server imports this."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from descentlab.experiments.study import Json
from descentlab.spec.model import Model
from descentlab.spec.ntk import LAZY_MODEL
from descentlab.spec.refusal import Refusal

if TYPE_CHECKING:
    from descentlab.api.custom.factory import CustomNetwork
    from descentlab.api.sources import Source

DEFAULT_WIDTH = 16
_ITS_OWN = "A custom network brings its own layers, starting weights and dropout. Leave this out."


def custom_network(make: Callable[[int], Any], source: "Source") -> "CustomNetwork":
    if not find_spec("torch"):
        raise Refusal("Custom networks need PyTorch: pip install torch.", "network")
    from descentlab.api.custom.factory import CustomNetwork

    return CustomNetwork(make, source.row_shape)


def with_stand_in_model(settings: Json) -> Json:
    """The spec's model becomes one layer, whose size carries the width to each run.

    Settings that the module would ignore are refused, so that a result's spec never misleads.
    """
    settings = dict(settings)
    model, training, axes = (_section(settings, name) for name in ("model", "training", "axes"))
    defaults = dict(LAZY_MODEL if settings.get("kind") == "ntk" else Model())
    hidden = model.pop("hidden", [DEFAULT_WIDTH])
    changes = [change for change in settings.get("changes") or () if isinstance(change, dict)]
    ignored = {
        **{f"model.{name}": value != defaults.get(name) for name, value in model.items()},
        **{f"axes.{path}": True for path in axes if path.startswith(("model", "training.dropout"))},
        "model.hidden": not (isinstance(hidden, list) and [*map(type, hidden)] == [int]),
        "training.dropout": training.get("dropout"),
        "initial_weights": settings.get("initial_weights"),
        "changes": any(c.get("weights") or "training.dropout" in c.get("set", ()) for c in changes),
    }
    if field := next((field for field, given in ignored.items() if given), None):
        raise Refusal(_ITS_OWN, field)
    if "infinite" in (settings.get("kernel_predictors") or ()):
        raise Refusal("A custom network has no known `infinite` limit.", "kernel_predictors")
    if "width" in settings and ("width" in axes or settings.get("kind") == "ntk"):
        raise Refusal("The widths are already listed. Leave this one out.", "width")
    width = settings.pop("width", hidden[0])
    return settings | {"model": {"hidden": [width]}}


def _section(settings: Json, name: str) -> Json:
    section = settings.get(name, {})
    if not isinstance(section, dict):
        raise Refusal("Give these settings as a dict.", name)
    return dict(section)
