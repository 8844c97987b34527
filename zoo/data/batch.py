"""What augmentations take and give."""

from dataclasses import dataclass

from torch import Tensor


@dataclass(frozen=True)
class Batch:
    """Photos and their labels, on the training device.

    `images` is N x 3 x H x W, RGB from 0 to 1. `labels` is N x H x W integers: 0 and 1 for one
    class, else class indices, and `zoo.UNLABELLED` where the truth is not known.
    """

    images: Tensor
    labels: Tensor
