"""The model that a run starts from, and the record of where it came from."""

import json
import logging
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from zoo.data.layouts import SPLIT_FOLDERS
from zoo.models.compose import build
from zoo.models.config import Provenance
from zoo.models.segmenter import Segmenter
from zoo.registry.errors import ZooError
from zoo.registry.recipe import Recipe
from zoo.train.samples import TrainingData

log = logging.getLogger(__name__)


def starting_model(recipe: Recipe, classes: list[str], init: Segmenter | None) -> Segmenter:
    """With `init`, every tensor of the same name and shape is copied from it."""
    if init is None:
        return build(recipe, classes, recipe.pretrained)
    same_backbone = init.recipe.network().get("backbone") == recipe.network().get("backbone")
    model = build(recipe, classes, recipe.pretrained and not same_backbone)
    own = model.state_dict()
    shared = {
        name: tensor
        for name, tensor in init.state_dict().items()
        if name in own and own[name].shape == tensor.shape
    }
    if not any(name.startswith("backbone.") and shared[name].ndim > 1 for name in shared):
        raise ZooError(
            f"The weights to start from are of {init.recipe.model}, whose backbone does not fit "
            f"{recipe.model}. Train a recipe with the same backbone, or leave out --init."
        )
    model.load_state_dict(shared, strict=False)
    log.info("Starting from %d of %d tensors of the given weights", len(shared), len(own))
    return model


def public_name(path: Path) -> str:
    """A folder's name without the user's path. `train` or `model` alone would say nothing."""
    path = path.resolve()
    vague = {"model", *(name for names in SPLIT_FOLDERS.values() for name in names)}
    with_parent = path.name.lower() in vague and path.parent != Path.home()
    return f"{path.parent.name}/{path.name}" if with_parent else path.name


def provenance_of(
    source: str | Path | Recipe,
    root: Path,
    data: TrainingData,
    settings: Mapping[str, Any],
    flags: Mapping[str, Any],
) -> Provenance:
    recipe = "RECIPE.yaml" if isinstance(source, Recipe) else Path(source).name
    words = ["zoo", "train", recipe, "--data", public_name(root), "--out", "RUN"]
    for key, value in settings.items():
        words += ["--set", f"{key}={json.dumps(value, ensure_ascii=False)}"]
    for flag, value in flags.items():
        if value is not None:
            words += [f"--{flag}", f"{value:g}" if isinstance(value, float) else str(value)]
    held = "held out of it" if data.carved else "from its val split"
    return Provenance(
        data=f"{public_name(root)}: {len(data.train)} photos trained the model, and "
        f"{len(data.validation)} {held} picked the checkpoint.",
        command=shlex.join(words),
        limits=["The validation photos picked the checkpoint, so their scores are optimistic."],
    )
