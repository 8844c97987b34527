"""One photo's way: decode once, batch, run, `Prediction`. Only a few photos are in memory."""

import logging
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, groupby, islice
from pathlib import Path

from zoo.data.decode import Photo
from zoo.data.detections import Limits
from zoo.data.photos import Photos, Source, find_photos
from zoo.data.prediction import Prediction
from zoo.data.streams import Skipped, stream
from zoo.models.loading import ModelLike
from zoo.predict.choice import open_runtime
from zoo.predict.runtime import Input, Runtime

log = logging.getLogger(__name__)


def batches_of(inputs: Iterable[Input], size: int) -> Iterator[list[Input]]:
    for _, alike in groupby(inputs, key=lambda each: each.frame.outer):
        while batch := list(islice(alike, size)):
            yield batch


def run_batches(runtime: Runtime, inputs: Iterable[Input]) -> Iterator[tuple[Prediction, Photo]]:
    def run(batch: list[Input]) -> Iterator[tuple[Prediction, Photo]]:
        return zip(runtime(batch), [each.photo for each in batch], strict=True)

    batches = batches_of(inputs, runtime.batch_size)
    if runtime.streams == 1:
        return chain.from_iterable(map(run, batches))
    # One more than can run, so that no stream waits for Python.
    return chain.from_iterable(stream(run, batches, Skipped(), runtime.streams + 1))


def predictions_with_photos(
    runtime: Runtime,
    files: Iterable[tuple[Path, str]],
    skipped: Skipped,
    change: Callable[[str, Photo], Photo] | None = None,
) -> Iterator[tuple[Prediction, Photo]]:
    """`files` are paths, each with the name that its results go by."""
    preprocessing = runtime.preprocessing

    def decode(file: tuple[Path, str]) -> Input:
        photo = preprocessing.read(file[0])
        return Input.of(*file, change(file[1], photo) if change else photo, preprocessing)

    return run_batches(runtime, stream(decode, files, skipped))


class Predictions(Iterator[Prediction]):
    """Predictions in the photos' order.

    `skipped` fills with the photos that cannot be read, and `capped` with the names of those that
    hold more objects than `max_detections`.
    """

    def __init__(self, runtime: Runtime, photos: Photos) -> None:
        self.photos, self.skipped, self.runtime = photos, Skipped(), runtime
        self.capped: list[str] = []
        self.with_photos = self._run()

    def _run(self) -> Iterator[tuple[Prediction, Photo]]:
        files, cap = (
            ((self.photos.root / name, name) for name in self.photos.names),
            self.runtime.limits.detections,
        )
        for prediction, photo in predictions_with_photos(self.runtime, files, self.skipped):
            if prediction.detections and len(prediction.detections.scores) >= cap:
                log.warning(
                    "%s reached the cap of %d detections. Raise --max-detections.",
                    prediction.name,
                    cap,
                )
                self.capped.append(prediction.name)
            yield prediction, photo

    def __next__(self) -> Prediction:
        return next(self.with_photos)[0]


def predict(
    model: ModelLike | None,
    source: Source,
    *,
    confidence: float | None = None,
    nms: float = Limits.nms,
    max_detections: int = Limits.detections,
    device: str = "auto",
    runtime: str = "auto",
    precision: str = "auto",
) -> Predictions:
    """Run a model, or the weights of that name, over a photo, a folder or a list of either.

    A detector counts objects from `confidence`: by default its best-F1 confidence, else 0.25.
    `runtime` forces `torch` or `openvino`, and `precision="fp32"` rules out 16-bit arithmetic.
    """
    photos = find_photos(source)
    limits = confidence, nms, max_detections
    return Predictions(
        open_runtime(model, len(photos), device, *limits, runtime, precision), photos
    )
