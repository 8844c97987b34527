"""Small layers that ERF, MPD and APG share."""

from torch import Tensor, nn
from torch.nn import functional as F


def conv_block(
    inputs: int, outputs: int, kernel: int | tuple[int, int] = 3, dilation: int = 1
) -> nn.Sequential:
    """Convolution, batch norm and ReLU, keeping the resolution."""
    rows, columns = (kernel, kernel) if isinstance(kernel, int) else kernel
    padding = (dilation * (rows // 2), dilation * (columns // 2))
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, padding=padding, dilation=dilation, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def projection(inputs: int, outputs: int) -> nn.Module:
    return nn.Identity() if inputs == outputs else conv_block(inputs, outputs, 1)


def resize_like(source: Tensor, target: Tensor) -> Tensor:
    return F.interpolate(source, target.shape[-2:], mode="bilinear", align_corners=False)


def capped(channels: list[int], max_width: int) -> list[int]:
    """Working widths. The cap only bites on a raw backbone, whose deep levels are very wide."""
    return [min(count, max_width) for count in channels]
