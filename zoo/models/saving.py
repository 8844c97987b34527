"""Writes a model folder."""

import hashlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

from zoo.models.card import render_card
from zoo.models.config import ModelConfig
from zoo.models.folder import CARD, CONFIG, WEIGHTS, config_json
from zoo.registry.errors import ZooError

if TYPE_CHECKING:
    from torch import Tensor


def narrowed(tensor: "Tensor") -> "Tensor":
    # Norm statistics and biases are few, and their range does not fit 16 bits.
    return tensor.half() if tensor.is_floating_point() and tensor.ndim > 1 else tensor


def serialized(model: Any, half: bool = False) -> tuple[bytes, ModelConfig]:
    from safetensors.torch import save

    state = {name: tensor.detach().cpu() for name, tensor in model.state_dict().items()}
    # Also where 16 bits lose nothing, so that a loaded model keeps its folder's checksum.
    if half or all(narrowed(each).to(each.dtype).equal(each) for each in state.values()):
        state = {name: narrowed(tensor) for name, tensor in state.items()}
    weights = save({name: tensor.contiguous().clone() for name, tensor in state.items()})
    config = ModelConfig(
        recipe=model.recipe,
        classes=model.classes,
        preprocessing=model.preprocessing,
        confidence=model.confidence,
        plugins={part.name: part.package for part in model.recipe.network().values()},
        sha256=hashlib.sha256(weights).hexdigest(),
        provenance=model.provenance,
    )
    return weights, config


def write_folder(folder: Path, weights: bytes, config: ModelConfig) -> Path:
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise ZooError(f"{folder} already exists, and a model is never saved over anything.")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / WEIGHTS).write_bytes(weights)
    (folder / CARD).write_text(render_card(config), encoding="utf-8")
    # Last, so a folder that was cut short is not taken for a model.
    (folder / CONFIG).write_text(config_json(config), encoding="utf-8")
    return folder
