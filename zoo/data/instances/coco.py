"""Reads COCO JSON: polygons, run lengths and crowds."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path, PureWindowsPath
from typing import Any

from zoo.data.instances.annotated import (
    Annotated,
    Reading,
    Region,
    checked_shape,
    split_named,
    stand_in,
)
from zoo.data.instances.rle import Runs
from zoo.registry.errors import BadFile


def photo_of(
    source: Path, stated: str, split: str, photos: Mapping[str, list[Path]]
) -> Path | None:
    """Of the set's photos, the one whose path ends most like `stated`, and then the nearest."""
    named = PureWindowsPath(stated.casefold())

    def likeness(path: Path) -> tuple[int, bool, int, bool]:
        ending = zip(reversed(named.parts), reversed(path.parts), strict=False)
        shared = next((n for n, (a, b) in enumerate(ending) if a != b.casefold()), len(named.parts))
        below = path.is_relative_to(source.parent)
        exact = path == source.parent / PureWindowsPath(stated).as_posix()
        return shared, exact, below, split_named(reversed(path.parts[-3:-1])) == split

    found = [path for path in photos.get(named.stem, []) if path.name.casefold() == named.name]
    found.sort(key=likeness, reverse=True)
    if not found or (len(found) > 1 and likeness(found[0]) == likeness(found[1])):
        return None
    return found[0]


def region_of(fields: Mapping[str, Any], label: str, shape: tuple[int, int]) -> Region | None:
    segmentation = fields.get("segmentation")
    if isinstance(segmentation, list):
        nested = (
            segmentation if segmentation and isinstance(segmentation[0], list) else [segmentation]
        )
        segmentation = [polygon for polygon in nested if len(polygon) >= 6]
    if not segmentation:
        return None
    box = None
    if fields.get("bbox"):
        left, top, width, height = map(float, fields["bbox"])
        if not math.isfinite(left + top + width + height):
            raise ValueError("a box is not made of numbers")
        box = (left, top, left + width, top + height)
    crowd, score = bool(int(fields.get("iscrowd") or 0)), fields.get("score")
    stated = float(score) if isinstance(score, int | float) and 0 <= score <= 1 else 1.0
    return Region(label, [Runs.of(segmentation, shape)], crowd, box, stated)


def read_coco(
    source: Path,
    fields: Mapping[str, Any],
    root: Path,
    photos: Mapping[str, list[Path]],
    reading: Reading,
) -> None:
    words = [*source.relative_to(root).parts[:-1], *re.split(r"[\W_]+", source.stem)]
    try:
        names = {str(each["id"]): str(each["name"] or "") for each in fields["categories"]}
        by_image = defaultdict(list)
        for annotation in fields["annotations"]:
            by_image[str(annotation["image_id"])].append(annotation)
        images = {str(image["id"]): image for image in fields["images"]}
    except (KeyError, TypeError) as error:
        raise BadFile(source, f"is not valid COCO: {error} is missing or malformed") from error
    if not all(map(str.strip, names.values())):
        raise BadFile(source, "has a category with no name")
    if len(images) < len(fields["images"]):
        raise BadFile(
            source, "gives two images the same id, so their annotations cannot be told apart"
        )
    used = {str(each.get("category_id")) for each in fields["annotations"]}
    # Roboflow lists the project itself as an unused first category, above all the others.
    parents = {each.get("supercategory") for each in fields["categories"]}
    reading.declared += (
        name for key, name in names.items() if key in used or key != "0" or name not in parents
    )
    for key, image in images.items():
        split = split_named([str(image.get("split", "")), *words])
        with reading.entry(split, source) as found:
            stated, sides, absent = (
                image["file_name"],
                (image.get("height"), image.get("width")),
                "",
            )
            if photo := photo_of(source, stated, split, photos):
                shape = checked_shape(photo, source, *sides)
            else:
                rivals = photos.get(PureWindowsPath(stated).stem.casefold(), [])
                photo, shape, absent = stand_in(source, stated, rivals, *sides)
            regions, unused = [], []
            for annotation in by_image[key]:
                if region := region_of(annotation, names[str(annotation["category_id"])], shape):
                    regions.append(region)
                else:
                    unused.append(f"annotation {annotation.get('id')}, which has no outline")
            name = photo.relative_to(root).as_posix()
            found.append(Annotated(name, photo, shape, source, regions, unused, absent))
    for key in by_image.keys() - images.keys():
        problem = BadFile(source, f"has annotations for the image id {key}, which it does not list")
        reading.problems[split_named(words)].append(problem)
