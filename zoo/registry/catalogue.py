"""Reads `registry.yaml`: the named recipes and weights that ship with the package."""

from pathlib import Path

from zoo.registry.plain_yaml import read_yaml
from zoo.registry.table import Registry

DISTRIBUTION = "underwater-zoo"


def shipped_folder() -> Path:
    """A wheel keeps the catalogue inside the package; a checkout keeps it at its root."""
    package = Path(__file__).parents[1]
    return package / "shipped" if (package / "shipped").is_dir() else package.parent


def read_catalogue() -> Registry:
    path = shipped_folder() / "registry.yaml"
    catalogue = read_yaml(path)
    registry = Registry(
        package=DISTRIBUTION,
        default_weights=catalogue["default_weights"],
        default_enhancer=catalogue["default_enhancer"],
        recipe_defaults=catalogue["recipe_defaults"],
        published=catalogue["published"],
    )
    for name, fields in catalogue["recipes"].items():
        registry.add_recipe(name, fields)
    for name, entry in catalogue["weights"].items():
        folder = path.parent / entry.pop("folder") if "folder" in entry else None
        registry.add_weights(name, folder, **entry)
    return registry
