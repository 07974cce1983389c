"""The bodies of the job calls."""

from typing import Any, Literal

from pydantic import BaseModel, Field, model_validator

from descentlab.jobs.job import Status
from descentlab.jobs.plans import LABELS
from descentlab.spec.base import Spec
from descentlab.spec.limits import MAX_CHANGES, MAX_EPOCHS
from descentlab.spec.weights import WeightEdit

Kind = Literal["train", "sweep", "ntk"]
_MOST_SETTINGS = 100


class JobView(BaseModel):
    """A job."""

    id: str
    kind: Kind
    name: str | None
    status: Status
    progress: float = Field(ge=0, le=1)
    epoch: int | None = Field(None, description="A run's last complete epoch.")
    epochs: int | None = Field(None, description="A run's length.")
    cells_done: int | None = Field(None, description="A study's finished cells.")
    cells: int | None = Field(None, description="A study's length.")
    seconds_left: float | None
    error: str | None = Field(description="Why it failed.")
    notice: str | None = Field(description="A fault that it has survived.")
    scratch: bool
    shared: bool = Field(description="Whether the whole class can watch it.")
    editable: bool = Field(description="Whether the caller may control it.")
    member: str | None = Field(description="For the owner: the member whose job it is.")
    created: float = Field(description="Seconds since 1970.")
    spec: dict[str, Any] = Field(description="The spec with its defaults filled in.")


class JobPage(BaseModel):
    """Jobs, newest first. Their specs leave out inline points, weights and changes."""

    jobs: list[JobView]
    total: int


class _Edits(Spec):
    name: str | None = None
    pace: float | None = Field(None, description="Epochs a second; null is full speed.")
    scratch: bool = Field(False, description="False keeps a scratch job for good.")
    set: dict[str, Any] = Field(
        {}, max_length=_MOST_SETTINGS, description="Settings by dotted path, such as `training.l2`."
    )
    weights: list[WeightEdit] = Field([], max_length=MAX_CHANGES)

    @model_validator(mode="before")
    @classmethod
    def _gather_settings(cls, body: Any) -> Any:
        """A setting may also stand at the top, dotted or nested as it is in a spec."""
        if not isinstance(body, dict) or not isinstance(body.get("set", {}), dict):
            return body
        rest = {key: value for key, value in body.items() if "." not in key}
        settings = {key: value for key, value in body.items() if "." in key}
        if isinstance(rest.get("training"), dict):
            settings |= {f"training.{key}": value for key, value in rest.pop("training").items()}
        return rest | {"set": body.get("set", {}) | settings}

    @property
    def labels(self) -> dict[str, Any]:
        given = self.set | {name: getattr(self, name) for name in self.model_fields_set}
        return {name: given[name] for name in LABELS if name in given}

    @property
    def settings(self) -> dict[str, Any]:
        return {path: value for path, value in self.set.items() if path not in LABELS}


class JobChange(_Edits):
    """What to change. Whatever is left out stays as it is."""

    shared: bool = Field(False, description="Let the whole class watch the job.")


class Fork(_Edits):
    """Where a new run leaves its parent, and how it differs from there on."""

    epoch: int | None = Field(None, ge=0, le=MAX_EPOCHS, description="By default, the latest.")
    start_paused: bool = False
