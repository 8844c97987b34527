import torch
from torch import Tensor, nn
from torch.nn import functional as F

import zoo


class NewPart(nn.Module):
    """Feature maps and any decoder's logits -> refined logits."""

    def __init__(self, channels: list[int], classes: int, width: int = 32) -> None:
        super().__init__()
        self.correct = nn.Sequential(
            nn.Conv2d(channels[0] + classes, width, 3, padding=1),
            nn.ReLU(),
            nn.Conv2d(width, classes, 1),
        )

    def forward(self, features: list[Tensor], logits: Tensor) -> Tensor:
        logits = F.interpolate(logits, features[0].shape[-2:], mode="bilinear")
        prior = zoo.probabilities(logits)
        return logits + self.correct(torch.cat([features[0], prior], dim=1))
