"""Writes a folder of results: masks, overlays and COCO."""

from pathlib import Path
from typing import Any

from zoo.data import class_names
from zoo.data.coco import annotation, coco_writer
from zoo.data.decode import Photo
from zoo.data.outputs import output_folder
from zoo.data.photos import Source, find_photos, without_suffix
from zoo.data.prediction import Prediction
from zoo.data.streams import Skipped, stream, tracked
from zoo.models.loading import ModelLike, as_model
from zoo.predict.overlays import jpeg, mask_png, outlined, screen_sized
from zoo.predict.pipeline import predictions_with_photos
from zoo.predict.runtime import TorchRuntime
from zoo.registry.errors import BadFile

COCO_FILE = "predictions.json"


def predict_to_folder(
    model: ModelLike | None,
    source: Source,
    out: str | Path,
    overlays: bool = True,
    device: str = "auto",
) -> dict[str, Any]:
    """Write `masks/`, `overlays/` and `predictions.json` to `out`, and return the counts."""
    photos, skipped, out = find_photos(source), Skipped(), Path(out)
    runtime, clashing = TorchRuntime(as_model(model), device), photos.clashing()
    classes = runtime.classes

    def write(result: tuple[Prediction, Photo]) -> tuple[str, tuple[int, int], list[Any]]:
        prediction, photo = result
        name, shape = prediction.name, prediction.shape
        stem = name if name in clashing else without_suffix(name)
        files = {f"masks/{stem}.png": mask_png(prediction.mask, classes)}
        if overlays:
            pixels = screen_sized(photo.pixels)
            mask = prediction.mask_at(pixels.shape[:2])
            files[f"overlays/{stem}.jpg"] = jpeg(outlined(pixels, mask, classes))
        for file, content in files.items():
            try:
                folder.write(file, prediction.path, content)
            except BadFile as kept:  # the photo still belongs in predictions.json
                skipped.add(kept)
        return name, shape, [annotation(instance, shape) for instance in prediction.instances]

    with (
        output_folder(out) as folder,
        folder.writing(COCO_FILE, photos.origin) as draft,
        coco_writer(draft, classes) as coco,
    ):
        folder.write(class_names.FILE_NAME, photos.origin, "\n".join([*classes, ""]).encode())
        files = ((photos.root / name, name) for name in photos.names)
        results = predictions_with_photos(runtime, files, skipped)
        for row in tracked(stream(write, results, skipped), len(photos), "Predicting"):
            coco.add(*row)
    return {
        "images": coco.images,
        "instances": coco.annotations,
        "out": str(out),
        "skipped": skipped.as_json(),
    }
