"""Turns a plain transformer's one resolution into a feature pyramid."""

from torch import Tensor, nn
from torch.nn import functional as F

STRIDES = [4, 8, 16, 32]
# The stride of the level that the last block gives, whatever the transformer's own patch size.
CELL = 16


def halving(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, stride=2, padding=1, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class Adapter(nn.Module):
    """Tokens know what is there, but not where its edge is, so a small stem reads the pixels.

    Strides 4 and 8 are the stem plus earlier blocks, 16 is the last block, and 32 is its average.
    """

    def __init__(self, embedding: int, width: int = 32) -> None:
        super().__init__()
        self.channels = [width, 2 * width, embedding, embedding]
        self.to_quarter = nn.Sequential(halving(3, width // 2), halving(width // 2, width))
        self.to_eighth = halving(width, 2 * width)
        self.early = nn.Conv2d(embedding, width, 1)
        self.middle = nn.Conv2d(embedding, 2 * width, 1)
        self.late = nn.Conv2d(embedding, 2 * width, 1)

    def forward(self, images: Tensor, tokens: list[Tensor]) -> list[Tensor]:
        early, middle, late, last = tokens
        quarter = self.to_quarter(images)
        eighth = self.to_eighth(quarter)
        cells = [-(-side // CELL) for side in images.shape[-2:]]
        if list(last.shape[-2:]) != cells:
            last = F.interpolate(last, cells, mode="bilinear")
        deeper = self.middle(middle) + self.late(late)
        return [
            quarter + F.interpolate(self.early(early), quarter.shape[-2:], mode="bilinear"),
            eighth + F.interpolate(deeper, eighth.shape[-2:], mode="bilinear"),
            last,
            F.avg_pool2d(last, 2, ceil_mode=True),
        ]
