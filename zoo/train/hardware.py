"""A Lightning trainer for the hardware at hand."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pytorch_lightning as pl
import torch
from pytorch_lightning.strategies import DDPStrategy

from zoo.models.devices import pick_device
from zoo.registry.errors import UnknownName, ZooError

PRECISIONS = {"fp32": "32-true", "bf16": "bf16-mixed", "fp16": "16-mixed"}


def best_precision(device: torch.device) -> str:
    """Reduced precision only where the hardware has it: emulated, it is slower."""
    if device.type == "cuda":
        return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    return "bf16" if device.type == "cpu" and torch.cpu._is_avx512_bf16_supported() else "fp32"


def make_trainer(device: str, devices: int, nodes: int, precision: str) -> pl.Trainer:
    chosen = pick_device(device)
    if precision != "auto" and precision not in PRECISIONS:
        raise UnknownName("precision", precision, ["auto", *PRECISIONS])
    present = {"cuda": torch.cuda.device_count(), "mps": 1}.get(chosen.type, devices)
    first = chosen.index or 0
    if nodes < 1 or not 1 <= devices <= present - first:
        raise ZooError(
            f"Cannot train on {devices} {chosen.type} devices in each of {nodes} machines."
        )
    mode: Any = PRECISIONS[best_precision(chosen) if precision == "auto" else precision]
    return pl.Trainer(
        accelerator=chosen.type,
        devices=list(range(first, first + devices)) if chosen.type == "cuda" else devices,
        num_nodes=nodes,
        # Some backbones hold layers that their feature maps never pass through.
        strategy=DDPStrategy(find_unused_parameters=True) if devices * nodes > 1 else "auto",
        precision=mode,
        max_epochs=-1,  # the module stops itself, by epochs or by time
        use_distributed_sampler=False,
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    )


@contextmanager
def quiet_lightning() -> Iterator[None]:
    """Its banners and advice are about settings that a recipe's author does not control."""
    loggers = [logging.getLogger(name) for name in ("pytorch_lightning", "lightning_fabric")]
    levels = [logger.level for logger in loggers]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="(pytorch_lightning|lightning_fabric)")
        try:
            for logger in loggers:
                logger.setLevel(logging.ERROR)
            yield
        finally:
            for logger, level in zip(loggers, levels, strict=True):
                logger.setLevel(level)
