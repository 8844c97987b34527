"""From a batch to a loss: augment, add the second view, run the model, score."""

import math
from dataclasses import replace

import torch
from torch import Tensor, nn

from zoo.data.batch import Batch
from zoo.data.framing import MULTIPLE
from zoo.data.legend import UNLABELLED
from zoo.models.detector import Detector
from zoo.models.model import Model
from zoo.registry.errors import ZooError
from zoo.registry.recipe import Recipe
from zoo.train.teacher import Distillation, backbone_features


def without_margins(batch: Batch) -> Batch:
    """Cut off the padding that all the photos share, as prediction does."""
    window = []
    for axes in ((0, 2), (0, 1)):
        used = (batch.labels != UNLABELLED).any(axes).byte()
        margin = int(min(used.argmax(), used.flip(0).argmax()))
        margin = margin // (MULTIPLE // 2) * (MULTIPLE // 2)
        margin = min(margin, max(len(used) // 2 - MULTIPLE, 0))  # batch norm needs a few cells
        window.append(slice(margin, len(used) - margin))
    rows, columns = window
    return replace(
        batch, images=batch.images[..., rows, columns], labels=batch.labels[:, rows, columns]
    )


class Objective(nn.Module):
    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        self.recipe, self.detects = recipe, recipe.detects
        self.augmentations = recipe.build_all("augmentation", recipe.augmentations)
        self.second_view = recipe.build_all("augmentation", recipe.second_view)
        self.losses = nn.ModuleList(recipe.build_all("loss", recipe.losses))
        self.distillation: Distillation | None = None
        if recipe.detects and (recipe.losses or recipe.second_view):
            raise ZooError(
                "A detector has its own loss, and takes neither losses nor second_view. "
                "To train it on enhanced photos, use augmentations."
            )
        if not (recipe.losses or recipe.detects):
            raise ZooError("The recipe has no losses. `zoo list loss` shows them.")
        for name, augmentation in zip(recipe.second_view, self.second_view, strict=True):
            if augmentation.moves_pixels:
                raise ZooError(
                    f"{name} moves pixels, so the two views would not line up. "
                    "Move it from second_view to augmentations."
                )

    @torch.no_grad()
    def views(self, batch: Batch, step: int, progress: float = 0) -> list[Batch]:
        """The augmented batch, and on `second_view_share` of the steps its second view."""
        with torch.autocast(batch.images.device.type, enabled=False):
            for name, augmentation in zip(
                self.recipe.augmentations, self.augmentations, strict=True
            ):
                if progress <= self.recipe.until.get(name, math.inf):
                    batch = augmentation(batch)
            if self.detects:
                batch = without_margins(batch)
            share = self.recipe.second_view_share
            if not self.second_view or int((step + 1) * share) == int(step * share):
                return [batch]
            second = batch
            for augmentation in self.second_view:
                second = augmentation(second)
            return [batch, second]

    def forward(self, model: Model, views: list[Batch]) -> dict[str, Tensor]:
        """Each loss by name. The views share one pass, as the two arms of a Siamese network."""
        images = torch.cat([view.images for view in views])
        images = images.contiguous(memory_format=torch.channels_last)
        if isinstance(model, Detector):
            return model.loss(model(images), views[0])
        with backbone_features(model) as features:
            maps = model(images)
        by_view = zip(*(logits.chunk(len(views)) for logits in maps.values()), strict=True)
        outputs = [dict(zip(maps, each, strict=True)) for each in by_view]
        labels, count = views[0].labels[:, None], len(model.classes)
        values = torch.arange(count, device=labels.device).view(-1, 1, 1) if count > 1 else 1
        targets, labelled = (labels == values).float(), labels != UNLABELLED
        taught = self.distillation(views[0].images, outputs, features) if self.distillation else {}
        return taught | {
            name: loss(outputs, targets, labelled)
            for name, loss in zip(self.recipe.losses, self.losses, strict=True)
        }
