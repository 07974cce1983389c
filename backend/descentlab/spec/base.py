"""What all specs share: strict parsing, settings by dotted path, and the largest job accepted."""

from collections.abc import Hashable, Mapping
from functools import cache
from typing import Annotated, Any, Self, TypeVar, cast, get_args

from pydantic import BaseModel, ConfigDict, Discriminator, Field, ValidationError, create_model

from descentlab.spec.refusal import NoSuchSetting, Refusal

MAX_DEPTH = 64
MAX_UNITS = 16_384
MAX_PARAMETERS = 50_000_000
MAX_INPUTS = 20_000
MAX_OUTPUTS = 1_000
MAX_ROWS = 2_000_000
MAX_EPOCHS = 1_000_000
MAX_CHANGES = 10_000
MAX_SEED = 2**53 - 1  # the largest integer that survives JSON in a browser
MAX_MAGNITUDE = 1e30  # squares stay finite in float64, and values in float32
T = TypeVar("T")
Number = Annotated[float, Field(ge=-MAX_MAGNITUDE, le=MAX_MAGNITUDE)]
Seed = Annotated[int, Field(ge=0, le=MAX_SEED)]


class Spec(BaseModel):
    """Immutable settings. The docstring under each is its help, wherever it is shown."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        field_title_generator=lambda name, _: name.replace("_", " ").capitalize(),
    )

    @classmethod
    def parse(cls, settings: object) -> Self:
        """Validate plain data, raising a `Refusal` that names the field."""
        try:
            return cls.model_validate(settings)
        except ValidationError as error:
            raise Refusal.from_validation(error.errors()) from None

    def with_settings(self, settings: Mapping[str, Any]) -> Self:
        """A validated copy with each dotted path, such as `model.hidden.0`, set to its value."""
        tree: Any = self
        for path, value in settings.items():
            tree = _replaced(tree, path.split("."), value, path)
        return self.parse(tree)


def _replaced(node: Any, keys: list[str], value: Any, path: str) -> Any:
    """Copy only the branch that changes, so that inline data is not validated again."""
    if not keys:
        return value
    key, rest = keys[0], keys[1:]
    if isinstance(node, Spec):
        fields = type(node).model_fields
        # Another data source has other fields and defaults, so only chosen settings carry over.
        node = {
            name: setting
            for name, setting in node
            if key != "source" or setting != fields[name].default
        }
    if isinstance(node, dict) and (key in node or not rest):
        return {**node, key: _replaced(node.get(key), rest, value, path)}
    if isinstance(node, list) and key.isdecimal() and len(key) < 10 and int(key) < len(node):
        index = int(key)
        return [*node[:index], _replaced(node[index], rest, value, path), *node[index + 1 :]]
    raise NoSuchSetting("There is no such setting. Check its spelling.", path)


def validated(shape: type[T], plain: object) -> T:
    """A dataclass from plain data, checked as strictly as a spec. Raises a `ValueError`."""
    holder: Any = _holder_of(cast(Hashable, shape)).model_validate({"value": plain})
    return cast(T, holder.value)


@cache
def _holder_of(shape: Any) -> type[Spec]:
    """Pydantic checks a dataclass by the rules of the model that holds it."""
    return create_model("Holder", __base__=Spec, value=(shape, ...))


def members(union: Any) -> list[type[Spec]]:
    """The specs in a union, under any annotations."""
    if isinstance(union, type) and issubclass(union, Spec):
        return [union]
    return [spec for part in get_args(union) for spec in members(part)]


def chosen_by(field: str, default: str, *options: type[Spec]) -> Discriminator:
    """Tell a union's members apart by a literal field. Each is tagged `<ClassName>`."""
    tags = {
        name: f"<{option.__name__}>"
        for option in options
        for name in get_args(option.model_fields[field].annotation)
    }

    def tag(value: Any) -> str | None:
        name = value.get(field, default) if isinstance(value, dict) else getattr(value, field, None)
        return tags.get(name) if isinstance(name, str) else None

    return Discriminator(
        tag,
        custom_error_type=f"unknown_{field}",
        custom_error_message=f"Give an object whose `{field}` is one of: {', '.join(tags)}.",
    )
