"""Where a model runs."""

import ctypes
import platform
from functools import cache

import torch

from zoo.registry.errors import UnknownName, ZooError

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3


def pick_device(name: str = "auto") -> torch.device:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.mps.is_available(), "cpu": True}
    if name == "auto":
        return torch.device(next(kind for kind in present if present[kind]))
    kind, _, index = name.lower().partition(":")
    if kind not in present or (index and not (kind == "cuda" and index.isdecimal())):
        raise UnknownName("device", name, ["auto", *present, "cuda:1"])
    if not present[kind] or (index and int(index) >= torch.cuda.device_count()):
        raise ZooError(f"This machine has no device {name!r}. Use auto or cpu.")
    return torch.device(name.lower())


@cache
def reuse_freed_memory(limit: int) -> None:
    """Let glibc keep freed blocks of up to `limit` bytes for the next step.

    By default it hands each large tensor back to the kernel, and faulting those pages in again
    takes over a third of a training step on the CPU.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_MMAP_THRESHOLD, limit)
        mallopt(M_TRIM_THRESHOLD, limit)
