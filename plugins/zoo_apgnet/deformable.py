"""Deformable convolution (Dai et al., 2017), built from `grid_sample`.

torchvision's operator gives the same numbers, but it refuses bfloat16 on the CPU and is several
times slower there.
"""

import torch
from torch import Tensor
from torch.nn import functional as F


def deform_conv3x3(feature: Tensor, offsets: Tensor, weight: Tensor) -> Tensor:
    """Convolve with each of the nine taps moved by its own (dy, dx) pixels at each position."""
    count, channels, height, width = feature.shape
    # Coordinates stay in float32: bfloat16 cannot tell neighbouring pixels apart on a large map.
    dy, dx = offsets.float().reshape(count, 9, 2, height, width).unbind(2)
    tap = torch.arange(9, device=feature.device).view(9, 1, 1)
    y = dy + (torch.arange(height, device=feature.device).view(-1, 1) + tap // 3 - 1)
    x = dx + (torch.arange(width, device=feature.device) + tap % 3 - 1)
    grid = torch.stack([(2 * x + 1) / width - 1, (2 * y + 1) / height - 1], dim=-1)
    taps = F.grid_sample(
        feature.float().contiguous(), grid.view(count, 9 * height, width, 2), align_corners=False
    )
    convolved = weight.flatten(1).expand(count, -1, -1) @ taps.view(count, channels * 9, -1)
    return convolved.view(count, -1, height, width)
