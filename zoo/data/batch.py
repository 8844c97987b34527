"""What augmentations take and give."""

from dataclasses import dataclass

from torch import Tensor


@dataclass(frozen=True)
class Batch:
    """Photos and their labels, on the training device.

    `images` is N x 3 x H x W, RGB from 0 to 1. `labels` is N x H x W integers, and
    `zoo.UNLABELLED` where the truth is not known. For a segmenter they are 0 and 1, or class
    indices. For a detector they number each photo's instances from 1, and `classes[photo, number]`
    is an instance's class. Either way, an augmentation only moves them with the pixels.
    """

    images: Tensor
    labels: Tensor
    classes: Tensor | None = None
