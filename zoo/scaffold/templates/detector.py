from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torchvision.ops import batched_nms, generalized_box_iou_loss, masks_to_boxes

import zoo

STRIDE = 8


def block(inputs: int, outputs: int, stride: int = 1, dilation: int = 1) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, stride, dilation, dilation, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(),
    )


class NewPart(nn.Module):
    """Each cell of a grid gives its class and its object's box. A mask is the class in the box."""

    def __init__(self, classes: int, backbone: Any = None, width: int = 32) -> None:
        super().__init__()
        self.backbone = backbone
        if backbone is None:
            stem = [block(3, width, 2), block(width, width, 2), block(width, width, 2)]
        else:
            stem = [block(sum(backbone.channels), width)]
        self.body = nn.Sequential(*stem, *(block(width, width, 1, rate) for rate in (1, 2, 4)))
        self.classify, self.reach = nn.Conv2d(width, classes, 1), nn.Conv2d(width, 4, 1)
        self.classify.bias = nn.Parameter(torch.full([classes], -3.0))  # most cells are background

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """Only tensors go in and out, so that this much can be exported."""
        if self.backbone is not None:
            grid = [-(-side // STRIDE) for side in images.shape[-2:]]
            levels = [F.interpolate(each, grid, mode="bilinear") for each in self.backbone(images)]
            images = torch.cat(levels, dim=1)
        features = self.body(images)
        return self.classify(features), self.reach(features)

    def boxes(self, reach: Tensor) -> Tensor:
        """One photo's distances to the four sides -> H x W x (left, top, right, bottom)."""
        y, x = (
            (torch.arange(side, device=reach.device) + 0.5) * STRIDE for side in reach.shape[1:]
        )
        centres = torch.stack(torch.meshgrid(x, y, indexing="xy"), dim=2)
        near, far = (2 * STRIDE * F.softplus(reach.float())).permute(1, 2, 0).chunk(2, dim=2)
        return torch.cat([centres - near, centres + far], dim=2)

    @torch.no_grad()
    def decode(self, tensors: tuple[Tensor, Tensor], limits: zoo.Limits) -> list[zoo.Detections]:
        results = []
        for logits, reach in zip(*tensors, strict=True):
            maps = logits.float().sigmoid()
            scores, labels = maps.flatten(1).max(0)
            boxes = self.boxes(reach).flatten(0, 1)
            kept = (scores > limits.confidence).nonzero()[:, 0]
            kept = kept[batched_nms(boxes[kept], scores[kept], labels[kept], limits.nms)]
            kept = kept[: limits.detections]
            inside = maps[labels[kept]] - scores[kept, None, None] / 2  # above zero in the mask
            found = (boxes[kept], scores[kept], labels[kept], inside)
            corners, confidences, classes, masks = (each.cpu().numpy() for each in found)
            results.append(zoo.Detections(corners, confidences, classes, masks, STRIDE))
        return results

    def loss(self, tensors: tuple[Tensor, Tensor], batch: zoo.Batch) -> dict[str, Tensor]:
        """`batch.labels` numbers each photo's objects from 1; `batch.classes` has their classes."""
        assert batch.classes is not None
        logits, reach = (each.float() for each in tensors)
        cells = F.interpolate(batch.labels[:, None].float(), logits.shape[2:], mode="nearest-exact")
        targets, errors = torch.zeros_like(logits), [reach.new_zeros(0)]
        for photo, numbers in enumerate(cells[:, 0].long()):
            boxes = self.boxes(reach[photo])
            for number in numbers[numbers > 0].unique():
                inside = numbers == number
                targets[photo, int(batch.classes[photo, number]), inside] = 1
                box = masks_to_boxes(batch.labels[photo, None] == number)
                box[:, 2:] += 1
                errors.append(generalized_box_iou_loss(boxes[inside], box))
        entropy = F.binary_cross_entropy_with_logits(logits, targets, reduction="none")
        error = torch.cat(errors)
        return {
            "class": (entropy * (cells != zoo.UNLABELLED)).sum(1).mean(),
            "box": error.sum() / max(len(error), 1),
        }
