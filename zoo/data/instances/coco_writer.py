"""Writes COCO JSON with run-length masks."""

import json
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from zoo.data.instance import Instance
from zoo.data.instances.rle import run_lengths

# Marks a model's output, so that it is never taken for a data set's truth.
PREDICTED = "underwater-zoo predictions"
COCO_FILE = "predictions.json"


def annotation(instance: Instance, shape: tuple[int, int], scored: bool = True) -> dict[str, Any]:
    left, top, right, bottom = instance.extent
    return {
        "category_id": instance.label + 1,
        **({"score": round(instance.score, 6)} if scored else {}),
        "bbox": [round(each, 3) for each in (left, top, right - left, bottom - top)],
        "area": instance.area,
        "iscrowd": int(instance.crowd),
        "segmentation": run_lengths(instance, shape),
    }


class CocoWriter:
    def __init__(self, images: TextIO, annotations: TextIO) -> None:
        self._images, self._annotations = images, annotations
        self.images = self.annotations = 0

    def add(
        self, name: str, shape: tuple[int, int], annotations: list[dict[str, Any]], **more: str
    ) -> None:
        self.images += 1
        image = {"id": self.images, "file_name": name, "height": shape[0], "width": shape[1]}
        self._images.write((",\n" if self.images > 1 else "") + json.dumps(image | more))
        for fields in annotations:
            self.annotations += 1
            row = json.dumps({"id": self.annotations, "image_id": self.images, **fields})
            self._annotations.write((",\n" if self.annotations > 1 else "") + row)


@contextmanager
def coco_writer(path: Path, classes: Sequence[str], description: str) -> Iterator[CocoWriter]:
    """Streams to `path`, so memory does not grow with the number of photos."""
    categories = [{"id": label + 1, "name": name} for label, name in enumerate(classes)]
    with (
        path.open("w", encoding="utf-8") as file,
        tempfile.TemporaryFile("w+", encoding="utf-8", dir=path.parent) as annotations,
    ):
        head = json.dumps({"info": {"description": description}, "categories": categories})
        file.write(head.removesuffix("}") + ',\n"images": [\n')
        yield CocoWriter(file, annotations)
        file.write('\n],\n"annotations": [\n')
        annotations.seek(0)
        shutil.copyfileobj(annotations, file)
        file.write("\n]}\n")
