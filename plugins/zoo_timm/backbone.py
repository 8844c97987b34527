"""Any timm model as a feature pyramid."""

import inspect
from typing import Any

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional as F

import zoo

PYRAMID = [4, 8, 16, 32]


def create(name: str, pretrained: bool, drop_path: float) -> Any:
    options: dict[str, Any] = {"drop_path_rate": drop_path} if drop_path else {}
    with torch.device("meta"):
        whole: Any = timm.create_model(name)
    accepted = inspect.signature(type(whole)).parameters
    # Transformers are built for one input size unless they are told otherwise.
    if "dynamic_img_size" in accepted:
        options["dynamic_img_size"] = True
    elif hasattr(getattr(whole, "patch_embed", None), "strict_img_size"):
        options["strict_img_size"] = False
    stages = len(getattr(whole, "feature_info", PYRAMID))
    levels = range(-min(stages, len(PYRAMID)), 0)
    return timm.create_model(
        name, pretrained=pretrained, features_only=True, out_indices=tuple(levels), **options
    )


class TimmBackbone(nn.Module):
    """The four deepest stages of a timm model. A tag picks the weights: `resnet18.a1_in1k`.

    A plain transformer has one resolution, so its last blocks are resampled into a pyramid.
    """

    def __init__(self, name: str, pretrained: bool = False, drop_path: float = 0.0) -> None:
        super().__init__()
        try:
            self.body = create(name, pretrained, drop_path)
        except (OSError, RuntimeError) as error:
            if not pretrained:
                raise
            raise zoo.ZooError(
                f"The pretrained weights of {name} could not be fetched from the Hugging Face Hub "
                f"({type(error).__name__}). Check the connection, or start from random weights "
                "with pretrained=False (on the command line, --set pretrained=false)."
            ) from error
        self.mean: tuple[float, ...] = self.body.pretrained_cfg["mean"]
        self.std: tuple[float, ...] = self.body.pretrained_cfg["std"]
        self.channels: list[int] = self.body.feature_info.channels()
        strides: list[int] = self.body.feature_info.reduction()
        self.patch = strides[0] if len(set(strides)) == 1 else 0
        self.strides = PYRAMID[-len(strides) :] if self.patch else strides
        self.channels_last = getattr(self.body, "output_fmt", "NCHW") == "NHWC"

    def forward(self, images: Tensor) -> list[Tensor]:
        height, width = images.shape[-2:]
        if self.patch:
            whole = [max(round(side / self.patch), 1) * self.patch for side in (height, width)]
            images = F.interpolate(images, whole, mode="bilinear")
        features = self.body(images)
        if self.channels_last:
            features = [feature.permute(0, 3, 1, 2) for feature in features]
        if self.patch:
            features = [
                F.interpolate(feature, (-(-height // stride), -(-width // stride)), mode="bilinear")
                for feature, stride in zip(features, self.strides, strict=True)
            ]
        return list(features)
