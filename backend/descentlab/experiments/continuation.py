"""Go on from a result's weights: with its model, its scaling and its split, so nothing leaks."""

from contextlib import suppress
from typing import Any, TypeVar

import numpy as np

from descentlab.data.encoding import Encoding
from descentlab.data.library import Library
from descentlab.data.prepare import Prepared, load, prepare
from descentlab.data.samples import PARTS
from descentlab.spec.base import Spec, validated
from descentlab.spec.data import Data, OwnRows, Split, TableData
from descentlab.spec.model import Model, WeightsOrigin
from descentlab.spec.refusal import Refusal
from descentlab.spec.train import TrainSpec
from descentlab.wire import Json, as_sent

S = TypeVar("S", bound=Spec)

_SCALING = ("standardize", "scaling", "bins", "features")  # they decide what the first layer sees
_COLUMNS = ("inputs", "task", "group_by", "order_by", "part_from")
_BARE = "To start from the bare numbers, leave `origin` out of the weights."


def origin_of(spec: TrainSpec, encoding: Encoding, data_hash: str) -> Json:
    data = spec.data.model_dump(mode="json", include={*Split.model_fields, *_COLUMNS})
    seed = spec.seed if spec.data.seed is None else spec.data.seed
    if spec.training.refit and not spec.data.test_fraction and data["validation_fraction"]:
        data["validation_fraction"] = 0.0  # the weights have learnt from every row
    origin = {"model": spec.model, "cost": spec.training.cost, "data": data | {"seed": seed}}
    return as_sent(origin | {"data_hash": data_hash, "encoding": encoding})


def carried_over(spec: TrainSpec, origin: WeightsOrigin, library: Library) -> TrainSpec:
    """What was not given comes from the origin. What was given must not undo the weights."""
    model = _filled(spec.model, dict(origin.model))
    if _function(model) != _function(origin.model):
        raise Refusal(
            f"The weights are those of other layers or activations. Leave the model out. {_BARE}",
            "model",
        )
    data = _filled(spec.data, {name: origin.data[name] for name in _SCALING if name in origin.data})
    for name in _SCALING:
        if getattr(data, name) != origin.data.get(name, getattr(data, name)):
            raise Refusal(
                f"The weights bring their scaling. Leave this out. {_BARE}", f"data.{name}"
            )
    training = _filled(spec.training, {"cost": origin.cost})
    data = _same_split(data, spec.seed, origin, library) or _other_rows(data, spec.seed, library)
    return spec.model_copy(update={"model": model, "data": data, "training": training})


def prepare_as_before(spec: TrainSpec, origin: WeightsOrigin, library: Library) -> Prepared:
    try:
        encoding = validated(Encoding, origin.encoding)
    except ValueError:
        raise Refusal(f"It is damaged. {_BARE}", "initial_weights.origin") from None
    samples = load(spec.data, spec.seed, library)
    names = [name for column in samples.columns for name in column.input_names]
    if (names, samples.classes, len(samples.targets), samples.x.dtype == np.uint8) != (
        encoding.number_names, encoding.classes, len(encoding.targets), encoding.pixels,
    ):  # fmt: skip
        raise Refusal(
            "The weights were trained on other inputs, categories or classes than these rows have. "
            + _BARE,
            "initial_weights",
        )
    return prepare(spec.data, spec.seed, library, encoding)


def _filled(section: S, defaults: dict[str, Any]) -> S:
    given = {name: getattr(section, name) for name in section.model_fields_set}
    known = {name: value for name, value in defaults.items() if name in type(section).model_fields}
    return section.parse(known | given)


def _function(model: Model) -> object:
    """All that decides what given weights compute."""
    layers = [layer.model_copy(update={"dropout": None}) for layer in model.layers]
    unused = {"hidden", "activation", "init"}
    unused |= set() if model.parameterization == "ntk" else {"weight_std", "bias_std"}
    return layers, model.model_dump(exclude=unused)


def _same_split(data: Data, seed: int, origin: WeightsOrigin, library: Library) -> Data | None:
    """With the origin's split, or None if these are not its rows."""
    has_columns = isinstance(data, TableData) and library.table_info(data)
    former = {k: v for k, v in origin.data.items() if has_columns or k not in _COLUMNS}
    then = None
    with suppress(Refusal):
        candidate = data.parse(dict(data) | {k: v for k, v in former.items() if hasattr(data, k)})
        then = candidate if load(candidate, seed, library).digest == origin.data_hash else None
    if then is None:
        return None
    now = _filled(data, former)
    if now != then:
        tested, unseen = (prepare(each, seed, library).test.index for each in (now, then))
        if not np.isin(tested, unseen).all():
            raise Refusal(
                "This split would test on rows that the weights have learnt from. Leave its "
                "settings out, and the earlier split is kept.",
                "data",
            )
    return now


def _other_rows(data: Data, seed: int, library: Library) -> Data:
    """They may hold the earlier rows, shuffled or among new ones, and nothing here can tell."""
    parts = load(data, seed, library).parts
    has_test_rows = parts is not None and (parts == PARTS.index("test")).any()
    is_chosen = "test_fraction" in data.model_fields_set
    if not has_test_rows and not (
        is_chosen and not (isinstance(data, OwnRows) and data.test_fraction)
    ):
        way = (
            "test rows of your own, or a test share of 0"
            if isinstance(data, OwnRows)
            else "a test share"
        )
        raise Refusal(
            "The weights were trained on other rows, or in another order, and a random test could "
            f"draw rows that they have learnt. Give {way}. {_BARE}",
            "data.test_fraction",
        )
    return data
