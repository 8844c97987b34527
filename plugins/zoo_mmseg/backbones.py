"""MMSegmentation's MiT and MSCAN as backbones."""

import io
from contextlib import redirect_stdout
from typing import Any

from torch import Tensor, nn

from zoo_mmseg.architectures import MITS, MSCANS, Architecture
from zoo_mmseg.decoders import Dropout
from zoo_mmseg.layers import BATCH_NORM
from zoo_mmseg.library import backbones
from zoo_mmseg.pretrained import start_from_imagenet


class Backbone(nn.Module):
    def __init__(self, body: Any, architecture: Architecture, pretrained: bool) -> None:
        super().__init__()
        self.body, self.channels, self.strides = body, list(architecture.widths), [4, 8, 16, 32]
        if pretrained:
            start_from_imagenet(body, architecture.checkpoint)
        else:
            with redirect_stdout(io.StringIO()):  # MSCAN prints its config
                body.init_weights()

    def forward(self, images: Tensor) -> list[Tensor]:
        return list(self.body(images))


class MiT(Backbone):
    """`MixVisionTransformer`, the encoder of SegFormer (Xie et al., 2021)."""

    def __init__(self, name: str, pretrained: bool = False, drop_path: Dropout = 0.1) -> None:
        architecture = MITS[name]
        body = backbones.MixVisionTransformer(
            embed_dims=architecture.widths[0],
            num_layers=architecture.depths,
            num_heads=(1, 2, 5, 8),
            drop_path_rate=drop_path,
        )
        super().__init__(body, architecture, pretrained)


class MSCAN(Backbone):
    """`MSCAN`, the convolutional-attention encoder of SegNeXt (Guo et al., 2022)."""

    def __init__(self, name: str, pretrained: bool = False, drop_path: Dropout = 0.1) -> None:
        architecture = MSCANS[name]
        body = backbones.MSCAN(
            embed_dims=architecture.widths,
            depths=architecture.depths,
            mlp_ratios=(8, 8, 4, 4),
            drop_path_rate=drop_path,
            norm_cfg=BATCH_NORM,
        )
        super().__init__(body, architecture, pretrained)
