"""From a name to a model."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from zoo.data.class_names import MAX_CLASSES, name_key
from zoo.data.legend import UNNAMED
from zoo.models.segmenter import Segmenter
from zoo.registry.errors import ZooError
from zoo.registry.recipe import Recipe, resolve_recipe


def build(recipe: Recipe, classes: list[str], pretrained: bool) -> Segmenter:
    if not 0 < len(set(map(name_key, classes))) == len(classes) <= MAX_CLASSES:
        raise ZooError(f"A model needs 1 to {MAX_CLASSES} classes of different names: {classes}.")
    return Segmenter(recipe, classes, pretrained)


def compose(
    name: str | Path,
    classes: Sequence[str] | None = None,
    pretrained: bool = False,
    options: Mapping[str, Mapping[str, Any]] | None = None,
    **settings: Any,
) -> Segmenter:
    """Build an untrained model from parts joined by `+`, or from a recipe.

    Several `classes` share out every pixel, so list `background` among them if there is any.
    `pretrained` fetches the backbone's weights. `options` go by part: `{"erf": {"width": 32}}`.
    """
    settings["pretrained"] = pretrained
    if classes is not None:
        settings["classes"] = classes
    for part, chosen in (options or {}).items():
        settings |= {f"{part}.{option}": value for option, value in chosen.items()}
    recipe = resolve_recipe(name, settings)
    return build(recipe, recipe.classes or [UNNAMED], pretrained)
