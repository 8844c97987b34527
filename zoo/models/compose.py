"""From a name to a model."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from zoo.data.class_names import MAX_CLASSES, name_key
from zoo.data.legend import UNNAMED
from zoo.models.budget import MAX_WEIGHTS, weight_budget
from zoo.models.detector import Detector
from zoo.models.model import Model
from zoo.models.segmenter import Segmenter
from zoo.registry.errors import ZooError
from zoo.registry.recipe import Recipe, resolve_recipe


def build(recipe: Recipe, classes: list[str], pretrained: bool) -> Model:
    if not 0 < len(set(map(name_key, classes))) == len(classes) <= MAX_CLASSES:
        raise ZooError(f"A model needs 1 to {MAX_CLASSES} classes of different names: {classes}.")
    with weight_budget(MAX_WEIGHTS, "Check its parts' options."):
        return (Detector if recipe.detects else Segmenter)(recipe, classes, pretrained)


def compose(
    name: str | Path,
    classes: Sequence[str] | None = None,
    pretrained: bool = False,
    options: Mapping[str, Mapping[str, Any]] | None = None,
    **settings: Any,
) -> Model:
    """Build an untrained model from parts joined by `+`, or from a recipe.

    A segmenter's several `classes` share out every pixel, so list any `background` among them.
    `pretrained` fetches the backbone's weights. `options` go by part: `{"erf": {"width": 32}}`.
    """
    settings["pretrained"] = pretrained
    if classes is not None:
        settings["classes"] = classes
    for part, chosen in (options or {}).items():
        settings |= {f"{part}.{option}": value for option, value in chosen.items()}
    recipe = resolve_recipe(name, settings)
    return build(recipe, recipe.classes or [UNNAMED], pretrained)
