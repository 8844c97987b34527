"""What segmenters and detectors share."""

from pathlib import Path
from typing import Any, Literal

import torch
from torch import Tensor, nn

from zoo.data.framing import Preprocessing
from zoo.models.config import Provenance
from zoo.models.saving import serialized, write_folder
from zoo.registry.recipe import Recipe

IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Normalize(nn.Module):
    mean: Tensor
    std: Tensor

    def __init__(self, preprocessing: Preprocessing) -> None:
        super().__init__()
        for name in ("mean", "std"):
            values = torch.tensor(getattr(preprocessing, name), dtype=torch.float32).view(3, 1, 1)
            self.register_buffer(name, values, persistent=False)

    def forward(self, images: Tensor) -> Tensor:
        return (images - self.mean) / self.std


class Model(nn.Module):
    """A network with its recipe, classes and preprocessing. It takes RGB from 0 to 1."""

    resize: Literal["stretch", "letterbox"]
    # A detector's best-F1 confidence on validation.
    confidence: float | None = None

    def __init__(self, recipe: Recipe, classes: list[str]) -> None:
        super().__init__()
        self.recipe, self.classes, self.provenance = recipe, classes, Provenance()
        # By kind. Each is also a submodule, where its model puts it.
        self.parts: dict[str, nn.Module] = {}

    def build_part(self, kind: str, supplied: dict[str, Any]) -> nn.Module:
        """A part that gives features leaves their channels and strides in `supplied`."""
        part = self.recipe.network()[kind]
        module = self.parts[kind] = part.build(self.recipe.options.get(part.name), **supplied)
        if kind in ("backbone", "neck"):
            supplied["channels"] = module.channels
            supplied["strides"] = getattr(module, "strides", supplied.get("strides"))
        return module

    def own_preprocessing(self) -> Preprocessing:
        fields: dict[str, Any] = {"size": self.recipe.size, "antialias": self.recipe.antialias}
        if backbone := self.parts.get("backbone"):
            fields["mean"] = getattr(backbone, "mean", IMAGENET_MEAN)
            fields["std"] = getattr(backbone, "std", IMAGENET_STD)
        return Preprocessing.model_validate({**fields, "resize": self.resize})

    def set_preprocessing(self, preprocessing: Preprocessing) -> None:
        self.preprocessing, self.normalize = preprocessing, Normalize(preprocessing)

    def save(self, folder: str | Path, half: bool = False) -> Path:
        """Write a model folder, which must be new or empty. `half` stores 16-bit weights."""
        return write_folder(Path(folder), *serialized(self, half))

    def push(
        self, repository: str, public: bool = False, licence: str | None = None
    ) -> dict[str, Any]:
        """Publish on the Hugging Face Hub as `owner/repo`, privately unless `public`."""
        from zoo.models.publishing import push

        return push(self, repository, public, licence)
