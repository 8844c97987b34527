"""One photo's way: decode once, batch, run, `Prediction`. Only a few photos are in memory."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from zoo.data.decode import Photo, read_photo, resize
from zoo.data.photos import Source, find_photos
from zoo.data.prediction import Prediction
from zoo.data.streams import Skipped, stream
from zoo.models.loading import ModelLike, as_model
from zoo.predict.runtime import TorchRuntime


@dataclass(frozen=True)
class Decoded:
    path: Path
    name: str
    photo: Photo
    square: np.ndarray


def predictions_with_photos(
    runtime: TorchRuntime, files: Iterable[tuple[Path, str]], skipped: Skipped
) -> Iterator[tuple[Prediction, Photo]]:
    """`files` are paths, each with the name that its results go by."""

    def decode(file: tuple[Path, str]) -> Decoded:
        photo = read_photo(file[0], runtime.size)
        return Decoded(*file, photo, resize(photo.pixels, runtime.size, runtime.size))

    decoded = stream(decode, files, skipped)
    while batch := list(islice(decoded, runtime.batch_size)):
        outputs = runtime(np.stack([each.square for each in batch]))
        for each, output in zip(batch, outputs, strict=True):
            photo = each.photo
            yield Prediction(each.path, each.name, photo.shape, runtime.classes, output), photo


class Predictions(Iterator[Prediction]):
    """Predictions in the photos' order. `skipped` fills with the photos that cannot be read."""

    def __init__(self, runtime: TorchRuntime, source: Source) -> None:
        photos, self.skipped = find_photos(source), Skipped()
        files = ((photos.root / name, name) for name in photos.names)
        self._results = predictions_with_photos(runtime, files, self.skipped)

    def __next__(self) -> Prediction:
        return next(self._results)[0]


def predict(model: ModelLike, source: Source, device: str = "auto") -> Predictions:
    """Run a model, or the weights of that name, over a photo, a folder or a list of either."""
    return Predictions(TorchRuntime(as_model(model), device), source)
