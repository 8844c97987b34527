"""The segmentation and alignment losses: equation 5 of the APGNet paper."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

import zoo

PIXELS = (2, 3)


def box_mean(maps: Tensor, window: int) -> Tensor:
    """The mean over a zero-padded square window, at a cost that does not depend on its size."""
    half = window // 2
    sums = F.pad(maps, (half + 1, half, half + 1, half)).cumsum(-1)
    sums = (sums[..., window:] - sums[..., :-window]).cumsum(-2)
    return (sums[..., window:, :] - sums[..., :-window, :]) / window**2


class Structure(nn.Module):
    """Weighted cross-entropy plus weighted IoU, summed over every map and averaged over views.

    Pixels near an edge weigh up to `1 + edge_weight` times more (F3Net, Wei et al., 2020).
    `smoothing` pixels are added to both sides of the IoU. With more, marks on empty water count.
    """

    def __init__(
        self,
        weight: float = 1.0,
        edge_weight: float = 5.0,
        window: int = 31,
        smoothing: float = 1.0,
    ) -> None:
        super().__init__()
        if window % 2 == 0 or smoothing <= 0:
            raise ValueError("window must be odd, and smoothing positive")
        self.weight, self.edge_weight, self.window = weight, edge_weight, window
        self.smoothing = smoothing

    def forward(self, views: list[dict[str, Tensor]], targets: Tensor, labelled: Tensor) -> Tensor:
        near_edge = (box_mean(targets, self.window) - targets).abs().amax(1, keepdim=True)
        weights = (1 + self.edge_weight * near_edge) * labelled
        terms = [
            self.score(logits.float(), targets, weights)
            for maps in views
            for logits in maps.values()
        ]
        return self.weight * torch.stack(terms).sum() / len(views)

    def score(self, logits: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
        if logits.shape[1] == 1:
            entropy = F.binary_cross_entropy_with_logits(logits, targets, reduction="none")
        else:
            entropy = F.cross_entropy(logits, targets, reduction="none")[:, None]
        entropy = (entropy * weights).sum(PIXELS) / weights.sum(PIXELS).clamp(min=1)
        predicted = zoo.probabilities(logits) * weights
        overlap = (predicted * targets).sum(PIXELS)
        union = predicted.sum(PIXELS) + (targets * weights).sum(PIXELS) - overlap
        return entropy.mean() + (1 - (overlap + self.smoothing) / (union + self.smoothing)).mean()


class Alignment(nn.Module):
    """The mean squared error between the two views' probabilities, summed over maps.

    It needs no labels, so it covers unlabelled pixels too. With one view it is zero.
    """

    def __init__(self, weight: float = 1.0) -> None:
        super().__init__()
        self.weight = weight

    def forward(self, views: list[dict[str, Tensor]], targets: Tensor, labelled: Tensor) -> Tensor:
        first, *others = views
        errors = (
            F.mse_loss(zoo.probabilities(logits.float()), zoo.probabilities(first[name].float()))
            for maps in others
            for name, logits in maps.items()
        )
        return self.weight * sum(errors, targets.new_zeros(()))
