"""Any timm model as a feature pyramid."""

import inspect
from typing import Any

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional as F

import zoo

PYRAMID = [4, 8, 16, 32]


def create(name: str, pretrained: bool, drop_path: float) -> tuple[Any, bool]:
    """The feature extractor, and whether it takes only the input size that it was trained at."""
    options: dict[str, Any] = {"drop_path_rate": drop_path} if drop_path else {}
    fixed = getattr(timm.get_pretrained_cfg(name), "fixed_input_size", False)
    if fixed:
        with torch.device("meta"):
            accepted = inspect.signature(type(timm.create_model(name))).parameters
        for option, value in (("strict_img_size", False), ("dynamic_img_size", True)):
            if option in accepted:
                options[option], fixed = value, False
        if "dynamic_img_size" in accepted:
            options["out_indices"] = len(PYRAMID)
    return timm.create_model(name, pretrained=pretrained, features_only=True, **options), fixed


class TimmBackbone(nn.Module):
    """The four deepest stages of a timm model. A tag picks the weights: `resnet18.a1_in1k`.

    A plain transformer has one resolution, so its last blocks are resampled into a pyramid.
    """

    def __init__(self, name: str, pretrained: bool = False, drop_path: float = 0.0) -> None:
        super().__init__()
        try:
            self.body, fixed = create(name, pretrained, drop_path)
        except (OSError, RuntimeError) as error:
            if not pretrained or "features_only" in str(error):
                raise
            raise zoo.ZooError(
                f"The pretrained weights of {name} could not be fetched from the Hugging Face Hub "
                f"({type(error).__name__}). Check the connection, or start from random weights "
                "with pretrained=False (on the command line, --set pretrained=false)."
            ) from error
        self.mean: tuple[float, ...] = self.body.pretrained_cfg["mean"]
        self.std: tuple[float, ...] = self.body.pretrained_cfg["std"]
        self.channels: list[int] = self.body.feature_info.channels()[-len(PYRAMID) :]
        strides: list[int] = self.body.feature_info.reduction()[-len(PYRAMID) :]
        self.strides = strides if len(set(strides)) > 1 else PYRAMID[-len(strides) :]
        self.resampled = self.strides != strides
        self.multiple = strides[-1]
        self.only_shape = self.body.pretrained_cfg["input_size"][1:] if fixed else None
        self.channels_last = getattr(self.body, "output_fmt", "NCHW") == "NHWC"

    def forward(self, images: Tensor) -> list[Tensor]:
        shape = tuple(images.shape[-2:])
        # Patches and windows need whole multiples. Resizing, unlike padding, shifts nothing.
        fitting = self.only_shape or tuple(
            -(-side // self.multiple) * self.multiple for side in shape
        )
        if fitting != shape:
            images = F.interpolate(images, fitting, mode="bilinear")
        features = self.body(images)[-len(PYRAMID) :]
        if self.channels_last:
            features = [feature.permute(0, 3, 1, 2) for feature in features]
        if self.resampled or fitting != shape:
            features = [
                F.interpolate(feature, [-(-side // stride) for side in shape], mode="bilinear")
                for feature, stride in zip(features, self.strides, strict=True)
            ]
        return list(features)
