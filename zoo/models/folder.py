"""The model folder: weights, config and card. It holds no pickle, no code and no local path."""

import hashlib
import json
import shutil
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from safetensors.torch import save
from torch import Tensor

from zoo.models.card import render_card
from zoo.models.config import FORMAT_VERSION, ModelConfig
from zoo.registry.errors import ZooError
from zoo.registry.recipe import explain

WEIGHTS, CONFIG, CARD = "model.safetensors", "config.json", "README.md"


def stored(tensor: Tensor, half: bool) -> Tensor:
    # Norm statistics and biases are few, and their range does not fit 16 bits.
    narrow = half and tensor.is_floating_point() and tensor.ndim > 1
    return (tensor.half() if narrow else tensor).detach().cpu().contiguous().clone()


def save_model(model: Any, folder: Path, half: bool = False) -> Path:
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise ZooError(f"{folder} already exists, and a model is never saved over anything.")
    weights = save({name: stored(tensor, half) for name, tensor in model.state_dict().items()})
    config = ModelConfig(
        recipe=model.recipe,
        classes=model.classes,
        preprocessing=model.preprocessing,
        plugins={part.name: part.package for part in model.recipe.network().values()},
        sha256=hashlib.sha256(weights).hexdigest(),
        provenance=model.provenance,
    )
    folder.mkdir(parents=True, exist_ok=True)
    (folder / WEIGHTS).write_bytes(weights)
    (folder / CARD).write_text(render_card(config), encoding="utf-8")
    # Last, so a folder that was cut short is not taken for a model.
    (folder / CONFIG).write_text(config.model_dump_json(indent=2) + "\n", encoding="utf-8")
    return folder


def read_versioned(path: Path, newest: int) -> dict[str, Any]:
    try:
        fields = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise ZooError(f"{path} is not valid JSON: {error}.") from error
    if not isinstance(fields, dict) or not isinstance(fields.get("format_version"), int):
        raise ZooError(f"{path} was not written by underwater-zoo: it has no format_version.")
    if fields["format_version"] > newest:
        raise ZooError(
            f"{path} has format version {fields['format_version']}, and this release reads up to "
            f"{newest}. Upgrade underwater-zoo."
        )
    return fields


def read_config(folder: Path) -> ModelConfig:
    for name in (CONFIG, WEIGHTS):
        if not (folder / name).is_file():
            raise ZooError(f"{folder} is not a model folder: it has no {name}.")
    try:
        return ModelConfig.model_validate(read_versioned(folder / CONFIG, FORMAT_VERSION))
    except ValidationError as error:
        raise explain(error, folder / CONFIG, ModelConfig) from error


def discard(folder: Path) -> None:
    if folder.exists():
        shutil.rmtree(folder)
