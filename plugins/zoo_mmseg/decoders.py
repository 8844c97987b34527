"""MMSegmentation's heads as decoders.

Options are bounded numbers. None is a config, so a model folder can name no class, file or address.
"""

from typing import Annotated, Any

from pydantic import Field
from torch import Tensor, nn

from zoo_mmseg.layers import BATCH_NORM, GROUP_NORM, GROUPS, RepeatableNMF
from zoo_mmseg.library import decode_heads, necks

Width = Annotated[int, Field(ge=1, le=2048)]
Dropout = Annotated[float, Field(ge=0, lt=1)]
Scales = Annotated[
    tuple[Annotated[int, Field(ge=1, le=64)], ...], Field(min_length=1, max_length=8)
]


class Head(nn.Module):
    def __init__(self, head: Any, classes: int, width: int, dropout: float, **config: Any) -> None:
        super().__init__()
        # The last three turn off its own loss, and its advice on post-processing.
        self.head = head(
            **{"norm_cfg": BATCH_NORM, **config},
            channels=width,
            num_classes=classes,
            dropout_ratio=dropout,
            loss_decode=[],
            out_channels=classes,
            threshold=0.5,
        )
        # What its init_weights does, less the global logger that it sets up.
        nn.init.normal_(self.head.conv_seg.weight, std=0.01)
        nn.init.zeros_(self.head.conv_seg.bias)

    def forward(self, features: list[Tensor]) -> Tensor:
        return self.head(features)


def levels(channels: list[int], first: int = 0) -> dict[str, list[int]]:
    return {"in_channels": list(channels[first:]), "in_index": list(range(first, len(channels)))}


class UPerNet(Head):
    """`UPerHead` (Xiao et al., 2018): pyramid pooling on the deepest level, then top-down."""

    def __init__(
        self,
        channels: list[int],
        classes: int,
        width: Width = 256,
        pool_scales: Scales = (1, 2, 3, 6),
        dropout: Dropout = 0.1,
    ) -> None:
        config = {**levels(channels), "pool_scales": pool_scales}
        super().__init__(decode_heads.UPerHead, classes, width, dropout, **config)


class SegFormer(Head):
    """`SegformerHead` (Xie et al., 2021): each level projected, enlarged and fused by 1x1s."""

    def __init__(
        self, channels: list[int], classes: int, width: Width = 256, dropout: Dropout = 0.1
    ) -> None:
        super().__init__(decode_heads.SegformerHead, classes, width, dropout, **levels(channels))


class SemanticFPN(Head):
    """The `FPN` neck, at `pyramid_width`, and then `FPNHead` (Kirillov et al., 2019)."""

    def __init__(
        self,
        channels: list[int],
        strides: list[int],
        classes: int,
        width: Width = 128,
        pyramid_width: Width = 256,
        dropout: Dropout = 0.1,
    ) -> None:
        config = {**levels([pyramid_width] * len(channels)), "feature_strides": strides}
        super().__init__(decode_heads.FPNHead, classes, width, dropout, **config)
        self.pyramid = necks.FPN(list(channels), pyramid_width, num_outs=len(channels))
        for layer in (*self.pyramid.lateral_convs, *self.pyramid.fpn_convs):
            nn.init.xavier_uniform_(layer.conv.weight)

    def forward(self, features: list[Tensor]) -> Tensor:
        return self.head(self.pyramid(features))


class LightHam(Head):
    """`LightHamHead` (Guo et al., 2022): the three deepest levels, factorised at `rank`."""

    def __init__(
        self,
        channels: list[int],
        classes: int,
        width: Annotated[Width, Field(multiple_of=GROUPS)] = 256,
        rank: Width = 16,
        dropout: Dropout = 0.1,
    ) -> None:
        config = {
            **levels(channels, max(len(channels) - 3, 0)),
            "ham_channels": width,
            "norm_cfg": GROUP_NORM,
        }
        super().__init__(decode_heads.LightHamHead, classes, width, dropout, **config)
        self.head.hamburger.ham = RepeatableNMF(width, rank)


class ASPP(Head):
    """`ASPPHead` (Chen et al., 2017): dilated convolutions on the deepest level alone."""

    def __init__(
        self,
        channels: list[int],
        classes: int,
        width: Width = 256,
        dilations: Scales = (1, 6, 12, 18),
        dropout: Dropout = 0.1,
    ) -> None:
        config = {"in_channels": channels[-1], "in_index": -1, "dilations": dilations}
        super().__init__(decode_heads.ASPPHead, classes, width, dropout, **config)
