"""What every kind of result can do."""

from abc import ABC, abstractmethod
from copy import deepcopy
from pathlib import Path
from typing import Any

from descentlab.api.local_job import LocalJob
from descentlab.api.paths import AnyPath, export_for, write_file
from descentlab.experiments.study import Json
from descentlab.exports.files import exported
from descentlab.exports.offered import Export
from descentlab.exports.saved import Saved
from descentlab.spec.refusal import Refusal


class Result(ABC):
    """Each field of the server's result is an attribute, and an item: `result["status"]`."""

    def __init__(self, saved: Saved, job: LocalJob) -> None:
        self._saved = saved
        self._job = job

    def __getitem__(self, name: str) -> Any:
        return self._saved.result[name]

    def __contains__(self, name: str) -> bool:
        return name in self._saved.result

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._saved.result:
            raise AttributeError(f"{type(self).__name__} has no {name!r}", name=name, obj=self)
        return self[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._saved.result]

    def __repr__(self) -> str:
        lines = [*self._describe(), *self["data"]["notes"], *self._saved.result.get("notes", ())]
        return "\n  ".join([f"{self._job.title}: {self['status']}", *lines])

    @property
    def spec(self) -> Json:
        """The spec with every default filled in. `descentlab.run` takes it."""
        return self._saved.settings

    def to_dict(self) -> Json:
        """A copy of the result in the shape that the server gives."""
        return deepcopy(self._saved.result)

    def to_frame(self) -> Any:
        """A pandas data frame with a row for each epoch of a run, or each cell of a study."""
        import pandas

        return pandas.DataFrame(self._rows())

    def save(self, path: AnyPath, what: Export | None = None) -> Path:
        """Write the whole result as safetensors, for `descentlab.load`; or else, by the ending:

        `.json` the result with its spec and a run's model, which also loads back; `.csv` a run's
        history or a study's cells; `.py` a stand-alone NumPy script; `.html` the figure.
        `what` chooses another export, such as "spec.json" or "curves.csv".
        """
        path = Path(path).expanduser()
        if what is None and path.suffix.lower() == ".html":
            write_file(path, self.plot().to_html().encode())
        else:
            write_file(path, self.export(what or export_for(path, self["kind"])))
        return path

    def export(self, what: Export) -> bytes:
        """The content of one of the files that the server exports."""
        return exported(self._saved, what)

    @abstractmethod
    def plot(self) -> Any:
        """A Plotly figure."""

    @abstractmethod
    def _describe(self) -> list[str]: ...

    @abstractmethod
    def _rows(self) -> list[Json]: ...

    def _require_network(self) -> None:
        if self._saved.is_custom and not self._job.custom:
            raise Refusal(
                "A saved result holds no code. Give the custom network again: "
                "descentlab.load(path, network=...)."
            )
