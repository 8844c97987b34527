"""The Extended Receptive Field neck: equation 2 of the APGNet paper."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from zoo_apgnet.blocks import conv_block


class ExtendedField(nn.Module):
    """f' = Conv(Concat(C_dil(f), C_asy(f))) on one level."""

    def __init__(self, inputs: int, width: int, dilations: Sequence[int], kernel: int) -> None:
        super().__init__()
        branch = max(width // 2, 1)
        self.reduce = conv_block(inputs, width, 1)
        self.dilated = nn.ModuleList(conv_block(width, branch, 3, rate) for rate in dilations)
        self.asymmetric = nn.Sequential(
            conv_block(width, branch, (1, kernel)), conv_block(branch, branch, (kernel, 1))
        )
        self.merge = conv_block(branch * (len(dilations) + 1), width, 1)

    def forward(self, feature: Tensor) -> Tensor:
        feature = self.reduce(feature)
        branches = [branch(feature) for branch in (*self.dilated, self.asymmetric)]
        return self.merge(torch.cat(branches, dim=1))


class ERF(nn.Module):
    """Widens what each level sees, with dilated and asymmetric convolutions.

    `width` is one number for every level, or one per level from shallow to deep.
    """

    def __init__(
        self,
        channels: list[int],
        width: int | Sequence[int] = 64,
        dilations: Sequence[int] = (1, 3, 5),
        kernel: int = 7,
    ) -> None:
        super().__init__()
        self.channels = [width] * len(channels) if isinstance(width, int) else list(width)
        if len(self.channels) != len(channels):
            raise ValueError(f"width needs one number, or one for each of {len(channels)} levels")
        if kernel % 2 == 0:
            raise ValueError("kernel must be odd")
        self.levels = nn.ModuleList(
            ExtendedField(inputs, outputs, dilations, kernel)
            for inputs, outputs in zip(channels, self.channels, strict=True)
        )

    def forward(self, features: list[Tensor]) -> list[Tensor]:
        return [level(feature) for level, feature in zip(self.levels, features, strict=True)]
