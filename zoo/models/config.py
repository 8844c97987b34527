"""`config.json`: all that a model folder says about its weights."""

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from zoo.data.class_names import MAX_CLASSES
from zoo.data.framing import Preprocessing
from zoo.registry.recipe import Recipe

FORMAT_VERSION = 1


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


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
    confidence: float | None = Field(None, ge=0, le=1)
    # The package that provides each part of the network.
    plugins: dict[str, str]
    sha256: str
    provenance: Provenance = Provenance()
