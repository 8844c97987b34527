"""Compiled networks on disk. An entry's name says all that it was made from."""

import hashlib
import json
import os
import sys
import tempfile
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from zoo.registry.plugins import installed

MAX_BYTES = 4 * 2**30
SUFFIX = ".compiled"
# What a graph passes through, beside the plugins.
CORE = ("zoo.registry", "zoo.models", "zoo.predict.eager", "zoo.predict.conversion")


def cache_folder() -> Path:
    return Path(os.environ.get("ZOO_CACHE") or user_cache_path("underwater-zoo", appauthor=False))


def source_digest() -> str:
    """The code that builds networks, and the version of every installed library."""
    registry, digest = installed(), hashlib.sha256()
    entries = (*registry.entries.values(), *(family.part for family in registry.families))
    targets = (getattr(entry, "target", None) for entry in entries)
    tops = {each.replace(":", ".").split(".")[0] for each in targets if isinstance(each, str)}
    for name in (*CORE, *sorted(tops)):
        if spec := find_spec(name):
            folders = map(Path, spec.submodule_search_locations or [])
            files = sorted(file for folder in folders for file in folder.rglob("*.py"))
            for file in files or [Path(str(spec.origin))]:
                digest.update(file.read_bytes())
    libraries = {each.name for place in sys.path for each in Path(place).glob("*.dist-info")}
    digest.update(" ".join(sorted(libraries)).encode())
    return digest.hexdigest()


class Cache:
    """The entries of one model: a file for each shape, which also names its own checksum."""

    def __init__(self, *facts: object) -> None:
        self.folder = cache_folder()
        self.key = hashlib.sha256(json.dumps([source_digest(), facts]).encode()).hexdigest()[:32]

    def entries(self, shape: tuple[int, ...] | None = None) -> list[Path]:
        sides = "x".join(map(str, shape)) if shape else "*"
        return list(self.folder.glob(f"{self.key}-{sides}-*{SUFFIX}"))

    def read(self, shape: tuple[int, ...]) -> tuple[np.ndarray, str] | None:
        """The network and its precision. A damaged entry is deleted."""
        for path in self.entries(shape):
            with suppress(OSError):
                content = np.fromfile(path, np.uint8)
                *_, precision, checksum = path.stem.split("-")
                if hashlib.sha256(content.data).hexdigest() == checksum:
                    with suppress(OSError):
                        path.touch()  # the least recently used go first
                    return content, precision
                path.unlink()
        return None

    def write(self, shape: tuple[int, ...], content: bytes, precision: str) -> None:
        """A full or read-only cache costs time, and nothing else."""
        checksum = hashlib.sha256(content).hexdigest()
        name = f"{self.key}-{'x'.join(map(str, shape))}-{precision}-{checksum}{SUFFIX}"
        with suppress(OSError):
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            for stale in self.entries(shape):
                stale.unlink()
            with tempfile.TemporaryDirectory(dir=self.folder) as holder:
                Path(holder, name).write_bytes(content)
                Path(holder, name).replace(self.folder / name)
            self.trim()

    def trim(self) -> None:
        sizes = ((path.stat(), path) for path in self.folder.glob(f"*{SUFFIX}"))
        total = 0
        for stat, path in sorted(sizes, key=lambda each: -each[0].st_mtime):
            total += stat.st_size
            if total > MAX_BYTES:
                path.unlink()
