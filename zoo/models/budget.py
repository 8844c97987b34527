"""Stops a recipe or a config from building a network that would fill the memory."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from torch import nn
from torch.nn.modules.module import register_module_parameter_registration_hook

from zoo.registry.errors import ZooError

MAX_WEIGHTS, MAX_TENSORS = 8 * 10**9, 20_000


@contextmanager
def weight_budget(most: int, way_out: str) -> Iterator[None]:
    """Counts each tensor as a layer declares it, which is before its memory is touched."""
    weights, seen, builder = 0, 0, threading.get_ident()

    def count(_: nn.Module, __: str, parameter: nn.Parameter | None) -> None:
        nonlocal weights, seen
        if parameter is not None and not parameter.is_meta and threading.get_ident() == builder:
            weights, seen = weights + parameter.numel(), seen + 1
            if weights > most or seen > MAX_TENSORS:
                limit = f"{most:,} weights" if weights > most else f"{MAX_TENSORS:,} tensors"
                raise ZooError(f"The network would have over {limit}. {way_out}")

    with register_module_parameter_registration_hook(count):
        yield
