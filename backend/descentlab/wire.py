"""Answers as they are sent: their types, their equations, and their JSON and binary forms."""

import struct
from functools import lru_cache
from typing import Annotated, Any, NotRequired, TypeAlias

import numpy as np
import orjson
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, GetPydanticSchema, with_config
from typing_extensions import TypedDict

Json = dict[str, Any]
# For the `TypedDict` of an answer: the OpenAPI document takes the docstring under each key.
ANSWER = ConfigDict(use_attribute_docstrings=True, extra="forbid")


def _sent_as(shape: Any) -> GetPydanticSchema:
    return GetPydanticSchema(lambda _, schema_of: schema_of(shape))


# What an answer holds in Python, and how it is sent: a number that is not finite becomes null.
Real: TypeAlias = Annotated[float, _sent_as(float | None)]
Vector: TypeAlias = Annotated[NDArray[Any], _sent_as(list[float | None])]
Matrix: TypeAlias = Annotated[NDArray[Any], _sent_as(list[list[float | None]])]
Tensor: TypeAlias = Annotated[NDArray[Any], _sent_as(list[Any])]
Integers: TypeAlias = Annotated[NDArray[Any], _sent_as(list[int])]
IntegerMatrix: TypeAlias = Annotated[NDArray[Any], _sent_as(list[list[int]])]

_HEADER_LENGTH = struct.Struct("<I")
_ALIGNMENT = 8  # so that a browser can view any array in place


@with_config(ANSWER)
class Answer(TypedDict):
    """An answer, or a part of one. A key's docstring is not inherited, but its `Field` is."""


class RunAnswer(Answer):
    recomputed: NotRequired[
        Annotated[bool, Field(description="It rests on a replay by another version or processor.")]
    ]


class EpochAnswer(RunAnswer):
    epoch: int


@lru_cache(maxsize=1024)
def mathml(tex: str, block: bool = False) -> str:
    from latex2mathml.converter import convert  # slow to load

    # MathML spaces operators, but sets "y ln a" solid if ln is a mere name.
    tex = tex.replace(r"\ln", r"\operatorname{ln}").replace("'", "′")
    return convert(tex, display="block" if block else "inline")


def to_json(value: Any) -> bytes:
    """Arrays become nested lists, and a number that is not finite becomes null."""
    options = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS
    return orjson.dumps(value, default=_plain, option=options)


def as_sent(value: Json) -> Json:
    """As it arrives from a server: plain, with None for a number that is not finite."""
    return dict(orjson.loads(to_json(value)))


def _plain(value: Any) -> Any:
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json")
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist() if value.flags.c_contiguous else np.ascontiguousarray(value)
    raise TypeError(f"{type(value).__name__} has no JSON form")


def to_binary(value: Any) -> bytes:
    """The header's length, the JSON header, then the arrays that it refers to.

    In the header an array is `{dtype, shape, offset}`, counted from the header's end. The header
    is padded so that this end, and every array, lies on a multiple of 8 bytes.
    """
    arrays = bytearray()

    def refer(array: Any) -> Any:
        if not isinstance(array, np.ndarray):
            return _plain(array)
        arrays.extend(bytes(-len(arrays) % _ALIGNMENT))
        offset = len(arrays)
        arrays.extend(array.tobytes())
        return {"dtype": array.dtype.type.__name__, "shape": array.shape, "offset": offset}

    header = orjson.dumps(value, default=refer)
    header += b" " * (-(_HEADER_LENGTH.size + len(header)) % _ALIGNMENT)
    return b"".join([_HEADER_LENGTH.pack(len(header)), header, arrays])


def from_binary(message: bytes) -> Any:
    """The inverse of `to_binary`. The arrays are read-only views of the message."""
    (length,) = _HEADER_LENGTH.unpack_from(message)
    start = _HEADER_LENGTH.size + length

    def restore(node: Any) -> Any:
        if isinstance(node, list):
            return [restore(item) for item in node]
        if not isinstance(node, dict):
            return node
        if node.keys() == {"dtype", "shape", "offset"}:
            return np.ndarray(node["shape"], node["dtype"], message, start + node["offset"])
        return {key: restore(item) for key, item in node.items()}

    return restore(orjson.loads(message[_HEADER_LENGTH.size : start]))
