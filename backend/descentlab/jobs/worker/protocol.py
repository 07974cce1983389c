"""Messages between the server and its own child processes: a length, then a pickle.

The server sends `(function, arguments)` and the worker answers `(succeeded, value)`, in order.
Two messages take effect in the middle of a call: an empty one asks the worker to abandon it, and
one of a single byte says how many other cores it may use.
"""

import pickle
import struct
from typing import Any

LENGTH = struct.Struct("<Q")
ABANDON = LENGTH.pack(0)


def encode_spare_cores(count: int) -> bytes:
    return LENGTH.pack(1) + bytes([min(count, 255)])


def encode(value: Any) -> bytes:
    data = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(data)) + data
