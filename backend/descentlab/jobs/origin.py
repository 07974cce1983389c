"""What a run's stored weights rest on, kept so that they never depend on replay."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import orjson

from descentlab.data.encoding import Encoding
from descentlab.data.prepare import PARTS, Prepared
from descentlab.data.samples import Array
from descentlab.engine.warmup import fingerprint
from descentlab.jobs.store.arrays import pack, unpack
from descentlab.jobs.wire import to_json


@dataclass(frozen=True, eq=False)
class Origin:
    fingerprint: str
    data_hash: str
    encoding: Encoding
    split: dict[str, Array]  # each part's row numbers in the source

    @classmethod
    def of(cls, data: Prepared) -> Self:
        split = {part: getattr(data, part).index.astype(np.uint32) for part in PARTS}
        return cls(fingerprint(), data.samples.digest, data.encoding, split)

    def matches(self, data: Prepared) -> bool:
        """Whether a replay here, on `data`, gives the same bits."""
        now = self.of(data)
        return (self.fingerprint, self.data_hash) == (now.fingerprint, now.data_hash) and all(
            np.array_equal(self.split[part], now.split[part]) for part in PARTS
        )

    def pack(self) -> bytes:
        about = to_json([self.fingerprint, self.data_hash, self.encoding])
        return pack({**self.split, "about": np.frombuffer(about, np.uint8)})

    @classmethod
    def unpack(cls, blob: bytes) -> Self:
        arrays = unpack(blob)
        made_by, data_hash, encoding = orjson.loads(arrays.pop("about").tobytes())
        return cls(made_by, data_hash, Encoding.model_validate(encoding), arrays)
