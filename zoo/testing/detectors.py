"""The contracts of detectors."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_leaves

from zoo.data.batch import Batch
from zoo.data.detections import Detections, Limits
from zoo.testing.contract import (
    CHANNELS,
    EVEN,
    ODD,
    STRIDES,
    Contract,
    Shape,
    Subject,
    all_finite,
    one_object,
    require,
)
from zoo.testing.networks import evaluated, inputs, network_contracts

MOST = 5


class StandInBackbone(nn.Module):
    channels, strides, called = list(CHANNELS), list(STRIDES), False

    def forward(self, images: Tensor) -> list[Tensor]:
        self.called = True
        return [
            images[:, :1, ::stride, ::stride].repeat(1, width, 1, 1)
            for width, stride in zip(CHANNELS, STRIDES, strict=True)
        ]


def check_detections(found: Any) -> None:
    counts = {len(found.boxes), len(found.scores), len(found.labels), len(found.logits)}
    require(
        len(counts) == 1 and found.boxes.shape[1:] == (4,) and found.logits.ndim == 3,
        "The boxes, scores, labels and masks do not match.",
        "For N detections give N x 4 boxes, N scores, N labels and N x height x width logits.",
    )
    require(max(counts) <= MOST, "It exceeds the limit.", "Keep at most limits.detections.")
    in_order = list(found.scores) == sorted(found.scores, reverse=True)
    require(in_order, "The scores are not in order.", "Give the best detection first.")


def decodes(subject: Subject, shape: Shape) -> None:
    tensors = evaluated(subject.built, inputs(subject, 2, shape))
    for confidence in (0, 1):
        found = subject.built.decode(tensors, Limits(confidence, detections=MOST))
        require(
            len(found) == 2 and all(isinstance(each, Detections) for each in found),
            "decode does not give one zoo.Detections for each photo.",
            "Return a list of them, with empty arrays for a photo where nothing is found.",
        )
        for each in found:
            check_detections(each)
    require(
        not any(len(each.scores) for each in found),
        "decode keeps detections at a confidence of 1.",
        "Keep only scores above limits.confidence.",
    )


def has_loss(subject: Subject) -> None:
    module, labels = subject.built.train(), one_object(1, ODD)
    for marked in (labels, labels * 0):
        batch = Batch(torch.rand(1, 3, *ODD), marked, torch.tensor([[0, 2]]))
        terms = tree_leaves(module.loss(module(batch.images), batch))
        finite = all(each.ndim == 0 for each in terms) and all_finite(terms)
        require(finite, f"With {int(marked.max())} objects the loss is not finite scalars.")
        require(any(each.requires_grad for each in terms), "The loss has no gradient.")


def takes_a_backbone(subject: Subject) -> None:
    if "backbone" in subject.part.parameters():
        backbone = StandInBackbone()
        evaluated(subject.build(backbone=backbone), inputs(subject, 1, EVEN))
        require(backbone.called, "It ignores the backbone that it is given.")


DETECTORS = [
    *network_contracts(decodes),
    Contract(
        "loss",
        has_loss,
        "loss(tensors, batch) returns a scalar or a dict of them, computed from the tensors. "
        "A photo may hold no object, so take no mean over objects.",
    ),
    Contract(
        "any backbone",
        takes_a_backbone,
        "Call it on the images, and size the next layers from its channels and strides.",
    ),
]
