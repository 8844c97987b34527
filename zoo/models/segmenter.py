"""A model that gives every pixel a class."""

from torch import Tensor, nn
from torch.nn import functional as F

from zoo.models.model import Model
from zoo.registry.errors import ZooError
from zoo.registry.recipe import Recipe


def probabilities(logits: Tensor) -> Tensor:
    """A sigmoid for one class. Several classes share each pixel, through a softmax."""
    return logits.sigmoid() if logits.shape[1] == 1 else logits.softmax(dim=1)


class Segmenter(Model):
    """backbone -> neck -> decoder -> guidance, of which the neck and the guidance are optional.

    It takes N x 3 x H x W and returns logits of that size by name: `final`, and with guidance also
    the decoder's own, `coarse`.
    """

    resize = "stretch"

    def __init__(self, recipe: Recipe, classes: list[str], pretrained: bool) -> None:
        super().__init__(recipe, classes)
        kinds = recipe.network()
        if missing := [kind for kind in ("backbone", "decoder") if kind not in kinds]:
            raise ZooError(
                f"{recipe.model!r} has no {missing[0]}. Join one on with '+'; "
                f"`zoo list {missing[0]}` shows them."
            )
        supplied = {"pretrained": pretrained, "classes": len(classes)}
        self.backbone = self.build_part("backbone", supplied)
        self.neck = self.build_part("neck", supplied) if "neck" in kinds else nn.Identity()
        self.decoder = self.build_part("decoder", supplied)
        self.guidance = self.build_part("guidance", supplied) if "guidance" in kinds else None
        self.set_preprocessing(self.own_preprocessing())

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        features = self.neck(self.backbone(self.normalize(images)))
        maps = {"final": self.decoder(features)}
        if self.guidance is not None:
            maps = {"coarse": maps["final"], "final": self.guidance(features, maps["final"])}
        return {
            name: F.interpolate(logits, images.shape[-2:], mode="bilinear")
            for name, logits in maps.items()
        }
