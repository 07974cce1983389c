"""All that is kept of a job, and the two forms that it can be loaded back from.

These forms are released: a change that older code would misread needs a new `FORMAT`, and every
earlier one must still load. Arrays are stored by meaning, never in the engine's layout.
"""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import orjson
import safetensors.numpy

from descentlab.data.encoding import Encoding
from descentlab.data.samples import Array, Samples
from descentlab.engine.network import flattened, nested
from descentlab.experiments.fitted import FittedModel
from descentlab.experiments.run import Run
from descentlab.experiments.setup import objective_for, output_count
from descentlab.experiments.study import Cell
from descentlab.experiments.trainers import NATIVE, Backend
from descentlab.spec.base import validated
from descentlab.spec.job import JobSpec, parse_job
from descentlab.spec.refusal import Refusal
from descentlab.spec.train import TrainSpec
from descentlab.spec.upgrade import spec_of
from descentlab.version import VERSION
from descentlab.wire import Json, to_json

FORMAT = 2
# It is a tensor of JSON bytes, because safetensors limits the size of its metadata.
_DOCUMENT = "document"
_MODULE = "module."  # before a custom network's names, which could be any of ours
_BESIDE_THE_RESULT = ("format", "spec", "encoding", "weights", "lacks_cell_arrays")
# They say how a server should treat a job, and would stall or expire a copy of it.
_SERVER_LABELS = {"pace", "start_paused", "scratch"}


@dataclass(frozen=True, eq=False)
class Saved:
    spec: JobSpec
    result: Json  # as the server gives it, with a run's `history` as arrays
    encoding: Encoding | None = None  # of a run
    weights: Mapping[str, Array] = field(default_factory=dict)  # of a run's kept model
    cell_arrays: Mapping[int, Mapping[str, Array]] = field(default_factory=dict)
    lacks_cell_arrays: bool = False  # a study that has been through JSON

    @classmethod
    def of_run(cls, run: Run, result: Json) -> Self:
        weights = {name: array.copy() for name, array in run.kept.network.named().items()}
        if "custom_network" in result:
            probe = {"probe": _probe(run.kept).tolist()}
            result = result | {"custom_network": result["custom_network"] | probe}
        return cls(run.spec, result, run.kept.encoding, weights)

    @classmethod
    def of_study(cls, spec: JobSpec, result: Json, cells: Iterable[Cell]) -> Self:
        return cls(spec, result, cell_arrays={c.index: c.arrays for c in cells if c.arrays})

    @property
    def is_custom(self) -> bool:
        """Whether a PyTorch module stood in for the spec's `model`."""
        return "custom_network" in self.result

    @property
    def settings(self) -> Json:
        """The spec with every default spelt out, so that later defaults cannot change it."""
        settings = self.spec.model_dump(mode="json", exclude=_SERVER_LABELS)
        if "reading" in self.result:
            settings["data"]["reading"] = self.result["reading"]
        if self.is_custom:
            settings["custom_network"] = True  # or else it would run again as a dense network
        return settings

    def cells(self) -> list[Cell]:
        if self.lacks_cell_arrays:
            raise Refusal("JSON leaves a sweep's curves out. Save it as .safetensors to keep them.")
        records, arrays = self.result["cells"], self.cell_arrays
        return [Cell(each["index"], each, arrays.get(each["index"], {})) for each in records]

    def model(self, backend: Backend = NATIVE) -> FittedModel:
        """A run's kept model."""
        spec, encoding = self.spec, self.encoding
        assert isinstance(spec, TrainSpec)
        assert encoding
        if (cost := spec.training.cost) is None:
            raise Refusal("A trained model's spec names its cost.", "training.cost")
        shape = len(encoding.input_names), output_count(encoding, cost)
        network = backend.restore(spec, *shape, self.weights)
        model = FittedModel(network, encoding, objective_for(encoding, cost))
        then = np.array(self.result.get("custom_network", {}).get("probe", ()), float)
        # Weights of the right shapes also fit a module with another activation.
        if (
            np.isfinite(then).all()
            and then.size
            and not np.allclose(_probe(model), then, 1e-3, 1e-3 * abs(then).max())
        ):
            raise Refusal("This is not the network that was saved: its outputs differ.", "network")
        return model

    def check_rows(self, samples: Samples) -> None:
        if samples.digest != self.result["data"]["hash"]:
            then = self.result["version"]
            doubt = f" If they are, Descent Lab {then} read them differently: run the job again."
            raise Refusal(
                "These are not the rows that the job ran on: their hash differs."
                + doubt * (then != VERSION),
                "x",
            )

    def to_safetensors(self) -> bytes:
        document = self._document()
        prefix = _MODULE if self.is_custom else ""
        tensors = {prefix + name: array for name, array in self.weights.items()}
        tensors |= {f"history.{name}": a for name, a in document.get("history", {}).items()}
        for index, arrays in self.cell_arrays.items():
            tensors |= {f"cells.{index}.{name}": array for name, array in arrays.items()}
        if "history" in self.result:
            document["history"] = list(self.result["history"])  # safetensors keeps no order
        if self.lacks_cell_arrays:
            document["lacks_cell_arrays"] = True
        tensors[_DOCUMENT] = np.frombuffer(to_json(document), np.uint8)
        about = {name: str(self.result[name]) for name in ("kind", "version", "seed")}
        about |= {"descentlab_format": str(FORMAT), "data_hash": self.result["data"]["hash"]}
        contiguous = {name: np.asarray(array, order="C") for name, array in tensors.items()}
        return safetensors.numpy.save(contiguous, about)

    def to_json(self) -> bytes:
        """The server's result, with the spec and a run's model. Cells' curves are left out."""
        document = self._document()
        if self.weights:
            document["weights"] = dict(self.weights) if self.is_custom else nested(self.weights)
        return to_json(document)

    def _document(self) -> Json:
        encoding = {"encoding": self.encoding} if self.encoding else {}
        return {"format": FORMAT, **self.result, "spec": self.settings, **encoding}


def _probe(model: FittedModel) -> Array:
    """Its outputs for a few fixed rows."""
    inputs = len(model.encoding.input_names)
    # From 0 to 1, which also suits a module that looks its inputs up.
    return model.network.logits(np.sin(np.arange(4 * inputs) ** 2.0).reshape(4, inputs) ** 2)


def read_saved(content: bytes) -> Saved:
    """The inverse of `to_safetensors` and of `to_json`."""
    try:
        return _from_safetensors(content) if _is_safetensors(content) else _from_json(content)
    except Refusal:
        raise
    except (
        safetensors.SafetensorError,
        AttributeError,
        LookupError,
        RecursionError,
        TypeError,
        ValueError,
    ):
        raise Refusal(
            "This is not a result saved by Descent Lab, or it is cut short or damaged. "
            "Save or export it again."
        ) from None


def _is_safetensors(content: bytes) -> bool:
    """It starts with its header's length, whose upper bytes are zero."""
    return content[4:9] == b"\0\0\0\0{"


def _from_safetensors(content: bytes) -> Saved:
    tensors = dict(sorted(safetensors.numpy.load(content).items()))
    document = _checked_format(orjson.loads(tensors.pop(_DOCUMENT).tobytes()))
    if "history" in document:
        document["history"] = {name: tensors.pop(f"history.{name}") for name in document["history"]}
    cells: dict[int, dict[str, Array]] = {}
    for key in [key for key in tensors if key.startswith("cells.")]:
        _, index, name = key.split(".", 2)
        cells.setdefault(int(index), {})[name] = tensors.pop(key)
    return _assembled(document, {k.removeprefix(_MODULE): a for k, a in tensors.items()}, cells)


def _from_json(content: bytes) -> Saved:
    document = _checked_format(json.loads(content))
    document["lacks_cell_arrays"] = True
    if "history" in document:
        document["history"] = {k: np.array(v, np.float64) for k, v in document["history"].items()}
    dtype, given = document["spec"]["training"]["dtype"], document.get("weights", {})
    named = given if "custom_network" in document or not given else flattened(given)
    return _assembled(document, {name: np.array(v, dtype) for name, v in named.items()}, {})


def _checked_format(document: Any) -> Json:
    if document["format"] > FORMAT:
        raise Refusal(
            f"This file is from Descent Lab {document['version']}, whose format is newer. "
            "Upgrade to load it."
        )
    return dict(document)


def _assembled(
    document: Json, weights: Mapping[str, Array], cells: Mapping[int, Mapping[str, Array]]
) -> Saved:
    settings = spec_of(document)
    settings.pop("custom_network", None)
    settings["data"].pop("reading", None)
    spec = parse_job(settings)
    result = {name: value for name, value in document.items() if name not in _BESIDE_THE_RESULT}
    if not isinstance(spec, TrainSpec):
        lacking = document.get("lacks_cell_arrays", False)
        return Saved(spec, result, cell_arrays=cells, lacks_cell_arrays=lacking)
    encoding = validated(Encoding, document["encoding"])
    saved = Saved(spec, result, encoding, weights)
    if not saved.is_custom:
        saved.model()  # which checks the weights
    return saved
