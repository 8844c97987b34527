"""From torch to OpenVINO, and the check that nothing changed on the way."""

import warnings
from typing import Any

import numpy as np
import torch
from torch.overrides import TorchFunctionMode

from zoo.predict.eager import TorchRuntime
from zoo.predict.openvino_library import openvino
from zoo.predict.runtime import Arrays

# Of each value's size plus one. In 32 bits for the worst value; in 16 bits on average.
EXACT_TOLERANCE, REDUCED_TOLERANCE = 2e-3, 1e-2
READS = {
    *("__array__", "__bool__", "__contains__", "__float__", "__index__", "__int__"),
    *("allclose", "equal", "is_nonzero", "item", "numpy", "tolist"),
}


class Unconvertible(Exception):
    pass


class RefuseReads(TorchFunctionMode):
    """A trace would keep the values of one photo wherever Python code reads a tensor."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if getattr(func, "__name__", "") in READS:
            raise Unconvertible(f"Python code reads the values of a tensor, with {func.__name__}")
        return func(*args, **(kwargs or {}))


def differences(expected: Arrays, found: Arrays) -> np.ndarray:
    if [each.shape for each in expected] != [each.shape for each in found]:
        return np.array([np.inf])
    pairs = zip(expected, found, strict=True)
    relative = [(abs(np.subtract(b, a, dtype="f4")) / (abs(a) + 1)).ravel() for a, b in pairs]
    return np.nan_to_num(np.concatenate(relative), nan=np.inf)


def agree(expected: Arrays, found: Arrays, precision: str = "f32") -> bool:
    gaps = differences(expected, found)
    return gaps.max() <= EXACT_TOLERANCE if precision == "f32" else gaps.mean() <= REDUCED_TOLERANCE


def noise(shape: tuple[int, ...]) -> np.ndarray:
    """What converters are shown. If one keeps a value of it, a check on any picture fails."""
    return np.random.default_rng(0).integers(0, 256, shape, np.uint8)


@torch.no_grad()
def to_openvino(eager: TorchRuntime, shape: tuple[int, ...]) -> Any:
    """A graph for inputs of this one shape."""
    example = torch.from_numpy(noise(shape))
    eager.inference(example)  # a part may prepare itself for a new shape
    with RefuseReads():
        eager.inference(example)
    with warnings.catch_warnings(action="ignore"):  # that the shape is fixed, as it is meant to be
        traced = torch.jit.trace(eager.inference, example, check_trace=False)
        return openvino.convert_model(
            traced, example_input=example, input=[(list(shape), openvino.Type.u8)]
        )
