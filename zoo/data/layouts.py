"""Finds the splits of a mask data set, and pairs each photo with its mask."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from zoo.data.photos import subfolders, walk, without_suffix
from zoo.data.streams import Skipped
from zoo.registry.errors import BadFile, ZooError

PHOTO_FOLDERS = ("images", "image", "imgs", "img", "photos", "jpegimages")
MASK_FOLDERS = ("masks", "mask", "gt", "gt_object", "label", "labels", "segmentationclass")
SPLIT_FOLDERS = {
    "train": ("train", "training", "traindataset", "train_val"),
    "val": ("val", "valid", "validation", "valdataset"),
    "test": ("test", "testing", "testdataset"),
}
WHOLE = "all"


@dataclass(frozen=True)
class Pair:
    name: str
    photo: Path
    mask: Path


def pair_up(photos: Path, masks: Path, skipped: Skipped, what: str = "photo") -> list[Pair]:
    """By relative path and stem, in any letter case. Whatever has no partner is named."""
    by_stem: dict[str, list[str]] = defaultdict(list)
    for name in walk(masks):
        by_stem[without_suffix(name).casefold()].append(name)
    names = list(walk(photos))
    # `a.jpg.png` is the mask of `a.jpg` where stems clash.
    keys = [
        name.casefold() if name.casefold() in by_stem else without_suffix(name).casefold()
        for name in names
    ]
    claims: dict[str, list[str]] = defaultdict(list)
    for name, key in zip(names, keys, strict=True):
        claims[key].append(name)
    pairs = []
    for name, key in zip(names, keys, strict=True):
        found = by_stem.get(key, [])
        if not found:
            skipped.add(BadFile(photos / name, f"has no mask in {masks}"))
        elif len(found) > 1 or len(claims[key]) > 1:
            rivals = ", ".join(found if len(found) > 1 else claims[key])
            skipped.add(BadFile(photos / name, f"cannot be paired: {rivals} share a stem"))
        else:
            pairs.append(Pair(name, photos / name, masks / found[0]))
    for key in sorted(by_stem.keys() - claims.keys()):
        skipped.add(BadFile(masks / by_stem[key][0], f"has no {what} in {photos}"))
    return pairs


def child(folder: Path, names: Sequence[str]) -> Path | None:
    found = {path.name.casefold(): path for path in subfolders(folder)}
    return next((found[name] for name in names if name in found), None)


def find_splits(root: Path) -> dict[str, tuple[Path, Path]]:
    """Each split's folder of photos and folder of masks. An unsplit set is one split, `all`."""
    if not root.is_dir():
        raise ZooError(f"The data set {root} is not a folder. Check the path.")
    photos, masks = child(root, PHOTO_FOLDERS), child(root, MASK_FOLDERS)
    splits = {}
    for split, names in SPLIT_FOLDERS.items():
        if folder := child(root, names):  # train/images
            inner_photos, inner_masks = child(folder, PHOTO_FOLDERS), child(folder, MASK_FOLDERS)
        elif photos and masks and (folder := child(photos, names)):  # images/train
            inner_photos, inner_masks = folder, child(masks, names)
        else:
            continue
        if not (inner_photos and inner_masks):
            raise ZooError(f"The split {folder} needs a folder of photos and a folder of masks.")
        splits[split] = inner_photos, inner_masks
    if splits:
        return splits
    if photos and masks:
        return {WHOLE: (photos, masks)}
    raise ZooError(
        f"{root} is not a data set. It needs a folder of photos (images, Image, Imgs or img) "
        "beside a folder of masks (masks, Mask, GT or label), directly or in train, val and test."
    )


def mask_folders(root: Path) -> tuple[str, ...]:
    """How the names of the masks below `root` begin, if it is a data set. They are not photos."""
    try:
        return tuple(
            f"{masks.relative_to(root).as_posix()}/" for _, masks in find_splits(root).values()
        )
    except ZooError:
        return ()


def carve(items: list[Any], share: float) -> tuple[list[Any], list[Any]]:
    """Training and validation items. File names alone decide, so every model gets the same."""
    keys = [(hashlib.sha256(ascii(item.photo.name).encode()).digest(), item.name) for item in items]
    held = set(sorted(keys)[: min(max(round(share * len(items)), 1), len(items) - 1)])
    train, validation = (
        [item for item, key in zip(items, keys, strict=True) if (key in held) == side]
        for side in (False, True)
    )
    return train, validation
