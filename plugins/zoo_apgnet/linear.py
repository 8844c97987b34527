"""The plainest decoder, and the baseline (M1) of the paper's ablation."""

from torch import Tensor, nn

from zoo_apgnet.blocks import resize_like


class Linear(nn.Module):
    """A 1x1 classifier on each level, summed at the finest level's resolution."""

    def __init__(self, channels: list[int], classes: int) -> None:
        super().__init__()
        self.classify = nn.ModuleList(nn.Conv2d(count, classes, 1) for count in channels)

    def forward(self, features: list[Tensor]) -> Tensor:
        finest, *rest = (head(level) for head, level in zip(self.classify, features, strict=True))
        return sum((resize_like(logits, finest) for logits in rest), finest)
