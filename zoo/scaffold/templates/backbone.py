from torch import Tensor, nn

import zoo


def halving(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, stride=2, padding=1, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(),
    )


class NewPart(nn.Module):
    """Photos -> feature maps, from shallow to deep."""

    def __init__(self, pretrained: bool = False, width: int = 16) -> None:
        super().__init__()
        if pretrained:  # load your published weights here
            raise zoo.ZooError(
                "new_part has no pretrained weights. Start from random ones with "
                "pretrained=False (on the command line, --set pretrained=false)."
            )
        # The next part is sized from these two.
        self.channels = [width, 2 * width, 4 * width, 8 * width]
        self.strides = [4, 8, 16, 32]
        self.stem = halving(3, width)
        self.stages = nn.ModuleList(map(halving, [width, *self.channels], self.channels))

    def forward(self, images: Tensor) -> list[Tensor]:
        features = [self.stem(images)]
        for stage in self.stages:
            features.append(stage(features[-1]))
        return features[1:]
