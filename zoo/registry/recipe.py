"""A recipe: everything about a training but its data. Flat, validated, and never executed."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    ValidationError,
)

from zoo.registry.errors import UnknownName, ZooError
from zoo.registry.kinds import NETWORK_KINDS
from zoo.registry.part import Part
from zoo.registry.plain_yaml import read_yaml
from zoo.registry.plugins import installed
from zoo.registry.table import NamedRecipe


def as_list(value: Any) -> Any:
    """People write `classes: fish` and `classes=fish,diver` for a list."""
    if isinstance(value, str):
        return [item.strip() for item in value.split(",")]
    return [] if value is None else value


Names = Annotated[list[str], BeforeValidator(as_list)]


class Recipe(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True
    )

    summary: str = ""
    model: str
    options: dict[str, dict[str, JsonValue]] = {}
    pretrained: bool = True
    classes: Names = []
    level: str = ""
    size: int = Field(352, ge=64, le=4096)
    antialias: bool = True
    augmentations: Names = []
    until: dict[str, Annotated[float, Field(ge=0, le=1)]] = {}
    second_view: Names = []
    second_view_share: float = Field(1.0, gt=0, le=1)
    losses: Names = []
    teacher_size: int | None = Field(None, ge=64, le=4096)
    teacher_weight: float = Field(2.0, ge=0)
    hint_weight: float = Field(2.0, ge=0)
    optimizer: Literal["adamw", "adam", "nadam", "sgd"] = "adamw"
    learning_rate: float = Field(1e-3, gt=0)
    backbone_rate: float = Field(0.2, ge=0)
    weight_decay: float = Field(0.02, ge=0)
    schedule: Literal["cosine", "linear", "constant"] = "cosine"
    warmup: float = Field(0.03, ge=0, lt=1)
    clip_norm: float = Field(1.0, gt=0)
    average: float = Field(0.998, ge=0, lt=1)
    batch_size: int = Field(8, ge=1)
    accumulate: int = Field(1, ge=1)
    epochs: int = Field(50, ge=1)
    epoch_photos: int = Field(1, ge=1, le=10**6)
    keep: Literal["best", "last"] = "best"
    patience: int = Field(0, ge=0)
    validation_share: float = Field(0.1, gt=0, lt=1)
    hold_out_val: bool = False
    seed: int = Field(0, ge=0, lt=2**31)

    @property
    def part_names(self) -> list[str]:
        return [name.strip() for name in self.model.split("+")]

    def network(self) -> dict[str, Part]:
        """The model's parts by kind, in the order that a photo meets them."""
        parts: dict[str, Part] = {}
        for name in self.part_names:
            part = installed().part(name, *NETWORK_KINDS)
            if part.kind in parts:
                raise ZooError(
                    f"{self.model!r} has two parts of the kind {part.kind}: "
                    f"{parts[part.kind].name} and {part.name}. Keep one."
                )
            parts[part.kind] = part
        return {kind: parts[kind] for kind in NETWORK_KINDS if kind in parts}

    @property
    def detector(self) -> Part | None:
        """Found without looking up the other parts, whose libraries may take seconds to import."""
        for name in self.part_names:
            with suppress(ZooError):
                return installed().part(name, "detector")
        return None

    @property
    def detects(self) -> bool:
        return self.detector is not None

    def build_all(self, kind: str, names: list[str]) -> list[Any]:
        return [installed().part(name, kind).build(self.options.get(name)) for name in names]

    def used_names(self) -> list[str]:
        return [*self.part_names, *self.augmentations, *self.second_view, *self.losses]


def explain(error: ValidationError, source: object, schema: type[BaseModel]) -> ZooError:
    problems = error.errors()
    for problem in problems:
        if problem["type"] == "extra_forbidden" and len(problem["loc"]) == 1:
            return UnknownName(f"setting in {source}:", str(problem["loc"][0]), schema.model_fields)
    details = (
        f"{'.'.join(map(str, each['loc']))}: {each['msg']}".lstrip(": ") for each in problems
    )
    return ZooError(f"{source} is not valid. {'; '.join(details)}.")


def fields_of(source: str | Path) -> Mapping[str, Any]:
    registry, path = installed(), Path(source)
    if isinstance(entry := registry.entries.get(str(source)), NamedRecipe):
        return entry.fields
    if path.is_file():
        fields = read_yaml(path)
        if not isinstance(fields, dict):
            raise ZooError(f"{path} is not a recipe. It needs at least a line `model: NAME`.")
        return fields
    if path.suffix.lower() in (".yaml", ".yml"):
        raise ZooError(f"The recipe file {path} does not exist.")
    if "+" not in str(source):
        registry.find(str(source), "recipe", *NETWORK_KINDS, what="recipe")
    return {"model": str(source)}


def part_of(key: str) -> str:
    """`erf` for the setting `erf.width`, and nothing for `epochs`."""
    return key.removeprefix("options.").rpartition(".")[0]


def swap(fields: dict[str, Any], kind: str, name: Any) -> None:
    """Within a family, such as timm's backbones, the new part takes over the old one's options."""
    parts = Recipe.model_validate({"model": fields["model"]}).network()
    old, options = parts.pop(kind, None), fields.get("options") or {}
    if name:
        new = parts[kind] = installed().part(str(name), kind)
        if old and old.target == new.target and old.name in options:
            fields["options"] = {**options, new.name: options[old.name] | options.get(new.name, {})}
    fields["model"] = "+".join(parts[each].name for each in NETWORK_KINDS if each in parts)


def assign(fields: dict[str, Any], key: str, value: Any) -> None:
    """`erf.width` and `options.erf.width` both set a part's option. `decoder` swaps a part."""
    part, option = part_of(key), key.rpartition(".")[2]
    if key in NETWORK_KINDS:
        swap(fields, key, value)
    elif part == "until":
        fields["until"] = {**fields["until"], option: value}
    elif part:
        options = fields.get("options") or {}
        fields["options"] = {**options, part: {**(options.get(part) or {}), option: value}}
    else:
        fields[key] = value


def resolve_recipe(source: str | Path | Recipe, settings: Mapping[str, Any]) -> Recipe:
    """A catalogue name, a `+` name or a YAML file, with `settings` laid over it."""
    own = source.model_dump() if isinstance(source, Recipe) else fields_of(source)
    label = "the recipe" if isinstance(source, Recipe) else f"the recipe {source}"
    try:
        kinds = Recipe.model_validate({"model": settings.get("model", own.get("model"))}).network()
        defaults = installed().recipe_defaults["detector" if "detector" in kinds else "segmenter"]
        original = Recipe.model_validate({**defaults, **own})
        fields = original.model_dump()
        for key, value in settings.items():
            assign(fields, key, value)
        recipe = Recipe.model_validate(fields)
    except ValidationError as error:
        raise explain(error, label, Recipe) from error
    used = recipe.used_names()
    for name in recipe.options:
        # Options of a part that a setting swapped out go with it; any others are a typing error.
        if name not in used and (name not in original.used_names() or name not in original.options):
            raise UnknownName(f"part in the options of {label}:", name, used)
    kept = {name: options for name, options in recipe.options.items() if name in used}
    for name in recipe.until:
        installed().part(name, "augmentation")
    return recipe.model_copy(update={"options": kept})
