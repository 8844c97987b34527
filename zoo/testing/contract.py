"""What a contract is, and the part that it is tried on."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from zoo.registry.part import Part

# Real photos have odd sides as well as those that every stride divides.
EVEN, ODD = (64, 96), (67, 93)
# Unequal widths, as real backbones have.
CHANNELS, STRIDES = (16, 24, 40, 72), (4, 8, 16, 32)
Shape = tuple[int, int]


class BrokenContract(AssertionError):
    def __init__(self, problem: str, mend: str = "") -> None:
        super().__init__(problem)
        self.mend = mend


def require(holds: Any, problem: str, mend: str = "") -> None:
    """With no `mend`, that of the contract is given."""
    if not holds:
        raise BrokenContract(problem, mend)


def all_finite(tensors: Iterable[Tensor]) -> bool:
    return all(tensor.isfinite().all() for tensor in tensors)


def one_object(count: int, shape: Shape) -> Tensor:
    labels = torch.zeros(count, *shape, dtype=torch.int16)
    labels[:, 10:40, 15:50] = 1
    return labels


@dataclass
class Subject:
    """A part as one model would use it."""

    part: Part
    options: Mapping[str, Any]
    classes: int

    def build(self, **more: Any) -> Any:
        supplied = {"channels": [*CHANNELS], "strides": [*STRIDES], "pretrained": False}
        return self.part.build(self.options, classes=self.classes, **supplied, **more)

    @cached_property
    def built(self) -> Any:
        return self.build()


@dataclass(frozen=True)
class Contract:
    name: str
    check: Callable[[Subject], object]
    mend: str
    # If it fails, the later ones would only repeat its error.
    vital: bool = False
