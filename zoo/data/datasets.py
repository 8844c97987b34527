"""Opens any data set. Where it holds both masks and instances, the task picks."""

from collections.abc import Callable, Collection
from functools import cached_property
from pathlib import Path

from zoo.data.instances.annotated import Reading
from zoo.data.instances.discovery import read_instances
from zoo.data.instances.instance_set import InstanceSet, PaintedSet, instance_set
from zoo.data.layouts import WHOLE, find_splits
from zoo.data.mask_set import MaskSet, open_splits
from zoo.data.photos import walk
from zoo.data.streams import Skipped
from zoo.registry.errors import BadFile, ZooError

DataSet = MaskSet | InstanceSet | PaintedSet
ORDER = ("train", "val", "test", WHOLE)
INSTANCE_FORMATS = "LabelMe or AnyLabeling files, COCO JSON, a YOLO data.yaml or a TagLab project"
# The formats that state a photo's size, and so can be measured without the photo.
ANY_FORMAT = ("taglab", "labelme", "coco")
# A map is often too large to be kept with its project.
MAP_FORMATS = ("taglab",)


class DataSource:
    """`instances` says which kind of truth is wanted. A segmenter can use either.

    In the formats `without_photos`, annotations are kept even if their photo is missing.
    """

    def __init__(
        self, path: str | Path, instances: bool, without_photos: Collection[str] = ()
    ) -> None:
        self.path, self.wants_instances = Path(path), instances
        self.without_photos = without_photos
        if not self.path.exists():
            raise ZooError(f"The data set {path} does not exist. Check the path.")

    @cached_property
    def holds_masks(self) -> bool:
        try:
            # YOLO's folder of labels has the name of a folder of masks, but no pictures in it.
            return any(next(walk(masks), None) for _, masks in find_splits(self.path).values())
        except ZooError:
            return False

    @cached_property
    def reading(self) -> Reading | None:
        wanted = self.wants_instances or not self.holds_masks
        return read_instances(self.path, self.without_photos) if wanted else None

    @property
    def holds_truth(self) -> bool:
        return self.reading is not None or (self.holds_masks and not self.wants_instances)

    @cached_property
    def splits(self) -> list[str]:
        if self.reading is not None:
            found = [split for split in ORDER if self.reading.photos.get(split)]
            return (
                found or [split for split in ORDER if self.reading.problems.get(split)] or [WHOLE]
            )
        if self.wants_instances:
            raise ZooError(f"{self.path} holds no instances. It needs {INSTANCE_FORMATS}.")
        try:
            return list(find_splits(self.path))
        except ZooError as no_masks:
            raise ZooError(f"{no_masks} Or it needs {INSTANCE_FORMATS}.") from None

    def open(
        self, splits: Collection[str], skipped: Skipped, rename: Callable[[str], str] = str
    ) -> DataSet:
        """Opening every split also names the files that belong to none."""
        present = [split for split in self.splits if split in splits]
        if self.reading is None:
            return open_splits(self.path, present, skipped, rename)
        for split in ORDER:
            wanted = split in splits or (present == self.splits and split not in self.splits)
            for problem in self.reading.problems[split] if wanted else ():
                skipped.add(problem)
        if WHOLE not in present and "train" in present:
            for stray in self.reading.photos.get(WHOLE, []):
                skipped.add(BadFile(stray.photo, "is in none of the splits train, val and test"))
        found = instance_set(self.path, self.reading, present, rename)
        return found if self.wants_instances else PaintedSet(found)
