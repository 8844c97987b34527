"""Every photo of a data set of any kind, with its split, its taxa and its look."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from zoo.data.class_names import is_background
from zoo.data.curation.looks import Look, look_at
from zoo.data.datasets import MAP_FORMATS, DataSource
from zoo.data.decode import photo_shape
from zoo.data.instances.instance_set import InstanceSet
from zoo.data.layouts import WHOLE, Pair
from zoo.data.mask_set import MaskSet
from zoo.data.photos import find_photos
from zoo.data.points.sparse_set import SparseSet
from zoo.data.streams import Skipped, stream, tracked


@dataclass(frozen=True)
class Entry:
    """`taxa` counts instances or points, or is 1 for each class in a mask.

    A missing map has no `look`.
    """

    item: Any
    split: str
    taxa: Counter[str]
    look: Look | None


@dataclass(frozen=True)
class Inventory:
    """`data` is `None` for photos with no annotations."""

    data: InstanceSet | MaskSet | SparseSet | None
    entries: list[Entry]
    notes: list[str]


def open_any(path: Path, skipped: Skipped, rename: Callable[[str], str]) -> Any:
    """Instances where there are any, else masks or points, else `None`."""
    for instances in (True, False):
        source = DataSource(path, instances, MAP_FORMATS)
        if source.holds_truth:
            return source.open(source.splits, skipped, rename)
    return None


def take_inventory(path: Path, skipped: Skipped, rename: Callable[[str], str] = str) -> Inventory:
    data = open_any(path, skipped, rename)
    notes = list(data.notes) if isinstance(data, InstanceSet | SparseSet) else []
    if data is None:
        photos = find_photos(path)
        items = [(WHOLE, Pair(name, photos.root / name, Path())) for name in photos.names]
    else:
        items = [(split, item) for split, each in data.splits.items() for item in each]

    def taxa_of(item: Any) -> Counter[str]:
        if isinstance(data, MaskSet):
            names = list(dict.fromkeys(data.legend.names))
            labels = data.truth(item, photo_shape(item.photo), names)
            present = np.flatnonzero(np.bincount(labels[labels >= 0]))
            return Counter(names[label] for label in present if not is_background(names[label]))
        if isinstance(data, SparseSet):
            return item.counts()
        regions = item.regions if data else []
        drawn = [region for region in regions if region.draw(item.shape)]
        if empty := len(regions) - len(drawn):
            notes.append(
                f"{item.source}: not used: {empty} shapes that cover no pixel of {item.name}"
            )
        return Counter(region.label for region in drawn)

    def enter(found: tuple[str, Any]) -> Entry:
        split, item = found
        if absent := getattr(item, "absent", ""):
            notes.append(f"{item.source}: {absent}")
        return Entry(item, split, taxa_of(item), None if absent else look_at(item.photo))

    entries = list(tracked(stream(enter, items, skipped), len(items), "Reading"))
    return Inventory(data, entries, notes)
