"""How a photo is placed before a model. Training, scoring and prediction all use this."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, PositiveFloat

from zoo.data.decode import Photo, read_photo, resize
from zoo.data.opencv import cv2

# The coarsest stride of a detector, and the grey that its pretrained weights know as padding.
MULTIPLE, PADDING = 32, 114


@dataclass(frozen=True)
class Frame:
    """The photo fills `inner` (height, width) at (`top`, `left`) of an input of size `outer`."""

    outer: tuple[int, int]
    inner: tuple[int, int]

    @property
    def top(self) -> int:
        return (self.outer[0] - self.inner[0]) // 2

    @property
    def left(self) -> int:
        return (self.outer[1] - self.inner[1]) // 2

    @property
    def window(self) -> tuple[slice, slice]:
        return np.s_[self.top : self.top + self.inner[0], self.left : self.left + self.inner[1]]

    def padded(self, content: np.ndarray, value: int) -> np.ndarray:
        if self.outer == self.inner:
            return content
        canvas = np.full((*self.outer, *content.shape[2:]), value, content.dtype)
        canvas[self.window] = content
        return canvas


class Preprocessing(BaseModel):
    """Upright RGB is resized, scaled to 0-1, then normalised.

    `stretch` makes a square of `size`. `letterbox` makes the longer side `size`, and pads.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    size: int = Field(ge=64, le=4096)
    resize: Literal["stretch", "letterbox"] = "stretch"
    antialias: bool = True
    mean: tuple[float, float, float] = (0, 0, 0)
    std: tuple[PositiveFloat, PositiveFloat, PositiveFloat] = (1, 1, 1)

    def read(self, path: Path) -> Photo:
        return read_photo(path, self.size if self.antialias else None)

    def frame(self, shape: tuple[int, int], square: bool = False) -> Frame:
        if self.resize == "stretch":
            return Frame((self.size, self.size), (self.size, self.size))
        height, width = (max(round(side * (self.size / max(shape))), 1) for side in shape)
        least = (self.size, self.size) if square else (height, width)
        rows, columns = (-(-side // MULTIPLE) * MULTIPLE for side in least)
        return Frame((rows, columns), (height, width))

    def place(self, pixels: np.ndarray, frame: Frame) -> np.ndarray:
        if self.antialias:
            return frame.padded(resize(pixels, *frame.inner), PADDING)
        return frame.padded(cv2.resize(pixels, frame.inner[::-1]), PADDING)
