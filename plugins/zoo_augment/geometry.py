"""Augmentations that move pixels, and move the labels with them."""

import math
from dataclasses import replace

import torch
from torch import Tensor
from torch.nn import functional as F

import zoo
from zoo_augment.base import GREY, Augmentation, uniform


class HorizontalFlip(Augmentation):
    """Mirrors left and right."""

    moves_pixels = True
    axis = -1

    def __init__(self, p: float = 0.5) -> None:
        super().__init__(p)

    def __call__(self, batch: zoo.Batch) -> zoo.Batch:
        chosen = self.choose(batch.images).view(-1, 1, 1)
        return replace(
            batch,
            images=torch.where(chosen[:, None], batch.images.flip(self.axis), batch.images),
            labels=torch.where(chosen, batch.labels.flip(self.axis), batch.labels),
        )


class VerticalFlip(HorizontalFlip):
    """Mirrors top and bottom, which suits photos taken straight down."""

    axis = -2


def warp(batch: zoo.Batch, matrices: Tensor, size: tuple[int, int]) -> zoo.Batch:
    """Resample through affine maps from output to input. Outside is grey and unlabelled."""
    grid = F.affine_grid(matrices, [len(matrices), 1, *size], align_corners=False)
    images = F.grid_sample(batch.images - GREY, grid, align_corners=False).add_(GREY).clamp_(0, 1)
    labels = (batch.labels - zoo.UNLABELLED)[:, None].float()
    labels = F.grid_sample(labels, grid, mode="nearest", align_corners=False)[:, 0]
    return replace(batch, images=images, labels=labels.to(batch.labels.dtype) + zoo.UNLABELLED)


def rotations(angles: Tensor) -> Tensor:
    return torch.stack([angles.cos(), -angles.sin(), angles.sin(), angles.cos()], dim=1).view(
        -1, 2, 2
    )


class Rotate(Augmentation):
    """Turns the photo about its centre by up to `degrees`."""

    moves_pixels = True

    def __init__(self, degrees: float = 15, p: float = 0.5) -> None:
        super().__init__(p)
        self.radians = math.radians(degrees)

    def __call__(self, batch: zoo.Batch) -> zoo.Batch:
        angles = uniform(batch.images, -self.radians, self.radians) * self.choose(batch.images)
        height, width = batch.images.shape[-2:]
        return warp(batch, F.pad(rotations(angles), (0, 1)), (height, width))


def spot_on_object(labels: Tensor) -> tuple[Tensor, Tensor]:
    """A random pixel of each photo's objects, as x and y from -1 to 1, and whether it has any."""
    known, marked = (labels[:, ::4, ::4] > floor for floor in (zoo.UNLABELLED, 0))
    # Where only points are labelled, any of them will do, or the first class would be seen less.
    marked |= known & (known.float().mean((1, 2), keepdim=True) < 0.1)
    height, width = marked.shape[1:]
    chosen = (torch.rand(marked.shape, device=labels.device) * marked).flatten(1).argmax(1)
    spot = torch.stack([(chosen % width) / width, (chosen // width) / height], dim=1)
    return 2 * spot - 1, marked.any((1, 2))


class Zoom(Augmentation):
    """Cuts a random window: magnified by `scale`, stretched by up to `aspect`, turned by `degrees`.

    The output's sides are `crop` times the input's. A smaller crop makes a step cheaper while
    objects keep the size that they have at prediction. `focus` is the share of windows that are
    placed on an object or a labelled point, where a photo has one.
    """

    moves_pixels = True

    def __init__(
        self,
        scale: tuple[float, float] = (0.75, 1.5),
        aspect: float = 1.3,
        degrees: float = 10,
        crop: float = 1.0,
        focus: float = 0.0,
    ) -> None:
        super().__init__(p=1)
        self.focus = focus
        if min(*scale, aspect, crop) <= 0:
            raise ValueError("scale, aspect and crop must be positive")
        self.smallest, self.largest = map(math.log, sorted(scale))
        self.stretch = abs(math.log(aspect)) / 2
        self.radians, self.crop = math.radians(degrees), crop

    def __call__(self, batch: zoo.Batch) -> zoo.Batch:
        images = batch.images
        scale = uniform(images, self.smallest, self.largest)
        stretch = uniform(images, -self.stretch, self.stretch)
        window = self.crop / torch.stack([scale + stretch, scale - stretch], dim=1).exp()
        centre = uniform(images, -1, 1, 2) * (1 - window).abs()
        if self.focus:
            spot, found = spot_on_object(batch.labels)
            spot += uniform(images, -0.6, 0.6, 2) * window
            room = (1 - window).abs()
            focused = found & (uniform(images, 0, 1) < self.focus)
            centre = torch.where(focused[:, None], spot.clamp(-room, room), centre)
        turn = rotations(uniform(images, -self.radians, self.radians))
        matrices = torch.cat([turn * window[:, None], centre[..., None]], dim=2)
        height, width = images.shape[-2:]
        return warp(batch, matrices, (round(height * self.crop), round(width * self.crop)))
