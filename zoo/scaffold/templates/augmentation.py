from dataclasses import replace

import torch

import zoo


class NewPart:
    """A batch -> a new batch. This one dims the red of each photo, as depth does."""

    # If it does move them, move batch.labels in the same way.
    moves_pixels = False

    def __init__(self, strength: float = 0.5) -> None:
        self.strength = strength

    def __call__(self, batch: zoo.Batch) -> zoo.Batch:
        images = batch.images.clone()
        images[:, 0] *= 1 - self.strength * torch.rand(len(images), 1, 1, device=images.device)
        return replace(batch, images=images.clamp(0, 1))
