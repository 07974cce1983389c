"""Name a function for a worker without importing its module here."""

import pkgutil
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Deferred:
    """Stands for `package.module:function`. It keeps Numba out of the server's process."""

    target: str

    def __call__(self, *args: Any) -> Any:
        return pkgutil.resolve_name(self.target)(*args)
