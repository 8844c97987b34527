"""From a catalogue name or a model folder to a model, with no network."""

import hashlib
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load as load_tensors

from zoo.models.compose import build
from zoo.models.config import ModelConfig
from zoo.models.folder import CONFIG, WEIGHTS, locate, read_config
from zoo.models.model import Model
from zoo.registry.errors import UnknownName, ZooError, first_line
from zoo.registry.plugins import SCRIPT, installed

ModelLike = Model | str | Path


def require_plugins(config: ModelConfig, folder: Path) -> None:
    for name, package in config.plugins.items():
        try:
            installed().part(name)
        except UnknownName:
            if package == SCRIPT:
                raise ZooError(
                    f"{folder} needs the part {name!r}, which a script added with zoo.register. "
                    "Register it first, or make it a package with `zoo plugin new`."
                ) from None
            raise ZooError(
                f"{folder} needs the part {name!r}, which comes from the package {package!r}. "
                "Install or upgrade that package, if you trust it."
            ) from None


def load(source: str | Path | None = None) -> Model:
    """Load catalogue weights, a model folder, a run's best model or another tool's checkpoint.

    With no `source`, the catalogue's default weights.
    """
    if source and (importer := installed().importers.get(Path(source).suffix.lower())):
        if not Path(source).is_file():
            raise ZooError(f"The checkpoint {source} does not exist. Check the path.")
        return importer.factory()(Path(source)).eval()
    folder = locate(installed().default_weights if source is None else source)
    config = read_config(folder)
    weights = (folder / WEIGHTS).read_bytes()
    if hashlib.sha256(weights).hexdigest() != config.sha256:
        raise ZooError(
            f"{folder / WEIGHTS} is damaged: its SHA-256 is not the one in {CONFIG}. Copy it again."
        )
    require_plugins(config, folder)
    with torch.random.fork_rng(devices=[]):  # loading must not shift a caller's random numbers
        model = build(config.recipe, config.classes, pretrained=False)
    try:
        model.load_state_dict(load_tensors(weights))
    except (RuntimeError, SafetensorError) as error:
        raise ZooError(
            f"{folder / WEIGHTS} does not fit the model in {CONFIG}: {first_line(error)}"
        ) from error
    model.set_preprocessing(config.preprocessing)
    model.provenance, model.confidence = config.provenance, config.confidence
    return model.eval()


def as_model(model: ModelLike | None) -> Model:
    return model if isinstance(model, Model) else load(model)
