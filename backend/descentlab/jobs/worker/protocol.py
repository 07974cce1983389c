"""Messages between the server and its own child processes: a length, then a pickle.

The server sends `(function, arguments)` and the worker answers `(succeeded, value)`, in order.
An empty message asks the worker to abandon its present call.
"""

import pickle
import struct
from typing import Any

LENGTH = struct.Struct("<Q")
ABANDON = LENGTH.pack(0)


def encode(value: Any) -> bytes:
    data = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(data)) + data
