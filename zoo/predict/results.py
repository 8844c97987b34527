"""Writes a folder of results: masks, overlays and COCO."""

from pathlib import Path
from typing import Any

from zoo.data import class_names
from zoo.data.decode import Photo
from zoo.data.instances.coco_writer import COCO_FILE, PREDICTED, annotation, coco_writer
from zoo.data.outputs import output_folder
from zoo.data.photos import Source, without_suffix
from zoo.data.prediction import Prediction
from zoo.data.streams import stream, tracked
from zoo.models.loading import ModelLike
from zoo.predict.overlays import jpeg, mask_png, overlay, screen_sized
from zoo.predict.pipeline import predict
from zoo.registry.errors import BadFile


def predict_to_folder(
    model: ModelLike | None, source: Source, out: str | Path, overlays: bool = True, **options: Any
) -> dict[str, Any]:
    """Write `predictions.json`, `overlays/` and a segmenter's `masks/`, and return the counts.

    `options` are those of `predict`.
    """
    predictions = predict(model, source, **options)
    photos, skipped, runtime = predictions.photos, predictions.skipped, predictions.runtime
    classes, clashing = runtime.classes, photos.clashing()

    def write(result: tuple[Prediction, Photo]) -> tuple[str, tuple[int, int], list[Any]]:
        prediction, photo = result
        name, shape, files = prediction.name, prediction.shape, {}
        stem = name if name in clashing else without_suffix(name)
        if prediction.detections is None:
            files[f"masks/{stem}.png"] = mask_png(prediction.mask, classes)
        if overlays:
            files[f"overlays/{stem}.jpg"] = jpeg(overlay(screen_sized(photo.pixels), prediction))
        for file, content in files.items():
            try:
                folder.write(file, prediction.path, content)
            except BadFile as kept:  # the photo still belongs in predictions.json
                skipped.add(kept)
        return name, shape, [annotation(instance, shape) for instance in prediction.instances]

    with (
        output_folder(Path(out)) as folder,
        folder.writing(COCO_FILE, photos.origin) as draft,
        coco_writer(draft, classes, PREDICTED) as coco,
    ):
        folder.write(class_names.FILE_NAME, photos.origin, "\n".join([*classes, ""]).encode())
        for row in tracked(
            stream(write, predictions.with_photos, skipped), len(photos), "Predicting"
        ):
            coco.add(*row)
    counts: dict[str, Any] = {"images": coco.images, "instances": coco.annotations}
    if runtime.detects:
        counts |= {"confidence": runtime.limits.confidence, "capped": predictions.capped}
    return {**counts, "out": str(out), "skipped": skipped.as_json()}
