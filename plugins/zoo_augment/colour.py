"""Changes of light, water and lens."""

import math

import torch
from torch import Tensor
from torchvision.transforms.v2 import functional as TF

from zoo_augment.base import Recolouring, uniform


class ColorJitter(Recolouring):
    """Scales brightness, contrast, saturation and each channel (`cast`) by up to these shares."""

    def __init__(
        self,
        brightness: float = 0.3,
        contrast: float = 0.3,
        saturation: float = 0.4,
        cast: float = 0.15,
        p: float = 0.8,
    ) -> None:
        super().__init__(p)
        self.brightness, self.contrast = brightness, contrast
        self.saturation, self.cast = saturation, cast

    def recolour(self, images: Tensor) -> Tensor:
        def factor(share: float, channels: int = 1) -> Tensor:
            return uniform(images, 1 - share, 1 + share, channels, 1, 1)

        images = torch.lerp(TF.rgb_to_grayscale(images), images, factor(self.saturation))
        # Lowering contrast towards the photo's own mean colour is what turbid water does.
        images = torch.lerp(images.mean((2, 3), keepdim=True), images, factor(self.contrast))
        return (images * (factor(self.brightness) * factor(self.cast, 3))).clamp_(0, 1)


class Hue(Recolouring):
    """Turns every colour about the grey axis by up to `degrees`."""

    def __init__(self, degrees: float = 20, p: float = 0.5) -> None:
        super().__init__(p)
        self.radians = math.radians(degrees)

    def recolour(self, images: Tensor) -> Tensor:
        angle = uniform(images, -self.radians, self.radians, 1, 1, 1)
        across = (images.roll(1, dims=1) - images.roll(-1, dims=1)) / math.sqrt(3)
        turned = torch.lerp(images.mean(1, keepdim=True), images, angle.cos())
        return turned.addcmul_(across, angle.sin()).clamp_(0, 1)


class Blur(Recolouring):
    """Blends in a Gaussian blur of `sigma` pixels. With `sharpen`, it subtracts one as often."""

    def __init__(self, sigma: float = 1.5, sharpen: bool = False, p: float = 0.2) -> None:
        super().__init__(p)
        self.sigma, self.sharpen = sigma, sharpen

    def recolour(self, images: Tensor) -> Tensor:
        kernel = 2 * math.ceil(2 * self.sigma) + 1
        blurred = TF.gaussian_blur(images, [kernel] * 2, [self.sigma] * 2)
        amount = uniform(images, -1 if self.sharpen else 0, 1, 1, 1, 1)
        return torch.lerp(images, blurred, amount).clamp_(0, 1)


class Murk(Recolouring):
    """Adds `metres` of water: I = J t + B (1 - t), with t = exp(-c d) in each channel."""

    # The share of red, green and blue that a metre absorbs or scatters, and the veil's colours.
    ATTENUATION = (0.45, 0.2, 0.25)
    BLUE, GREEN = (0.05, 0.3, 0.5), (0.15, 0.45, 0.3)

    def __init__(self, metres: tuple[float, float] = (2, 5), p: float = 1.0) -> None:
        super().__init__(p)
        self.nearest, self.furthest = sorted(metres)

    def recolour(self, images: Tensor) -> Tensor:
        attenuation, blue, green = images.new_tensor(
            [self.ATTENUATION, self.BLUE, self.GREEN]
        ).view(3, 3, 1, 1)
        passed = (-attenuation * uniform(images, self.nearest, self.furthest, 1, 1, 1)).exp()
        return torch.lerp(torch.lerp(blue, green, uniform(images, 0, 1, 1, 1, 1)), images, passed)
