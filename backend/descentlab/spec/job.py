"""Any job's spec."""

from typing import Annotated, Any, Literal

from pydantic import Tag, TypeAdapter, ValidationError

from descentlab.spec.base import chosen_by
from descentlab.spec.ntk import NtkSpec
from descentlab.spec.refusal import Refusal
from descentlab.spec.sweep import SweepSpec
from descentlab.spec.train import TrainSpec
from descentlab.spec.upgrade import spec_of

Kind = Literal["train", "sweep", "ntk"]
JobSpec = Annotated[
    Annotated[TrainSpec, Tag("<TrainSpec>")]
    | Annotated[SweepSpec, Tag("<SweepSpec>")]
    | Annotated[NtkSpec, Tag("<NtkSpec>")],
    chosen_by("kind", "train", TrainSpec, SweepSpec, NtkSpec),
]
JOB_SPEC: TypeAdapter[JobSpec] = TypeAdapter(JobSpec)


def settings_in(document: dict[str, Any]) -> dict[str, Any]:
    """A spec as it is, or the one inside a saved result."""
    if "format" not in document or not isinstance(document.get("spec"), dict):
        return document
    try:
        return spec_of(document) | {k: True for k in ("custom_network",) if k in document}
    except (AttributeError, LookupError, TypeError):
        raise Refusal("This result's spec is damaged. Save or export it again.") from None


def parse_job(settings: object) -> JobSpec:
    """Validate plain data as a job of any kind, raising a `Refusal` that names the field."""
    if isinstance(settings, dict) and "custom_network" in (settings := settings_in(settings)):
        raise Refusal(
            "This is the spec of a custom network, which a spec cannot describe. Run it from "
            "Python, and give the function again: descentlab.run(spec, network=...).",
            "network",
        )
    try:
        return JOB_SPEC.validate_python(settings)
    except ValidationError as error:
        raise Refusal.from_validation(error.errors()) from None
