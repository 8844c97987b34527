"""Runs a model on batches of photos."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from zoo.data.decode import Photo
from zoo.data.detections import Limits
from zoo.data.framing import Frame, Preprocessing
from zoo.data.prediction import Prediction
from zoo.models.config import ModelConfig
from zoo.models.detector import Detector
from zoo.models.devices import pick_device, reuse_freed_memory
from zoo.models.model import Model
from zoo.models.saving import serialized
from zoo.models.segmenter import probabilities
from zoo.registry.errors import ZooError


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


def as_images(pixels: Tensor) -> Tensor:
    """N x H x W x 3 bytes to what a model takes. The result is channels-last at no cost."""
    return pixels.permute(0, 3, 1, 2) / 255


@dataclass(frozen=True)
class TorchRuntime:
    """`model` is in evaluation mode, on `device`."""

    model: Model
    device: torch.device
    limits: Limits

    @classmethod
    def on(cls, model: Model, device: str, limits: Limits) -> "TorchRuntime":
        chosen = pick_device(device)
        # A copy: the caller's model keeps its device and its training mode.
        model = copy.deepcopy(model).eval().to(chosen, torch.float32)
        torch.nn.utils.convert_conv2d_weight_memory_format(model, torch.channels_last)
        reuse_freed_memory(2**28)
        return cls(model, chosen, limits)

    @property
    def config(self) -> ModelConfig:
        return serialized(self.model)[1]

    @property
    def classes(self) -> list[str]:
        return self.model.classes

    @property
    def preprocessing(self) -> Preprocessing:
        return self.model.preprocessing

    @property
    def detects(self) -> bool:
        return isinstance(self.model, Detector)

    @property
    def batch_size(self) -> int:
        return 2 if self.device.type == "cpu" else 16

    @torch.no_grad()
    def __call__(self, batch: Sequence[Input]) -> list[Prediction]:
        """The inputs must be of one size."""
        pixels = torch.from_numpy(np.stack([each.pixels for each in batch]))
        outputs = self.model(as_images(pixels.to(self.device)))
        if any(each.isnan().any() for each in torch.utils._pytree.tree_leaves(outputs)):
            raise NotANumber(
                "The model's output is NaN, so its weights are unusable. Train it again."
            )
        if isinstance(self.model, Detector):
            found = [{"detections": each} for each in self.model.decode(outputs, self.limits)]
        else:
            maps = probabilities(outputs["final"]).contiguous().cpu().numpy()
            found = [{"probabilities": each} for each in maps]
        return [
            Prediction(
                each.path,
                each.name,
                each.photo.shape,
                self.model.classes,
                frame=each.frame,
                **fields,
            )
            for each, fields in zip(batch, found, strict=True)
        ]


Runtime = TorchRuntime
