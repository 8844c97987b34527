"""Multi-Scale Retinex with Colour Restoration: equation 1 of the APGNet paper."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

from zoo_augment.base import Recolouring

# A Gaussian this many pixels wide is sampled finely enough; wider ones run on a reduced copy.
REDUCED_SIGMA = 3
# Jobson, Rahman and Woodell (1997). Their gain and offset cancel in the final stretch.
RESTORATION_STRENGTH = 125


def gaussian_matrix(length: int, sigma: float, like: Tensor) -> Tensor:
    """Blurs along one axis. Rows sum to one, so the frame's edge is not darkened."""
    position = torch.arange(length, device=like.device, dtype=like.dtype)
    return (-0.5 * ((position[:, None] - position) / sigma) ** 2).softmax(dim=1)


def surround(images: Tensor, sigma: float) -> Tensor:
    """I * G: the illumination around each pixel."""
    height, width = images.shape[-2:]
    factor = max(sigma / REDUCED_SIGMA, 1)
    rows, columns = max(round(height / factor), 1), max(round(width / factor), 1)
    small = F.interpolate(images, (rows, columns), mode="bilinear", antialias=True)
    small = gaussian_matrix(rows, sigma * rows / height, small) @ small
    small = small @ gaussian_matrix(columns, sigma * columns / width, small).T
    return F.interpolate(small, (height, width), mode="bilinear")


class MSRCR(Recolouring):
    """Evens out the light and restores colour. It has no randomness but `p`.

    `sigmas` are in pixels of a photo whose mean side is `reference` and scale with the photo, so a
    photo and its reduced copy come out alike. Each channel is then stretched to `spread` standard
    deviations either side of its mean.
    """

    def __init__(
        self,
        sigmas: Sequence[float] = (15, 80, 250),
        reference: int = 352,
        spread: float = 2.5,
        p: float = 1.0,
    ) -> None:
        super().__init__(p)
        if not sigmas or min(*sigmas, reference, spread) <= 0:
            raise ValueError("sigmas, reference and spread must be positive")
        self.sigmas, self.reference, self.spread = sigmas, reference, spread

    def recolour(self, images: Tensor) -> Tensor:
        scale = (images.shape[-2] * images.shape[-1]) ** 0.5 / self.reference
        light = (images * 255).add_(1)
        retinex = light.log()
        for sigma in self.sigmas:
            retinex.sub_(surround(light, sigma * scale).log_(), alpha=1 / len(self.sigmas))
        retinex *= light.mul_(RESTORATION_STRENGTH / light.sum(1, keepdim=True)).log_()
        retinex -= retinex.mean((2, 3), keepdim=True)
        deviation = retinex.square().mean((2, 3), keepdim=True).sqrt()
        # The floor keeps a flat channel flat instead of stretching rounding error.
        retinex /= 2 * self.spread * deviation.clamp(min=0.01)
        return retinex.add_(0.5).clamp_(0, 1)
