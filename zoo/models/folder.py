"""The model folder: weights, config and card. It holds no pickle, no code and no local path."""

import json
import shutil
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from zoo.models.config import FORMAT_VERSION, ModelConfig
from zoo.registry.errors import ZooError
from zoo.registry.plugins import installed
from zoo.registry.recipe import explain
from zoo.registry.table import Weights

WEIGHTS, CONFIG, CARD = "model.safetensors", "config.json", "README.md"


def locate(source: str | Path) -> Path:
    registry, path = installed(), Path(source)
    if isinstance(source, str) and isinstance(entry := registry.entries.get(source), Weights):
        return entry.folder
    if path.is_dir():
        return path / "model" if (path / "model" / CONFIG).is_file() else path
    if path.name in (WEIGHTS, CONFIG) and path.is_file():
        return path.parent
    if path.exists() or len(path.parts) > 1:
        raise ZooError(f"{path} is not a model folder. A run keeps its model in RUN/model.")
    entry = registry.find(str(source), "weights", what="trained model")
    assert isinstance(entry, Weights)
    return entry.folder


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
