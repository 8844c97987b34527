"""MMSegmentation's ImageNet weights: fetched on request, checked, and cached."""

import hashlib
from http.client import HTTPException
from pathlib import Path
from pickle import UnpicklingError

import torch
from torch import nn

import zoo

SITE = "https://mmassets.onedl.ai/mmsegmentation/v0.5/pretrain"
RANDOM_START = (
    "start from random weights with pretrained=False (on the command line, --set pretrained=false)"
)


def fetch(checkpoint: str) -> Path:
    """Into torch's cache, where MMSegmentation keeps the same file."""
    url, path = (
        f"{SITE}/{checkpoint}",
        Path(torch.hub.get_dir(), "checkpoints", Path(checkpoint).name),
    )
    checksum = path.stem.rpartition("-")[2]
    if not path.is_file():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            torch.hub.download_url_to_file(url, str(path), checksum)
        except (OSError, HTTPException, RuntimeError) as error:
            raise zoo.ZooError(
                f"The pretrained weights {url} could not be fetched ({error}). Check the "
                f"connection, save your own copy as {path}, or {RANDOM_START}."
            ) from error
    if not hashlib.sha256(path.read_bytes()).hexdigest().startswith(checksum):
        raise zoo.ZooError(
            f"{path} does not have the SHA-256 in its name. Delete it and try again."
        )
    return path


def start_from_imagenet(body: nn.Module, checkpoint: str) -> None:
    """Every tensor of `body` must be there. The checkpoint's classifier is left over."""
    path = fetch(checkpoint)
    try:
        tensors = torch.load(path, "cpu", weights_only=True)
        missing = body.load_state_dict(
            tensors.get("state_dict", tensors), strict=False
        ).missing_keys
    except (UnpicklingError, RuntimeError) as error:
        raise zoo.ZooError(
            f"{path} holds more than tensors, or tensors that do not fit. You can {RANDOM_START}."
        ) from error
    if missing:
        raise zoo.ZooError(f"{path} lacks the tensor {missing[0]}. You can {RANDOM_START}.")
