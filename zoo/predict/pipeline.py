"""One photo's way: decode once, batch, run, `Prediction`. Only a few photos are in memory."""

import logging
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from pathlib import Path

from zoo.data.decode import Photo
from zoo.data.detections import COUNTING_CONFIDENCE, Limits
from zoo.data.photos import Source, find_photos
from zoo.data.prediction import Prediction
from zoo.data.streams import Skipped, stream
from zoo.models.loading import ModelLike, as_model
from zoo.predict.runtime import Input, TorchRuntime

log = logging.getLogger(__name__)


def run_batches(
    runtime: TorchRuntime, inputs: Iterable[Input]
) -> Iterator[tuple[Prediction, Photo]]:
    for _, alike in groupby(inputs, key=lambda each: each.frame.outer):
        while batch := list(islice(alike, runtime.batch_size)):
            yield from zip(runtime(batch), [each.photo for each in batch], strict=True)


def predictions_with_photos(
    runtime: TorchRuntime, files: Iterable[tuple[Path, str]], skipped: Skipped
) -> Iterator[tuple[Prediction, Photo]]:
    """`files` are paths, each with the name that its results go by."""
    preprocessing = runtime.model.preprocessing

    def decode(file: tuple[Path, str]) -> Input:
        return Input.of(*file, preprocessing.read(file[0]), preprocessing)

    return run_batches(runtime, stream(decode, files, skipped))


class Predictions(Iterator[Prediction]):
    """Predictions in the photos' order.

    `skipped` fills with the photos that cannot be read, and `capped` with the names of those that
    hold more objects than `max_detections`.
    """

    def __init__(self, runtime: TorchRuntime, source: Source) -> None:
        self.photos, self.skipped, self.runtime = find_photos(source), Skipped(), runtime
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
) -> Predictions:
    """Run a model, or the weights of that name, over a photo, a folder or a list of either.

    A detector counts objects from `confidence`: by default its best-F1 confidence, else 0.25.
    """
    loaded = as_model(model)
    if confidence is None:
        confidence = loaded.confidence or COUNTING_CONFIDENCE
    limits = Limits(confidence, nms, max_detections)
    return Predictions(TorchRuntime.on(loaded, device, limits), source)
