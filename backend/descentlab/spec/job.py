"""Any job's spec."""

from typing import Annotated, Literal

from pydantic import Tag, TypeAdapter, ValidationError

from descentlab.spec.base import chosen_by
from descentlab.spec.ntk import NtkSpec
from descentlab.spec.refusal import Refusal
from descentlab.spec.sweep import SweepSpec
from descentlab.spec.train import TrainSpec

Kind = Literal["train", "sweep", "ntk"]
JobSpec = Annotated[
    Annotated[TrainSpec, Tag("<TrainSpec>")]
    | Annotated[SweepSpec, Tag("<SweepSpec>")]
    | Annotated[NtkSpec, Tag("<NtkSpec>")],
    chosen_by("kind", "train", TrainSpec, SweepSpec, NtkSpec),
]
JOB_SPEC: TypeAdapter[JobSpec] = TypeAdapter(JobSpec)


def parse_job(settings: object) -> JobSpec:
    """Validate plain data as a job of any kind, raising a `Refusal` that names the field."""
    try:
        return JOB_SPEC.validate_python(settings)
    except ValidationError as error:
        raise Refusal.from_validation(error.errors()) from None
