"""The spec of a comparison with the tangent kernel."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, create_model, field_validator

from descentlab.spec.base import MAX_MAGNITUDE, Spec
from descentlab.spec.data import Data, GeneratedData
from descentlab.spec.model import Model, Units
from descentlab.spec.refusal import Refusal
from descentlab.spec.train import TrainSpec, Trials, with_width
from descentlab.spec.training import Training

# Training rows × outputs. Factorising takes time with its cube and memory with its square.
MAX_KERNEL_SIZE = 5_000
MAX_WIDTHS = 64
MAX_NTK_TRIALS = 100

KernelPredictor = Literal["linearized", "min_norm", "uncorrected", "infinite"]

# The regime in which a wide network provably follows its linearisation.
LAZY_MODEL = Model(parameterization="ntk", activation="relu", weight_std=2**0.5, bias_std=1.0)
LAZY_TRAINING = Training(
    cost="quadratic", optimizer="sgd", batch_size="full", learning_rate=0.5, relative_rate=True
)


def _chosen(settings: Spec) -> dict[str, Any]:
    return {name: value for name, value in settings if name in settings.model_fields_set}


def _over(defaults: Spec) -> BeforeValidator:
    """Settings that are left out take these values, and the schema says so."""
    group = type(defaults)
    fields: dict[str, Any] = {
        name: (Annotated[group.model_fields[name].annotation, group.model_fields[name]], value)
        for name, value in _chosen(defaults).items()
    }
    described = create_model(
        f"Lazy{group.__name__}", __base__=group, __doc__=group.__doc__, **fields
    )

    def merge(given: Any) -> Any:
        given = _chosen(given) if isinstance(given, group) else given
        return _chosen(defaults) | given if isinstance(given, dict) else given

    return BeforeValidator(merge, json_schema_input_type=described)


class NtkSpec(Trials):
    """Train networks of several widths beside their linearisations."""

    kind: Literal["ntk"] = "ntk"
    data: Data = GeneratedData(source="sine", samples=40)
    model: Annotated[Model, _over(LAZY_MODEL)] = LAZY_MODEL
    training: Annotated[Training, _over(LAZY_TRAINING)] = LAZY_TRAINING
    widths: list[Units] = Field([16, 64, 256, 1024], min_length=1, max_length=MAX_WIDTHS)
    """The widths to compare. Hidden layers of unequal size keep their ratios."""
    trials: int = Field(4, ge=1, le=MAX_NTK_TRIALS)
    """Networks at each width. They share the data and start from other weights."""
    ridge: float = Field(0.0, ge=0, le=MAX_MAGNITUDE)
    """Added to the kernel's diagonal in the converged fits, which smooths them."""

    @field_validator("training", mode="before")
    @classmethod
    def _a_given_rate_is_plain(cls, training: Any) -> Any:
        """Only the default rate is relative unasked. One that is given is η, as in any job."""
        given = _chosen(training) if isinstance(training, Training) else training
        if isinstance(given, dict) and "learning_rate" in given:
            return {"relative_rate": False} | given
        return training

    @field_validator("training")
    @classmethod
    def _the_kernel_can_follow(cls, training: Training) -> Training:
        for name in ("class_weight", "refit"):
            if getattr(training, name):
                raise Refusal("The kernel's prediction has no such step. Leave it out.", name)
        return training

    @field_validator("widths")
    @classmethod
    def _each_width_once(cls, widths: list[int]) -> list[int]:
        if len(set(widths)) < len(widths):
            raise Refusal("List each width once. Use `trials` to repeat them.")
        return widths

    @property
    def cell_count(self) -> int:
        return len(self.widths) * self.trials

    def place(self, index: int) -> tuple[int, int]:
        """A cell's trial and width."""
        trial, position = divmod(index, len(self.widths))
        return trial, self.widths[position]

    def train_spec(self, width: int, trial: int = 0) -> TrainSpec:
        """One cell's network as a run. The data is drawn from the job's seed in every trial."""
        run = self.trial_run(trial)
        if self.data.seed is None:
            run = run.with_settings({"data.seed": self.seed})
        return with_width(run, width, "widths") if self.model.hidden else run


def check_kernel_size(rows: int, outputs: int, limit: int = MAX_KERNEL_SIZE) -> None:
    if rows * outputs > limit:
        each = f" with {outputs:,} outputs each" if outputs > 1 else ""
        raise Refusal(
            f"{rows:,} training rows{each} make a kernel {rows * outputs:,} across, and the limit "
            f"is {limit:,}. Set data.train_size to {limit // outputs:,} or less.",
            "data.train_size",
        )
