"""Runs a model on batches of pixels."""

import copy

import numpy as np
import torch
from torch import Tensor

from zoo.models.devices import pick_device, reuse_freed_memory
from zoo.models.segmenter import Segmenter, probabilities
from zoo.registry.errors import ZooError


def as_images(pixels: Tensor) -> Tensor:
    """N x H x W x 3 bytes to what a model takes. The result is channels-last at no cost."""
    return pixels.permute(0, 3, 1, 2) / 255


class TorchRuntime:
    def __init__(self, model: Segmenter, device: str = "auto") -> None:
        self.device = pick_device(device)
        self.classes, self.size = model.classes, model.preprocessing.size
        self.batch_size = 2 if self.device.type == "cpu" else 16
        # A copy: the caller's model keeps its device and its training mode.
        self.model = copy.deepcopy(model).eval().to(self.device, torch.float32)
        torch.nn.utils.convert_conv2d_weight_memory_format(self.model, torch.channels_last)
        reuse_freed_memory(2**28)

    @torch.inference_mode()
    def __call__(self, pixels: np.ndarray) -> np.ndarray:
        logits = self.model(as_images(torch.from_numpy(pixels).to(self.device)))["final"]
        if logits.isnan().any():
            raise ZooError(
                "The model's output is NaN, so its weights are unusable. Train it again."
            )
        return probabilities(logits).contiguous().cpu().numpy()
