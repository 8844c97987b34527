"""Copy and paste (Ghiasi et al., 2021): the same animals before other backgrounds."""

import math
from dataclasses import replace

import torch
from torch.nn import functional as F

import zoo
from zoo_augment.base import Augmentation, uniform
from zoo_augment.geometry import rotations, warp


class Paste(Augmentation):
    """Lays the objects of another photo of the batch over each photo, magnified by `scale`.

    They take on `blend` of the difference in the two photos' mean colour, as if in its water.
    """

    moves_pixels = True

    def __init__(
        self, scale: tuple[float, float] = (0.35, 1.0), blend: float = 0.7, p: float = 0.5
    ) -> None:
        super().__init__(p)
        if min(scale) <= 0:
            raise ValueError("scale must be positive")
        self.smallest, self.largest = map(math.log, sorted(scale))
        self.blend = blend

    def __call__(self, batch: zoo.Batch) -> zoo.Batch:
        images, (height, width) = batch.images, batch.images.shape[-2:]
        window = uniform(images, -self.largest, -self.smallest, 1, 1).exp()
        shift = uniform(images, -1, 1, 2, 1) * ((window - 1).abs() + 0.2)
        matrices = torch.cat([rotations(uniform(images, -0.4, 0.4)) * window, shift], dim=2)
        others = zoo.Batch(images.roll(1, 0), batch.labels.roll(1, 0))
        moved = warp(others, matrices, (height, width))
        pasted = (moved.labels > 0) & self.choose(images).view(-1, 1, 1)
        water = images.mean((2, 3), keepdim=True) - others.images.mean((2, 3), keepdim=True)
        # A hard edge would give the pasted objects away.
        opacity = F.avg_pool2d(pasted[:, None].float(), 3, stride=1, padding=1)
        images = torch.lerp(images, (moved.images + self.blend * water).clamp_(0, 1), opacity)
        labels, classes = moved.labels, batch.classes
        if classes is not None:
            labels, classes = labels + classes.shape[1], torch.cat([classes, classes.roll(1, 0)], 1)
        labels = torch.where(pasted, labels, batch.labels)
        return replace(batch, images=images, labels=labels, classes=classes)
