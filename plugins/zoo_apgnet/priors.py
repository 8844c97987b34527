"""The position and boundary priors: section 3.4.2 of the APGNet paper."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

import zoo


class Priors(nn.Module):
    """Logits -> where each class is, and where its edge is. Nothing here is learned."""

    laplacian: Tensor

    def __init__(self, classes: int) -> None:
        super().__init__()
        kernel = -torch.ones(classes, 1, 3, 3)
        kernel[..., 1, 1] = 8
        self.register_buffer("laplacian", kernel, persistent=False)

    def forward(self, logits: Tensor) -> tuple[Tensor, Tensor]:
        position = zoo.probabilities(logits)
        # Zero padding would draw a false edge along the frame.
        padded = F.pad(position, (1, 1, 1, 1), mode="replicate")
        edges = F.conv2d(padded, self.laplacian, groups=self.laplacian.shape[0])
        return position, edges.abs().tanh()
