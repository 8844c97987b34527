"""Training photos, decoded once and kept on disk at the model's size."""

import hashlib
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from zoo.data.dataset import MaskSet, open_splits
from zoo.data.decode import resize
from zoo.data.layouts import WHOLE, Pair, carve, find_splits
from zoo.data.opencv import cv2
from zoo.data.streams import Skipped, stream, tracked
from zoo.registry.errors import ZooError
from zoo.registry.recipe import Recipe


class Samples(Dataset[tuple[Tensor, Tensor]]):
    """Pixels and labels in an unnamed temporary file, which goes when the process does."""

    def __init__(
        self, masks: MaskSet, pairs: Sequence[Pair], classes: list[str], size: int, skipped: Skipped
    ) -> None:
        selection = masks.legend.selection(classes)
        self.layout = np.dtype([("pixels", "u1", (size, size, 3)), ("labels", "i2", (size, size))])

        def prepare(pair: Pair) -> tuple[bytes, bool]:
            photo, labels = masks.read(pair, size, selection)
            labels = cv2.resize(labels, (size, size), interpolation=cv2.INTER_NEAREST_EXACT)
            return resize(photo.pixels, size, size).tobytes() + labels.tobytes(), labels.max() > 0

        self.file = tempfile.TemporaryFile()  # noqa: SIM115
        self.count, self.any_object, digest = 0, False, hashlib.sha256()
        for record, has_object in tracked(stream(prepare, pairs, skipped), len(pairs), "Reading"):
            self.file.write(record)
            digest.update(record)
            self.count += 1
            self.any_object |= has_object
        self.digest = digest.hexdigest()

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> tuple[Tensor, Tensor]:
        self.file.seek(index * self.layout.itemsize)
        record = np.frombuffer(bytearray(self.file.read(self.layout.itemsize)), self.layout)
        return torch.from_numpy(record["pixels"][0]), torch.from_numpy(record["labels"][0])

    def __del__(self) -> None:
        if hasattr(self, "file"):
            self.file.close()


@dataclass(frozen=True)
class TrainingData:
    classes: list[str]
    train: Samples
    validation: Samples
    carved: bool


def load_training_data(root: Path, recipe: Recipe, skipped: Skipped) -> TrainingData:
    """The test split is never opened. With no val split, one is carved from train."""
    if not {"train", WHOLE} & find_splits(root).keys():
        raise ZooError(f"{root} has no train split.")
    masks = open_splits(root, ["train", "val", WHOLE], skipped)
    train, validation = masks.splits.get("train") or masks.splits[WHOLE], masks.splits.get("val")
    carved = validation is None
    if validation is None:
        train, validation = carve(train, recipe.validation_share)
    classes = masks.legend.picked(recipe.classes)
    both = [Samples(masks, pairs, classes, recipe.size, skipped) for pairs in (train, validation)]
    if not all(both):
        raise ZooError(f"{root} needs at least two usable photos: one to train, one to validate.")
    if not both[0].any_object:
        raise ZooError(f"No training mask in {root} marks any {' or '.join(classes)}.")
    return TrainingData(classes, *both, carved=carved)
