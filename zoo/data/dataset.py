"""A mask data set: pairs of photo and mask, and the legend that reads them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from zoo.data.class_names import find_class_file
from zoo.data.decode import Photo, read_photo
from zoo.data.layouts import Pair, find_splits, pair_up
from zoo.data.legend import Legend, legend_of
from zoo.data.masks import read_mask
from zoo.data.streams import Skipped
from zoo.registry.errors import BadFile, ZooError


@dataclass(frozen=True)
class MaskSet:
    splits: dict[str, list[Pair]]
    legend: Legend

    def read(self, pair: Pair, size: int, selection: np.ndarray) -> tuple[Photo, np.ndarray]:
        """The photo, decoded for a model of `size`, and its full-size labels."""
        photo = read_photo(pair.photo, size)
        return photo, read_labels(pair, photo.shape, self.legend, selection)


def read_labels(
    pair: Pair, shape: tuple[int, ...], legend: Legend, selection: np.ndarray
) -> np.ndarray:
    labels = legend.labels(read_mask(pair.mask))
    if labels.shape != shape:
        raise BadFile(
            pair.mask,
            f"is {labels.shape[1]}x{labels.shape[0]}, but {pair.photo} is "
            f"{shape[1]}x{shape[0]} when upright",
        )
    return selection[labels]


def open_splits(root: Path, wanted: Sequence[str], skipped: Skipped) -> MaskSet:
    """Those of the `wanted` splits that exist. The others are never read."""
    folders = {split: found for split, found in find_splits(root).items() if split in wanted}
    splits = {split: pair_up(*found, skipped) for split, found in folders.items()}
    for split, (photos, masks) in folders.items():
        if not splits[split]:
            raise ZooError(f"No photo in {photos} has a mask of the same stem in {masks}.")
    masks_folder = next(iter(folders.values()))[1]
    paths = [pair.mask for pairs in splits.values() for pair in pairs]
    return MaskSet(splits, legend_of(paths, find_class_file(masks_folder), root))
