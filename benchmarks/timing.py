"""Runs one process, and measures it."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Measured:
    seconds: float
    megabytes: float
    printed: str


def measure(arguments: Sequence[object], environment: Mapping[str, str] | None = None) -> Measured:
    """Of Python with these arguments. Its peak resident memory starts from this process's."""
    with tempfile.TemporaryFile("w+") as printed, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, *map(str, arguments)],
            stdout=printed,
            stderr=errors,
            env={**os.environ, **(environment or {})},
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, status
        printed.seek(0), errors.seek(0)
        if status:
            raise SystemExit(errors.read())
        unit = 2**20 if sys.platform == "darwin" else 2**10
        return Measured(seconds, usage.ru_maxrss / unit, printed.read())
