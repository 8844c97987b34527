"""Builds Ultralytics' network, from the configs that it packages and from no others."""

from typing import Any

import torch
import yaml
from torch import Tensor, nn
from torch.nn import functional as F

from zoo_yolo.architectures import Architecture
from zoo_yolo.library import CONFIGS, Conv, SegmentationModel

STRIDES = (8, 16, 32)


def layout_of(architecture: Architecture) -> dict[str, Any]:
    layout = yaml.safe_load((CONFIGS / architecture.config).read_bytes())
    if architecture.boxes_only:
        layout["head"][-1][2:] = ["Segment", ["nc", 32, 256]]
    return {**layout, "scale": architecture.size if "scales" in layout else ""}


def build_network(architecture: Architecture, classes: int) -> Any:
    return SegmentationModel({**layout_of(architecture), "nc": classes}, verbose=False)


def run_layers(layers: list[Any], outputs: dict[int, Tensor], last: Any) -> Any:
    """Each layer names its inputs in `f`, where -1 is the layer before. `outputs` gains theirs."""
    for layer in layers:
        outputs[-1] = last
        inputs = outputs[layer.f] if isinstance(layer.f, int) else [outputs[i] for i in layer.f]
        last = outputs[layer.i] = layer(inputs)
    return last


class Graft(nn.Module):
    """Takes the place of a network's own backbone.

    Each level is projected to the width that the neck expects, so the neck and head keep their
    shapes, and their COCO weights still fit.
    """

    def __init__(self, network: Any, backbone: Any) -> None:
        super().__init__()
        if len(backbone.channels) < len(STRIDES):
            raise ValueError(f"it needs a backbone with at least {len(STRIDES)} levels")
        self.depth = len(network.yaml["backbone"])
        own, neck = list(network.model)[: self.depth], list(network.model)[self.depth :]
        joined = {i for layer in neck if isinstance(layer.f, list) for i in layer.f}
        self.taps = sorted({i for i in joined if 0 <= i < self.depth} | {self.depth - 1})
        outputs: dict[int, Tensor] = {}
        with torch.no_grad():
            run_layers([layer.eval() for layer in own], outputs, torch.zeros(1, 3, 64, 64))
        self.backbone = backbone
        self.project = nn.ModuleList(
            Conv(width, outputs[tap].shape[1])
            for width, tap in zip(backbone.channels[-len(STRIDES) :], self.taps, strict=True)
        )
        for index in range(self.depth):
            network.model[index] = nn.Identity()

    def forward(self, images: Tensor, network: Any) -> Any:
        outputs, features = {}, self.backbone(images)[-len(STRIDES) :]
        for tap, stride, project, feature in zip(
            self.taps, STRIDES, self.project, features, strict=True
        ):
            shape = tuple(side // stride for side in images.shape[-2:])
            if feature.shape[-2:] != shape:
                feature = F.interpolate(feature, shape, mode="bilinear")
            outputs[tap] = project(feature)
        return run_layers(list(network.model)[self.depth :], outputs, outputs[self.depth - 1])
