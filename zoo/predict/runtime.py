"""What every way of running a model shares. Nothing here imports torch."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from zoo.data.decode import Photo
from zoo.data.detections import Detections, Limits
from zoo.data.framing import Frame, Preprocessing
from zoo.data.prediction import Prediction
from zoo.models.config import ModelConfig
from zoo.registry.errors import ZooError
from zoo.registry.plugins import installed
from zoo.registry.recipe import Recipe

Arrays = list[np.ndarray]


class NotANumber(ZooError):
    pass


@dataclass(frozen=True)
class Input:
    """A decoded photo, and its `pixels` as they are placed before the model."""

    path: Path
    name: str
    photo: Photo
    frame: Frame
    pixels: np.ndarray

    @classmethod
    def of(cls, path: Path, name: str, photo: Photo, preprocessing: Preprocessing) -> "Input":
        frame = preprocessing.frame(photo.shape)
        return cls(path, name, photo, frame, preprocessing.place(photo.pixels, frame))


class Runtime:
    """Turns batches of one size into predictions. `streams` batches may run at a time."""

    config: ModelConfig
    batch_size = streams = 1

    def __init__(
        self, recipe: Recipe, classes: list[str], preprocessing: Preprocessing, limits: Limits
    ) -> None:
        self.recipe, self.classes, self.preprocessing = recipe, classes, preprocessing
        self.limits, self.detects = limits, recipe.detects

    def expect(self, photos: int) -> "Runtime":
        """Before the first batch: say how many photos are coming, to run them the fastest way."""
        return self

    def outputs(self, pixels: np.ndarray) -> Arrays:
        """From N x H x W x 3 bytes, a segmenter's probabilities or a detector's tensors."""
        raise NotImplementedError

    def decode_in_torch(self, outputs: Arrays) -> list[Detections]:
        raise NotImplementedError

    @cached_property
    def decoding(self) -> Any:
        part = self.recipe.detector
        plain = installed().decodings.get(part.target) if part else None
        return plain and plain.factory()

    def decode(self, outputs: Arrays) -> list[Detections]:
        if self.decoding:
            return self.decoding(outputs, len(self.classes), self.limits)
        return self.decode_in_torch(outputs)

    def __call__(self, batch: Sequence[Input]) -> list[Prediction]:
        outputs = self.outputs(np.stack([each.pixels for each in batch]))
        if any(np.isnan(each.max(initial=0)) for each in outputs):
            raise NotANumber(
                "The model's output is NaN, so its weights are unusable. Train it again."
            )
        field = "detections" if self.detects else "probabilities"
        found: Any = self.decode(outputs) if self.detects else outputs[0]
        return [
            Prediction(
                each.path,
                each.name,
                each.photo.shape,
                self.classes,
                frame=each.frame,
                **{field: own},
            )
            for each, own in zip(batch, found, strict=True)
        ]
