"""Runs an exported file, in OpenVINO."""

import hashlib
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from zoo.data.detections import Detections, Limits
from zoo.data.framing import Frame, Preprocessing
from zoo.models.config import ModelConfig
from zoo.models.folder import parse_config, require_plugins
from zoo.predict.openvino_library import Network, core, openvino, streams_for
from zoo.predict.runtime import Arrays, Runtime
from zoo.registry.errors import ZooError

if TYPE_CHECKING:
    from zoo.predict.eager import TorchRuntime

# In ONNX's metadata, and under `framework` in OpenVINO's runtime information.
CONFIG_KEY, CHECKSUM_KEY = "underwater_zoo", "weights_sha256"
INPUT, MAPS = "pixels", "probabilities"


class SquarePreprocessing(Preprocessing):
    """An export takes one shape, so a letterbox is padded to the full square."""

    def frame(self, shape: tuple[int, int], square: bool = True) -> Frame:
        return super().frame(shape, square=True)


def read_export(path: Path) -> tuple[Any, ModelConfig]:
    weights = path.with_suffix(".bin") if path.suffix.lower() == ".xml" else None
    for file in (path, weights or path):
        if not file.is_file():
            raise ZooError(
                f"{file} does not exist. Check the path, and keep .xml and .bin together."
            )
    content = weights.read_bytes() if weights else b""
    try:
        # From memory, so that the file cannot name others beside it.
        tensor = openvino.Tensor(np.frombuffer(content, np.uint8).copy())
        graph = core().read_model(path.read_bytes(), *([tensor] if weights else []))
    except RuntimeError as error:
        raise ZooError(f"{path} is damaged, or is not a model. Export it again.") from error
    if not graph.has_rt_info(["framework", CONFIG_KEY]):
        raise ZooError(f"{path} was not written by `zoo export`, so its classes are unknown.")
    stated = graph.get_rt_info("framework").value
    if weights and hashlib.sha256(content).hexdigest() != stated.get(CHECKSUM_KEY):
        raise ZooError(f"{weights} is damaged, or belongs to another export. Copy it again.")
    return graph, parse_config(stated[CONFIG_KEY], path)


class ExportedRuntime(Runtime):
    """In 32 bits: with no torch model at hand, a lower precision could not be checked."""

    def __init__(self, graph: Any, config: ModelConfig, limits: Limits) -> None:
        square = SquarePreprocessing(**config.preprocessing.model_dump())
        super().__init__(config.recipe, config.classes, square, limits)
        if not (self.detects or MAPS in graph.outputs[0].names):  # its detector is not installed
            require_plugins(config, "The export")
        if list(graph.inputs[0].partial_shape) != [1, *square.frame((1, 1)).outer, 3]:
            raise ZooError("The export's input is not of the size that it states. Export it again.")
        self.config, self.graph = config, graph

    def expect(self, photos: int) -> Runtime:
        self.streams = streams_for(photos)
        self.network = Network.compile(self.graph, self.streams)
        return self

    def outputs(self, pixels: np.ndarray) -> Arrays:
        return self.network(pixels)

    @cached_property
    def untrained(self) -> "TorchRuntime":
        from zoo.models.compose import build
        from zoo.predict.eager import TorchRuntime

        return TorchRuntime.on(build(self.recipe, self.classes, False), "cpu", self.limits)

    def decode_in_torch(self, outputs: Arrays) -> list[Detections]:
        return self.untrained.decode_in_torch(outputs)
