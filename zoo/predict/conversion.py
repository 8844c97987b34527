"""From torch to OpenVINO, and the check that nothing changed on the way."""

import warnings
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch
from torch.nn import functional as F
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


class ResizeByMatrices(TorchFunctionMode):
    """Runtimes disagree on antialiasing, which a transformer uses on its table of positions.

    It is a linear map along each axis, so the graph gets torch's own two matrices instead.
    """

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if not (func is F.interpolate and kwargs.get("antialias") and kwargs.get("size")):
            return func(*args, **kwargs)

        def matrix(old: int, new: int) -> torch.Tensor:
            found = func(torch.eye(old)[None, None], **{**kwargs, "size": (new, old)})
            return torch.from_numpy(found[0, 0].numpy())  # a trace keeps this as a constant

        sides = zip(args[0].shape[-2:], np.broadcast_to(kwargs["size"], 2), strict=True)
        rows, columns = (matrix(int(old), int(new)) for old, new in sides)
        return rows @ args[0] @ columns.T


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
        with ResizeByMatrices():
            traced = torch.jit.trace(eager.inference, example, check_trace=False)
        options = {"example_input": example, "input": [(list(shape), openvino.Type.u8)]}
        # On the main thread, the converter would catch Ctrl+C and report a fault of the model.
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(torch.no_grad()(openvino.convert_model), traced, **options).result()
