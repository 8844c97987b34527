"""The one result type of every model."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from zoo.data.class_names import is_background
from zoo.data.decode import resize
from zoo.data.opencv import cv2


@dataclass(frozen=True)
class Instance:
    """One object. `box` is (left, top, right, bottom) in pixels, and `mask` covers only the box."""

    label: int
    score: float
    box: tuple[int, int, int, int]
    mask: np.ndarray

    @property
    def area(self) -> int:
        return int(np.count_nonzero(self.mask))


@dataclass(frozen=True)
class Prediction:
    """What a model found in one photo.

    `shape` is the upright photo's (height, width). `probabilities` is classes x size x size, at the
    model's resolution. Everything at the photo's size is made from it on first use.
    """

    path: Path
    name: str
    shape: tuple[int, int]
    classes: list[str]
    probabilities: np.ndarray

    def map(self, label: int = 0, shape: tuple[int, int] | None = None) -> np.ndarray:
        """One class's probability as grey levels from 0 to 255, at the photo's size."""
        grey = (self.probabilities[label] * 255).round().astype(np.uint8)
        return resize(grey, *(shape or self.shape))

    def mask_at(self, shape: tuple[int, int]) -> np.ndarray:
        if len(self.classes) == 1:
            return (self.map(0, shape) >= 128).view(np.uint8)
        # One class at a time, so memory does not grow with the number of classes.
        mask, best = np.zeros(shape, np.uint8), np.zeros(shape, np.float32)
        for label in np.unique(self.probabilities.argmax(0)):
            probability = resize(self.probabilities[label], *shape)
            mask[probability > best] = label
            np.maximum(best, probability, out=best)
        return mask

    @cached_property
    def mask(self) -> np.ndarray:
        """Each pixel's class at the photo's size: 0 or 1 for one class, else an index."""
        return self.mask_at(self.shape)

    @cached_property
    def instances(self) -> list[Instance]:
        """The connected regions of each class but background. Objects that touch are one region."""
        if len(self.classes) == 1:
            return self._regions(0, self.mask)
        return [
            instance
            for label in np.unique(self.probabilities.argmax(0)).tolist()
            if not is_background(self.classes[label])
            for instance in self._regions(label, (self.mask == label).view(np.uint8))
        ]

    def _regions(self, label: int, inside: np.ndarray) -> list[Instance]:
        x, y, width, height = cv2.boundingRect(inside)
        if not width:
            return []
        _, numbers, stats, _ = cv2.connectedComponentsWithStats(
            inside[y : y + height, x : x + width]
        )
        shades = self.map(label)[y : y + height, x : x + width]
        regions = []
        for number, (left, top, across, down, _) in enumerate(stats[1:].tolist(), start=1):
            window = np.s_[top : top + down, left : left + across]
            mask = numbers[window] == number
            score = cv2.mean(shades[window], mask.view(np.uint8))[0] / 255
            box = (x + left, y + top, x + left + across, y + top + down)
            regions.append(Instance(label, score, box, mask))
        return regions
