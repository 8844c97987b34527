"""Where a model runs."""

import torch

from zoo.registry.errors import UnknownName, ZooError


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
