"""Chooses how a model is run."""

from zoo.data.detections import COUNTING_CONFIDENCE, Limits
from zoo.models.loading import ModelLike, as_model
from zoo.predict.runtime import Runtime, TorchRuntime


def open_runtime(
    model: ModelLike | None,
    photos: int,
    device: str = "auto",
    confidence: float | None = None,
    nms: float = Limits.nms,
    max_detections: int = Limits.detections,
) -> Runtime:
    loaded = as_model(model)
    if confidence is None:
        confidence = loaded.confidence or COUNTING_CONFIDENCE
    return TorchRuntime.on(loaded, device, Limits(confidence, nms, max_detections))
