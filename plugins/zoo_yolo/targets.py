"""A batch's instances in the form that Ultralytics' loss takes."""

import torch
from torch import Tensor

import zoo
from zoo_yolo.decoding import MASK_STRIDE

# A sliver that a crop has left is not an example of anything.
MIN_SIDE = 2


def extents(numbers: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """The first row and the row after the last of each instance number, in each photo."""
    seen = numbers.new_zeros((*numbers.shape[:2], count), dtype=torch.uint8).scatter_(2, numbers, 1)
    first = seen.argmax(1)
    return first, torch.where(seen.amax(1) > 0, numbers.shape[1] - seen.flip(1).argmax(1), first)


def targets_of(batch: zoo.Batch, shape: tuple[int, int]) -> dict[str, Tensor]:
    """`shape` is the padded input's. Masks come straight from the labels, so holes stay holes."""
    assert batch.classes is not None
    numbers, count = batch.labels.clamp(min=0).long(), batch.classes.shape[1]
    (top, bottom), (left, right) = extents(numbers, count), extents(numbers.mT, count)
    kept = (bottom - top >= MIN_SIDE) & (right - left >= MIN_SIDE)
    kept[:, 0] = False
    boxes = torch.stack([(left + right) / 2, (top + bottom) / 2, right - left, bottom - top], dim=2)
    padding = (0, shape[1] - numbers.shape[2], 0, shape[0] - numbers.shape[1])
    # A cell's centre lies between two pixels. Always taking the same one would shift every mask.
    y, x = (torch.randint(2, (2,)) + MASK_STRIDE // 2 - 1).tolist()
    cells = torch.nn.functional.pad(numbers, padding)[:, y::MASK_STRIDE, x::MASK_STRIDE]
    flat = cells.flatten(1)
    return {
        "batch_idx": kept.nonzero()[:, 0].float(),
        "cls": batch.classes[kept].float(),
        "bboxes": boxes[kept] / boxes.new_tensor(shape[::-1] * 2),
        "masks": (kept.cumsum(1) * kept).gather(1, flat).view_as(cells),
        "sem_masks": batch.classes.gather(1, flat).view_as(cells),
    }
