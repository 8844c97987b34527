"""Four photos in one (Bochkovskiy et al., 2020)."""

from dataclasses import replace

import torch
from torch import Tensor
from torch.nn import functional as F

import zoo
from zoo_augment.base import GREY, Augmentation


def spans(present: Tensor) -> list[list[int]]:
    """The first and the after-last true position in each row."""
    marks = present.byte()
    return torch.stack([marks.argmax(1), marks.shape[1] - marks.flip(1).argmax(1)], dim=1).tolist()


def abutting(centre: int, length: int, span: list[int], before: bool) -> tuple[slice, slice]:
    """Along one axis: where a photo that touches the centre lands, and which part of it shows."""
    start, end = span
    shown = min(end - start, centre if before else length - centre)
    if before:
        return slice(centre - shown, centre), slice(end - shown, end)
    return slice(centre, centre + shown), slice(start, start + shown)


class Mosaic(Augmentation):
    """Joins each photo with three others of the batch at a random point, magnified by `scale`.

    The output's sides are `crop` times the input's.
    """

    moves_pixels = True

    def __init__(self, scale: tuple[float, float] = (0.5, 1.5), crop: float = 1.0) -> None:
        super().__init__(p=1)
        if min(*scale, crop) <= 0:
            raise ValueError("scale and crop must be positive")
        (self.smallest, self.largest), self.crop = sorted(scale), crop

    def __call__(self, batch: zoo.Batch) -> zoo.Batch:
        count, _, height, width = batch.images.shape
        # Padding is unlabelled, and is left out so that the photos touch.
        content = batch.labels != zoo.UNLABELLED
        rows, columns = spans(content.any(2)), spans(content.any(1))
        size = round(height * self.crop), round(width * self.crop)
        shifts = [0, *((torch.randperm(max(count - 1, 1)) + 1).repeat(3)[:3]).tolist()]
        offset = 0 if batch.classes is None else batch.classes.shape[1]
        images, labels = [], []
        for index in range(count):
            scale = torch.empty(()).uniform_(self.smallest, self.largest).item()
            down, across = (max(round(side / scale), 2) for side in size)
            y, x = (
                round(length / 2 + (torch.rand(()).item() - 0.5) * min(side, length))
                for length, side in ((down, height), (across, width))
            )
            image = batch.images.new_full((3, down, across), GREY)
            label = batch.labels.new_full((down, across), zoo.UNLABELLED)
            for tile, corner in enumerate(torch.randperm(4).tolist()):
                source = (index + shifts[tile]) % count
                to_y, from_y = abutting(y, down, rows[source], corner < 2)
                to_x, from_x = abutting(x, across, columns[source], corner % 2 == 0)
                image[:, to_y, to_x] = batch.images[source, :, from_y, from_x]
                part = batch.labels[source, from_y, from_x]
                label[to_y, to_x] = torch.where(part > 0, part + tile * offset, part)
            images.append(F.interpolate(image[None], size, mode="bilinear"))
            labels.append(F.interpolate(label[None, None].float(), size, mode="nearest-exact")[0])
        classes = batch.classes
        if classes is not None:
            classes = torch.cat([classes.roll(-shift, dims=0) for shift in shifts], dim=1)
        joined = torch.cat(labels).to(batch.labels.dtype)
        return replace(batch, images=torch.cat(images).clamp_(0, 1), labels=joined, classes=classes)
