from torch import Tensor, nn


class NewPart(nn.Module):
    """Feature maps -> feature maps, from shallow to deep."""

    def __init__(self, channels: list[int], width: int = 32) -> None:
        super().__init__()
        self.channels = [width] * len(channels)  # the next part is sized from this
        self.levels = nn.ModuleList(nn.Conv2d(count, width, 3, padding=1) for count in channels)

    def forward(self, features: list[Tensor]) -> list[Tensor]:
        return [layer(level).relu() for layer, level in zip(self.levels, features, strict=True)]
