"""The Multi-Scale Progressive Decoder: equation 3 of the APGNet paper."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from zoo_apgnet.blocks import capped, conv_block, projection, resize_like


class FilterStep(nn.Module):
    """f^_i = Conv(Concat(f^_{i+1}, f_i * f_{i+1} + f_i))."""

    def __init__(self, width: int, deeper_width: int) -> None:
        super().__init__()
        self.narrow_deeper = projection(deeper_width, width)
        self.narrow_refined = projection(deeper_width, width)
        self.merge = conv_block(2 * width, width)

    def forward(self, feature: Tensor, deeper: Tensor, refined: Tensor) -> Tensor:
        deeper = resize_like(self.narrow_deeper(deeper), feature)
        refined = resize_like(self.narrow_refined(refined), feature)
        return self.merge(torch.cat([refined, feature * deeper + feature], dim=1))


class MPD(nn.Module):
    """Decodes from deep to shallow, filtering each level by the one below it."""

    def __init__(self, channels: list[int], classes: int, max_width: int = 128) -> None:
        super().__init__()
        widths = capped(channels, max_width)
        self.project = nn.ModuleList(map(projection, channels, widths))
        self.deepest = conv_block(widths[-1], widths[-1])
        self.steps = nn.ModuleList(FilterStep(*pair) for pair in pairwise(widths))
        self.classify = nn.Conv2d(widths[0], classes, 1)

    def forward(self, features: list[Tensor]) -> Tensor:
        features = [project(level) for project, level in zip(self.project, features, strict=True)]
        refined = self.deepest(features[-1])
        for level in reversed(range(len(self.steps))):
            refined = self.steps[level](features[level], features[level + 1], refined)
        return self.classify(refined)
