"""Named arrays as a blob: safetensors, followed by a checksum."""

import zlib
from collections.abc import Mapping

import numpy as np
import safetensors.numpy

from descentlab.data.samples import Array
from descentlab.jobs.errors import StorageError

_CHECKSUM_BYTES = 4


class Damaged(StorageError):
    """A blob no longer matches its checksum."""


def pack(arrays: Mapping[str, Array]) -> bytes:
    data = safetensors.numpy.save({name: np.asarray(a, order="C") for name, a in arrays.items()})
    return data + _checksum(data)


def unpack(blob: bytes) -> dict[str, Array]:
    data = blob[:-_CHECKSUM_BYTES]
    if not data or blob[-_CHECKSUM_BYTES:] != _checksum(data):
        raise Damaged("Part of this job is damaged on disk. Submit its spec again to recompute it.")
    return safetensors.numpy.load(data)


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(_CHECKSUM_BYTES, "little")
