"""OpenVINO, without its telemetry, and its compiled networks as plain functions."""

import os
import sys
import threading
from functools import cache
from typing import Any

import numpy as np

from zoo.data.streams import THREADS
from zoo.predict.runtime import Arrays

# OpenVINO reports each import and conversion, unless this module cannot be imported.
sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]

import openvino  # noqa: E402

__all__ = ["Network", "core", "openvino"]


@cache
def core() -> Any:
    return openvino.Core()


def has_bf16() -> bool:
    return "BF16" in core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")


def identity() -> list[str]:
    """What a compiled network is good for."""
    facts = ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES")
    return [openvino.get_version(), *(str(core().get_property("CPU", each)) for each in facts)]


def thread_limit() -> int:
    """What torch would keep to, as Ray and job schedulers ask. 0 is no limit."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return int(asked) if asked.isdecimal() else 0


def streams_for(photos: float) -> int:
    """A core for each photo is the most work a second. All cores on one is the least wait."""
    return int(max(min(thread_limit() or THREADS, THREADS, photos / 2), 1))


def settings(streams: int, precision: str) -> dict[str, Any]:
    return {
        "NUM_STREAMS": str(streams),
        "INFERENCE_NUM_THREADS": thread_limit(),
        "INFERENCE_PRECISION_HINT": precision,
        "ENABLE_CPU_PINNING": False,  # decoding and writing share the same cores
        "SNIPPETS_MODE": "DISABLE",  # this fusing gains little, and crashes on some attention
    }


class Network:
    """A compiled network that several threads may call at once, with one photo each."""

    def __init__(self, compiled: Any, content: np.ndarray | None = None) -> None:
        self.content = content  # kept alive, since the network reads its weights from there
        self.compiled, self.local = compiled, threading.local()

    @classmethod
    def compile(cls, graph: Any, streams: int, precision: str = "f32") -> "Network":
        return cls(core().compile_model(graph, "CPU", settings(streams, precision)))

    @classmethod
    def from_bytes(cls, content: np.ndarray, streams: int, precision: str) -> "Network":
        shared = openvino.Tensor(content, shared_memory=True)
        return cls(core().import_model(shared, "CPU", settings(streams, precision)), content)

    def to_bytes(self) -> bytes:
        return self.compiled.export_model().getvalue()

    def __call__(self, pixels: np.ndarray) -> Arrays:
        if not hasattr(self.local, "request"):
            self.local.request = self.compiled.create_infer_request()
        # Started rather than run here, so that each stream keeps to its own share of the cores.
        self.local.request.start_async([pixels], share_inputs=True)
        self.local.request.wait()
        return [each.data.copy() for each in self.local.request.output_tensors]
