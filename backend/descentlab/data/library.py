"""Where stored data comes from. Experiments see only this protocol, never a path."""

from dataclasses import dataclass, field
from typing import Protocol

from descentlab.data.samples import Samples
from descentlab.spec.refusal import Refusal
from descentlab.spec.split import Split
from descentlab.spec.stored import StoredData


class Library(Protocol):
    def samples(self, data: StoredData) -> Samples:
        """The rows that `data` names, or a `Refusal` that says how to get them."""


def source_key(data: Split) -> str:
    """Equal for specs that name the same rows, however they split them."""
    return data.model_dump_json(exclude=set(Split.model_fields))


@dataclass
class MemoryLibrary:
    """Rows held in memory, for Python callers and for workers that share no disk."""

    held: dict[str, Samples] = field(default_factory=dict)

    def add(self, data: StoredData, samples: Samples) -> None:
        self.held[source_key(data)] = samples

    def samples(self, data: StoredData) -> Samples:
        try:
            return self.held[source_key(data)]
        except KeyError:
            raise Refusal(f"The {data.source} data was not supplied.", "data.source") from None
