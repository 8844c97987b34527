"""Keeps the allocator from slowing large arrays down."""

import ctypes
import platform
from functools import cache

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3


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
