"""A model that finds and outlines each object."""

from typing import Any

from torch import Tensor, nn

from zoo.data.batch import Batch
from zoo.data.detections import Detections, Limits
from zoo.models.model import Model
from zoo.registry.errors import ZooError
from zoo.registry.recipe import Recipe


class Detector(Model):
    """A detector part, on its own backbone or on any other, which a neck may follow."""

    resize = "letterbox"

    def __init__(self, recipe: Recipe, classes: list[str], pretrained: bool) -> None:
        super().__init__(recipe, classes)
        kinds = recipe.network()
        if {"decoder", "guidance"} & kinds.keys() or ("neck" in kinds and "backbone" not in kinds):
            raise ZooError(
                f"{recipe.model!r} mixes parts that do not fit. A detector stands alone, or "
                "follows a backbone and perhaps a neck."
            )
        supplied: dict[str, Any] = {"pretrained": pretrained, "classes": len(classes)}
        if "backbone" in kinds:
            if "backbone" not in kinds["detector"].parameters():
                raise ZooError(f"{kinds['detector'].name} takes no backbone. Use it alone.")
            stages = [self.build_part(kind, supplied) for kind in kinds if kind != "detector"]
            encoder: Any = nn.Sequential(*stages)
            encoder.channels, encoder.strides = supplied["channels"], supplied["strides"]
            supplied["backbone"] = encoder
        self.detector: Any = self.build_part("detector", supplied)
        self.set_preprocessing(self.own_preprocessing())

    def forward(self, images: Tensor) -> Any:
        return self.detector(self.normalize(images))

    def decode(self, tensors: Any, limits: Limits) -> list[Detections]:
        return self.detector.decode(tensors, limits)

    def loss(self, tensors: Any, batch: Batch) -> dict[str, Tensor]:
        terms = self.detector.loss(tensors, batch)
        return terms if isinstance(terms, dict) else {"detector": terms}
