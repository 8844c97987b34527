"""The U-Net decoder (Ronneberger et al., 2015), the usual baseline beside APGNet."""

import torch
from torch import Tensor, nn

from zoo_apgnet.blocks import conv_block, resize_like


class UNet(nn.Module):
    """From deep to shallow: enlarge, join the level's features, and convolve twice.

    The finest step is `width` wide, and each deeper one twice as wide as the last.
    """

    def __init__(self, channels: list[int], classes: int, width: int = 32) -> None:
        super().__init__()
        widths = [width * 2**level for level in range(len(channels) - 1)]
        self.steps = nn.ModuleList(
            nn.Sequential(conv_block(skip + deeper, outputs), conv_block(outputs, outputs))
            for skip, deeper, outputs in zip(
                channels, [*widths[1:], channels[-1]], widths, strict=False
            )
        )
        self.classify = nn.Conv2d([*widths, channels[-1]][0], classes, 1)

    def forward(self, features: list[Tensor]) -> Tensor:
        decoded = features[-1]
        for level in reversed(range(len(self.steps))):
            skip = features[level]
            decoded = self.steps[level](torch.cat([skip, resize_like(decoded, skip)], dim=1))
        return self.classify(decoded)
