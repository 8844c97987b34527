"""Cross-entropy over the labelled pixels alone, which suits labels as sparse as points."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

MAX_CLASSES = 256
# A handful of points must not outweigh all the others.
RAREST = 0.02


class CrossEntropy(nn.Module):
    """Pooled over the batch, summed over maps and averaged over views.

    A model that names each pixel's likeliest class finds too little of the rare ones. Against that,
    a class weighs its share of the labels so far, to the power of minus `balance`.
    """

    seen: Tensor

    def __init__(self, weight: float = 1.0, balance: float = 0.0) -> None:
        super().__init__()
        if not 0 <= balance <= 1:
            raise ValueError("balance must be between 0 and 1")
        self.weight, self.balance = weight, balance
        self.register_buffer("seen", torch.zeros(MAX_CLASSES, dtype=torch.float32))

    def forward(self, views: list[dict[str, Tensor]], targets: Tensor, labelled: Tensor) -> Tensor:
        truth = at_labelled(targets, labelled)
        if single := truth.shape[1] == 1:
            truth = torch.cat([1 - truth, truth], dim=1)
        seen = self.seen[: truth.shape[1]]
        seen += truth.sum(0)
        weights = (seen / seen.sum().clamp(min=1)).clamp(min=RAREST) ** -self.balance
        scores = (at_labelled(each, labelled).float() for maps in views for each in maps.values())
        total = sum(
            F.cross_entropy(F.pad(each, (int(single), 0)), truth, weights, reduction="sum")
            for each in scores
        )
        return self.weight * total / (len(views) * (truth @ weights).sum().clamp(min=1))


def at_labelled(maps: Tensor, labelled: Tensor) -> Tensor:
    """A row for each labelled pixel, and a column for each class."""
    return maps.permute(0, 2, 3, 1)[labelled[:, 0]]
