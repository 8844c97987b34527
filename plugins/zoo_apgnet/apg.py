"""The Adaptive Prior-Guided module: equation 4 of the APGNet paper."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from zoo_apgnet.blocks import capped, conv_block, projection, resize_like
from zoo_apgnet.deformable import deform_conv3x3
from zoo_apgnet.priors import Priors


class CombinedAttention(nn.Module):
    """f(f', P) on deep levels: spatial attention from the position prior, then by channel."""

    def __init__(self, width: int, classes: int) -> None:
        super().__init__()
        hidden = max(width // 4, 4)
        self.spatial = nn.Conv2d(classes + 2, 1, 7, padding=3)
        self.channel = nn.Sequential(
            nn.Conv2d(width, hidden, 1), nn.ReLU(inplace=True), nn.Conv2d(hidden, width, 1)
        )

    def forward(self, feature: Tensor, prior: Tensor) -> Tensor:
        summary = [prior, feature.mean(1, keepdim=True), feature.amax(1, keepdim=True)]
        feature = feature * self.spatial(torch.cat(summary, dim=1)).sigmoid()
        return feature * self.channel(feature.mean((2, 3), keepdim=True)).sigmoid()


class BoundaryDeformation(nn.Module):
    """f(f', P) on shallow levels: a deformable convolution steered by the boundary prior."""

    def __init__(self, width: int, classes: int, reduction: int) -> None:
        super().__init__()
        sampled = max(width // reduction, 1)
        self.reduce = conv_block(width + classes, sampled, 1)
        self.offsets = nn.Conv2d(sampled + classes, 18, 3, padding=1)
        # Zero offsets make it start as a plain convolution.
        for parameter in self.offsets.parameters():
            nn.init.zeros_(parameter)
        self.weight = nn.Parameter(nn.init.kaiming_uniform_(torch.empty(width, sampled, 3, 3)))
        self.finish = nn.Sequential(nn.BatchNorm2d(width), nn.ReLU(inplace=True))

    def forward(self, feature: Tensor, prior: Tensor) -> Tensor:
        feature = self.reduce(torch.cat([feature, prior], dim=1))
        offsets = self.offsets(torch.cat([feature, prior], dim=1))
        deformed = deform_conv3x3(feature, offsets, self.weight)
        return self.finish(deformed.contiguous(memory_format=torch.channels_last))


class APG(nn.Module):
    """Refines any decoder's logits: guided = lambda * (f(f', P) + f'), fused from deep to shallow.

    The shallow half of the levels takes the boundary prior and the deep half the position prior.
    `reduction` narrows the features that the deformable convolution samples, which is its cost.
    """

    def __init__(
        self, channels: list[int], classes: int, max_width: int = 128, reduction: int = 1
    ) -> None:
        super().__init__()
        widths = capped(channels, max_width)
        self.shallow = len(widths) // 2
        self.priors = Priors(classes)
        self.project = nn.ModuleList(map(projection, channels, widths))
        self.guides = nn.ModuleList(
            [BoundaryDeformation(width, classes, reduction) for width in widths[: self.shallow]]
            + [CombinedAttention(width, classes) for width in widths[self.shallow :]]
        )
        self.fusion_weights = nn.Parameter(torch.ones(len(widths)))
        self.narrow = nn.ModuleList(projection(deeper, width) for width, deeper in pairwise(widths))
        self.merge = nn.ModuleList(conv_block(2 * width, width) for width in widths[:-1])
        self.classify = nn.Conv2d(widths[0], classes, 1)

    def forward(self, features: list[Tensor], logits: Tensor) -> Tensor:
        position, boundary = self.priors(resize_like(logits, features[0]))
        guided = []
        for level, feature in enumerate(features):
            feature = self.project[level](feature)
            prior = resize_like(boundary if level < self.shallow else position, feature)
            steered = self.guides[level](feature, prior.to(feature.dtype))
            guided.append(self.fusion_weights[level] * (steered + feature))
        fused = guided[-1]
        for level in reversed(range(len(self.merge))):
            deeper = resize_like(self.narrow[level](fused), guided[level])
            fused = self.merge[level](torch.cat([guided[level], deeper], dim=1))
        return self.classify(fused)
