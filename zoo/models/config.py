"""`config.json`: all that a model folder says about its weights."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue, PositiveFloat

from zoo.data.class_names import MAX_CLASSES
from zoo.registry.recipe import Recipe

FORMAT_VERSION = 1


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Preprocessing(Strict):
    """Upright RGB is resized to a square of `size`, scaled to 0-1, then normalised."""

    size: int = Field(ge=64, le=4096)
    resize: Literal["stretch"] = "stretch"
    mean: tuple[float, float, float]
    std: tuple[PositiveFloat, PositiveFloat, PositiveFloat]


class Provenance(Strict):
    """Where the weights came from. The card is written from this."""

    data: str = ""
    command: str = ""
    licence: str = ""
    limits: list[str] = []
    # Keyed by what was scored, such as "validation".
    scores: dict[str, dict[str, JsonValue]] = {}


class ModelConfig(Strict):
    format_version: int = FORMAT_VERSION
    recipe: Recipe
    classes: list[str] = Field(min_length=1, max_length=MAX_CLASSES)
    preprocessing: Preprocessing
    # The package that provides each part of the network.
    plugins: dict[str, str]
    sha256: str
    provenance: Provenance = Provenance()
