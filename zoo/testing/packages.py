"""From the name of a part or of an installed package to the parts to check."""

import re
from importlib.metadata import entry_points
from pathlib import Path

from zoo.registry.errors import UnknownName, ZooError, first_line
from zoo.registry.kinds import KINDS
from zoo.registry.part import Part
from zoo.registry.plugins import installed, registered_by


def package_key(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower().removeprefix("zoo-")


def parts_of_package(name: str) -> list[Part]:
    """By its distribution's name or its entry point's. Families are too many to check."""
    parts = []
    for point in entry_points(group="zoo"):
        if package_key(name) in map(
            package_key, (point.name, point.dist.name if point.dist else "")
        ):
            try:
                listed = registered_by(point).listed(*KINDS)
            except (Exception, SystemExit) as error:
                raise ZooError(
                    f"The plugin {point.name} fails to load. {type(error).__name__}: "
                    f"{first_line(error)}. Mend {point.value} or its zoo_register hook."
                ) from error
            if not listed:
                raise ZooError(
                    f"The plugin {point.name} adds no part by name. It needs a function "
                    "zoo_register(registry), under @zoo.hookimpl, that calls registry.add."
                )
            parts += [each for each in listed if isinstance(each, Part)]
    return parts


def parts_named(name: str) -> list[Part]:
    if name not in installed().entries and (parts := parts_of_package(name)):
        return parts
    try:
        return [installed().part(name)]
    except UnknownName:
        if Path(name, "pyproject.toml").is_file():
            raise ZooError(
                f"{name} is a folder, and no installed part or package has that name. Install it "
                f'with pip install -e "{Path(name).resolve()}", then give the name of its part.'
            ) from None
        raise
