from torch import Tensor, nn
from torch.nn import functional as F


class NewPart(nn.Module):
    """Feature maps, from shallow to deep -> logits at any resolution."""

    def __init__(self, channels: list[int], classes: int, width: int = 32) -> None:
        super().__init__()
        self.project = nn.ModuleList(nn.Conv2d(count, width, 1) for count in channels)
        self.classify = nn.Sequential(
            nn.Conv2d(width, width, 3, padding=1, bias=False),
            nn.BatchNorm2d(width),
            nn.ReLU(),
            nn.Conv2d(width, classes, 1),
        )

    def forward(self, features: list[Tensor]) -> Tensor:
        fused, *deeper = (layer(level) for layer, level in zip(self.project, features, strict=True))
        for level in deeper:
            fused = fused + F.interpolate(level, fused.shape[-2:], mode="bilinear")
        return self.classify(fused)
