"""A decoder with few weights, for labels as sparse as points."""

from torch import Tensor, nn
from torch.nn import functional as F

from zoo_apgnet.blocks import resize_like


class Context(nn.Module):
    """Projects each level to `width`, sums them, and classifies each cell by its neighbourhood.

    A cell is two thirds the mean of `window` x `window` cells of the second level. That evens out
    the noise in single features, which a few thousand points are too few to learn to ignore.
    """

    def __init__(
        self,
        channels: list[int],
        classes: int,
        width: int = 64,
        window: int = 5,
        dropout: float = 0.2,
    ) -> None:
        super().__init__()
        if window % 2 == 0:
            raise ValueError("window must be odd")
        self.project = nn.ModuleList(nn.Conv2d(count, width, 1, bias=False) for count in channels)
        self.drop = nn.Dropout2d(dropout)
        self.around = nn.AvgPool2d(window, 1, window // 2, count_include_pad=False)
        self.classify = nn.Sequential(
            nn.BatchNorm2d(width), nn.ReLU(inplace=True), nn.Conv2d(width, classes, 1)
        )

    def forward(self, features: list[Tensor]) -> Tensor:
        finest, *rest = (
            project(self.drop(level)) for project, level in zip(self.project, features, strict=True)
        )
        if rest:
            halved = F.interpolate(finest, rest[0].shape[-2:], mode="bilinear")
            finest = sum((resize_like(level, halved) for level in rest), halved)
        return self.classify((finest + 2 * self.around(finest)) / 3)
