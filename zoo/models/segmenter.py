"""A model that gives every pixel a class."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from zoo.models.config import Preprocessing, Provenance
from zoo.models.saving import save_model
from zoo.registry.errors import ZooError
from zoo.registry.recipe import Recipe

IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def probabilities(logits: Tensor) -> Tensor:
    """A sigmoid for one class. Several classes share each pixel, through a softmax."""
    return logits.sigmoid() if logits.shape[1] == 1 else logits.softmax(dim=1)


class Segmenter(nn.Module):
    """backbone -> neck -> decoder -> guidance, of which the neck and the guidance are optional.

    It takes N x 3 x H x W RGB from 0 to 1, and returns logits of that size by name: `final`, and
    with guidance also the decoder's own, `coarse`.
    """

    mean: Tensor
    std: Tensor

    def __init__(self, recipe: Recipe, classes: list[str], pretrained: bool) -> None:
        super().__init__()
        self.recipe, self.classes, self.provenance = recipe, classes, Provenance()
        parts = recipe.network()
        if missing := [kind for kind in ("backbone", "decoder") if kind not in parts]:
            raise ZooError(
                f"{recipe.model!r} has no {missing[0]}. Join one on with '+'; "
                f"`zoo list {missing[0]}` shows them."
            )
        supplied = {"pretrained": pretrained, "classes": len(classes)}

        def build(kind: str) -> nn.Module:
            module = parts[kind].build(recipe.options.get(parts[kind].name), **supplied)
            if kind in ("backbone", "neck"):
                supplied["channels"] = module.channels
                supplied["strides"] = getattr(module, "strides", supplied.get("strides"))
            return module

        self.backbone = build("backbone")
        self.neck = build("neck") if "neck" in parts else nn.Identity()
        self.decoder = build("decoder")
        self.guidance = build("guidance") if "guidance" in parts else None
        self.set_preprocessing(
            Preprocessing(
                size=recipe.size,
                mean=getattr(self.backbone, "mean", IMAGENET_MEAN),
                std=getattr(self.backbone, "std", IMAGENET_STD),
            )
        )

    def set_preprocessing(self, preprocessing: Preprocessing) -> None:
        self.preprocessing = preprocessing
        for name in ("mean", "std"):
            values = torch.tensor(getattr(preprocessing, name)).view(3, 1, 1)
            self.register_buffer(name, values, persistent=False)

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        features = self.neck(self.backbone((images - self.mean) / self.std))
        maps = {"final": self.decoder(features)}
        if self.guidance is not None:
            maps = {"coarse": maps["final"], "final": self.guidance(features, maps["final"])}
        return {
            name: F.interpolate(logits, images.shape[-2:], mode="bilinear")
            for name, logits in maps.items()
        }

    def save(self, folder: str | Path, half: bool = False) -> Path:
        """Write a model folder, which must be new or empty. `half` stores 16-bit weights."""
        return save_model(self, Path(folder), half)
