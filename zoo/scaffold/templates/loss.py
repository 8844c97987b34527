import torch
from torch import Tensor, nn

import zoo


class NewPart(nn.Module):
    """Each view's maps, one-hot targets and the labelled pixels -> a scalar. This one is Dice."""

    def __init__(self, weight: float = 1.0) -> None:
        super().__init__()
        self.weight = weight

    def forward(self, views: list[dict[str, Tensor]], targets: Tensor, labelled: Tensor) -> Tensor:
        terms = []
        for maps in views:
            for logits in maps.values():
                predicted = zoo.probabilities(logits.float())
                overlap = (predicted * targets * labelled).sum((2, 3))
                total = ((predicted + targets) * labelled).sum((2, 3))
                terms.append(1 - (2 * overlap + 1) / (total + 1))
        return self.weight * torch.stack(terms).mean()
