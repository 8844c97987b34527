"""COCO JSON with run-length masks."""

import json
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import numpy as np
from hotcoco import mask as rle

from zoo.data.opencv import cv2
from zoo.data.prediction import Instance


def run_lengths(instance: Instance, shape: tuple[int, int]) -> dict[str, Any]:
    """The mask as compressed RLE over the whole photo, without ever being drawn at that size."""
    height, width = shape
    left, top, _, _ = instance.box
    columns = cv2.copyMakeBorder(
        cv2.transpose(instance.mask.view(np.uint8)), 0, 0, 1, 1, cv2.BORDER_CONSTANT, value=0
    )
    x, y = np.divmod(np.flatnonzero(columns[:, 1:] != columns[:, :-1]), columns.shape[1] - 1)
    # A run that leaves the foot of one column and enters the top of the next is a single run.
    edges, repeats = np.unique((x + left) * height + y + top, return_counts=True)
    edges = edges[(repeats == 1) & (edges < height * width)]
    counts = np.diff(edges, prepend=0, append=height * width).tolist()
    encoded: Any = rle.frPyObjects({"size": [height, width], "counts": counts}, height, width)
    return {"size": [height, width], "counts": encoded["counts"].decode()}


def annotation(instance: Instance, shape: tuple[int, int]) -> dict[str, Any]:
    left, top, right, bottom = instance.box
    return {
        "category_id": instance.label + 1,
        "score": round(instance.score, 4),
        "bbox": [left, top, right - left, bottom - top],
        "area": instance.area,
        "iscrowd": 0,
        "segmentation": run_lengths(instance, shape),
    }


class CocoWriter:
    def __init__(self, images: TextIO, annotations: TextIO) -> None:
        self._images, self._annotations = images, annotations
        self.images = self.annotations = 0

    def add(self, name: str, shape: tuple[int, int], annotations: list[dict[str, Any]]) -> None:
        self.images += 1
        image = {"id": self.images, "file_name": name, "height": shape[0], "width": shape[1]}
        self._images.write((",\n" if self.images > 1 else "") + json.dumps(image))
        for fields in annotations:
            self.annotations += 1
            row = json.dumps({"id": self.annotations, "image_id": self.images, **fields})
            self._annotations.write((",\n" if self.annotations > 1 else "") + row)


@contextmanager
def coco_writer(path: Path, classes: Sequence[str]) -> Iterator[CocoWriter]:
    """Streams to `path`, so memory does not grow with the number of photos."""
    categories = [{"id": label + 1, "name": name} for label, name in enumerate(classes)]
    with (
        path.open("w", encoding="utf-8") as file,
        tempfile.TemporaryFile("w+", encoding="utf-8", dir=path.parent) as annotations,
    ):
        file.write(f'{{"info": {{}}, "categories": {json.dumps(categories)},\n"images": [\n')
        yield CocoWriter(file, annotations)
        file.write('\n],\n"annotations": [\n')
        annotations.seek(0)
        shutil.copyfileobj(annotations, file)
        file.write("\n]}\n")
