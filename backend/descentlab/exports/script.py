"""A trained model as one Python file that needs only NumPy."""

from base64 import b64encode
from importlib.resources import files
from pprint import pformat

from descentlab.data.samples import Array
from descentlab.data.tables.numerals import NUMBER_GAPS
from descentlab.data.tables.text import GAPS
from descentlab.engine.codes import Objective
from descentlab.exports.saved import Saved, architecture_of, nested, objective_of
from descentlab.spec.refusal import Refusal
from descentlab.spec.train import TrainSpec
from descentlab.wire import Json

_PLACEHOLDER = "MODEL: dict[str, Any] = {}"
_OUTPUTS = {Objective.QUADRATIC: "linear", Objective.SOFTMAX_CROSS_ENTROPY: "softmax"}


def script(saved: Saved) -> str:
    spec, encoding = saved.spec, saved.encoding
    if not isinstance(spec, TrainSpec) or encoding is None or saved.is_custom:
        raise Refusal("Only a training run of a dense network can be exported as a script.")
    weights, table = nested(saved.weights), architecture_of(spec, encoding).table[1:]
    activations = [*(layer.activation for layer in spec.model.layers), "linear"]
    layers = [
        {
            "activation": activation,
            **{name: float(row[name]) for name in ("weight_scale", "bias_scale")},
            **_packed(arrays),
        }
        for activation, row, arrays in zip(activations, table, weights["layers"], strict=True)
    ]
    model = {
        **{name: saved.result[name] for name in ("version", "seed", "kept_epoch")},
        "data_hash": saved.result["data"]["hash"],
        **encoding.model_dump(),
        "gaps": {"category": sorted(GAPS), "number": sorted(NUMBER_GAPS)},
        "output": _OUTPUTS.get(objective_of(spec, encoding), "sigmoid"),
        "input_norm": _packed(weights.get("input_norm", {})),
        "layers": layers,
    }
    # `pformat` writes the user's names and labels as literals, so none of them can become code.
    literal = pformat(model, width=100, compact=True, sort_dicts=False)
    template = files(__package__).joinpath("standalone.py").read_text("utf-8")
    return template.replace(_PLACEHOLDER, _PLACEHOLDER.removesuffix("{}") + literal)


def _packed(arrays: dict[str, Array]) -> Json:
    return {
        name: (array.dtype.str, array.shape, b64encode(array.tobytes()).decode())
        for name, array in sorted(arrays.items())
    }
