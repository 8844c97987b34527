"""The one result type of every model."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from zoo.data.class_names import is_background
from zoo.data.decode import resize
from zoo.data.detections import Detections
from zoo.data.framing import Frame
from zoo.data.instance import Instance, connected_regions
from zoo.data.opencv import cv2
from zoo.registry.errors import ZooError


@dataclass(frozen=True)
class Prediction:
    """What a model found in one photo, whose upright (height, width) is `shape`.

    Every model gives `instances`. A segmenter also gives `probabilities`, classes x size x size at
    the model's resolution, and from them `map` and `mask`. What has the photo's size is made on
    first use.
    """

    path: Path
    name: str
    shape: tuple[int, int]
    classes: list[str]
    probabilities: Any = None
    detections: Detections | None = None
    frame: Frame | None = None

    def merged(self, names: list[str], nms: float) -> "Prediction":
        """With each class renamed to its entry in `names`. Those that then share a name are one."""
        classes = list(dict.fromkeys(names))
        table = np.array([classes.index(name) for name in names])
        if self.detections:
            return replace(self, classes=classes, detections=self.detections.relabelled(table, nms))
        summed = np.stack(
            [self.probabilities[table == label].sum(0) for label in range(len(classes))]
        )
        return replace(self, classes=classes, probabilities=summed.clip(0, 1))

    def map(self, label: int = 0, shape: tuple[int, int] | None = None) -> np.ndarray:
        """One class's probability as grey levels from 0 to 255, at the photo's size."""
        grey = (self.probabilities[label] * 255).round().astype(np.uint8)
        return resize(grey, *(shape or self.shape))

    def mask_at(self, shape: tuple[int, int]) -> np.ndarray:
        if self.probabilities is None:
            raise ZooError(
                "A detector gives no mask of the whole photo. Each of its instances has one."
            )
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
        """A detector's objects, or a segmenter's connected regions, background aside."""
        if self.detections and self.frame:
            return self.detections.instances(self.frame, self.shape)
        if len(self.classes) == 1:
            return self._regions(0, self.mask)
        return [
            instance
            for label in np.unique(self.probabilities.argmax(0)).tolist()
            if not is_background(self.classes[label])
            for instance in self._regions(label, (self.mask == label).view(np.uint8))
        ]

    def _regions(self, label: int, inside: np.ndarray) -> list[Instance]:
        found = connected_regions(inside)
        shades = self.map(label) if found else inside

        def score(region: Instance) -> float:
            return cv2.mean(shades[region.window], region.mask.view(np.uint8))[0] / 255

        return [replace(region, label=label, score=score(region)) for region in found]
