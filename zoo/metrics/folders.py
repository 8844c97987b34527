"""Scores a folder of maps, from any method, against a folder of masks."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from zoo.data.class_names import find_class_file, name_key
from zoo.data.instances.coco_writer import COCO_FILE
from zoo.data.layouts import MASK_FOLDERS, Pair, child, pair_up
from zoo.data.legend import UNLABELLED, Legend, legend_of
from zoo.data.mask_set import MaskSet
from zoo.data.masks import read_mask
from zoo.data.streams import Skipped, stream, tracked
from zoo.metrics.scorers import scorer_for
from zoo.registry.errors import BadFile, ZooError

Reader = Callable[[Path], np.ndarray]


def masks_in(folder: Path) -> Path:
    """A prediction's or a data set's folder stands for the masks inside it."""
    if not folder.is_dir():
        raise ZooError(f"{folder} is not a folder. Check the path.")
    return child(folder, MASK_FOLDERS) or folder


def holds_only_0_and_1(path: Path) -> bool:
    try:
        mask = read_mask(path)
    except BadFile:
        return True
    return not mask.coloured and not mask.has_colour and mask.grey().max() <= 1


def grey_reader(paths: list[Path]) -> Reader:
    # Decided for the whole set: in a single map, 1 may be a probability of 1 in 255.
    binary = all(map(holds_only_0_and_1, paths))

    def read(path: Path) -> np.ndarray:
        mask = read_mask(path, shades=not binary)
        if mask.coloured or (mask.has_colour and mask.values[-1] > 1):
            raise BadFile(path, "is a colour picture, and one class is scored from a grey map")
        if mask.has_colour:
            return mask.codes * np.uint8(255)
        return mask.grey() * np.uint8(255) if binary else mask.grey()

    return read


def class_reader(paths: list[Path], maps: Path, truth: Legend, classes: list[str]) -> Reader:
    """Maps with a `classes.txt` of their own are matched by name; others are coded as the truth."""
    own_file = find_class_file(maps)
    legend = legend_of(paths, own_file, maps) if own_file else truth
    wanted = [name_key(name) for name in classes]
    other = wanted.index("background") if "background" in wanted else UNLABELLED
    keys = map(name_key, legend.names)
    table = np.array([*(wanted.index(key) if key in wanted else other for key in keys), UNLABELLED])

    def read(path: Path) -> np.ndarray:
        mask = read_mask(path)
        if len(legend.classes) == 1 or (legend.coding == "indices" and mask.values[-1] == 255):
            raise ZooError(
                f"{path} is a map of one class, but {truth.source} has many: "
                f"{', '.join(truth.names)}. Say which with --classes NAME."
            )
        return table.astype(np.uint8)[legend.labels(mask)]

    return read


def score(
    maps: str | Path, truth: str | Path, protocol: str = "plain", classes: Sequence[str] = ()
) -> dict[str, Any]:
    """Score the files in `maps` against those of the same stem in `truth`.

    Or `maps` is a COCO file of predicted instances, and `truth` an instance data set. `classes`
    picks from many classes. Files that cannot be scored are listed under `skipped`.
    """
    classes = [classes] if isinstance(classes, str) else classes
    if (Path(maps) / COCO_FILE).is_file() and not child(Path(maps), MASK_FOLDERS):
        maps = Path(maps) / COCO_FILE  # what `zoo predict` wrote for a detector
    if Path(maps).suffix.lower() == ".json":
        from zoo.metrics.stored import score_instances

        return score_instances(Path(maps), Path(truth), classes)
    maps, truth, skipped = masks_in(Path(maps)), masks_in(Path(truth)), Skipped()
    pairs = pair_up(maps, truth, skipped, what="map")
    if not pairs:
        raise ZooError(f"No map in {maps} has a mask of the same stem in {truth}.")
    legend = legend_of([pair.mask for pair in pairs], find_class_file(truth), truth)
    scored = legend.picked(classes)
    scorer, masks = scorer_for(scored, protocol), MaskSet({}, legend)
    paths = [pair.photo for pair in pairs]
    read = grey_reader(paths) if len(scored) == 1 else class_reader(paths, maps, legend, scored)

    def measure(pair: Pair) -> Any:
        predicted = read(pair.photo)
        return scorer.measure(predicted, masks.truth(pair, predicted.shape, scored))

    scores = scorer.summary(tracked(stream(measure, pairs, skipped), len(pairs), "Scoring"))
    return {**scores, "classes": scored, "protocol": protocol, "skipped": skipped.as_json()}
