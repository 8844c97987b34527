"""What a photo looks like: its faults, and a signature that near-duplicates share."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from zoo.data.decode import read_photo, resize
from zoo.data.files import sha256_of
from zoo.data.opencv import cv2

# Faults are judged at about the size that a model sees.
JUDGED_SIDE = 384
TINY_SIDE = 100
DARK_LEVEL = 70
TURBID_CONTRAST = 28
BLURRED_DETAIL = 0.3
BANDS = 12
ALIKE = 0.8
BLOCK = 1024


@dataclass(frozen=True)
class Look:
    checksum: str
    signature: np.ndarray
    faults: list[str]


def signature_of(grey: np.ndarray) -> np.ndarray:
    """The coarse structure, as a unit vector. Exposure, colour and size do not change it."""
    bands = cv2.dct(resize(grey, 48, 48))[:BANDS, :BANDS]
    frequency = np.hypot(*np.indices(bands.shape))
    # Weighted against the lowest bands: most dive photos are bright above and dark below.
    weighted = np.cbrt(bands * frequency * (frequency > 1.5) * (np.abs(bands) > 0.5)).ravel()
    return (weighted / max(np.linalg.norm(weighted), 1e-6)).astype(np.float32)


def faults_of(pixels: np.ndarray, grey: np.ndarray, shape: tuple[int, int]) -> list[str]:
    if min(shape) < TINY_SIDE:
        return ["tiny"]
    # By the brightest channel, or all deep blue water would be dark.
    if np.percentile(np.maximum.reduce(cv2.split(pixels)), 99) < DARK_LEVEL:
        return ["dark"]
    softer, softest, light = (cv2.GaussianBlur(grey, (0, 0), sigma) for sigma in (1, 3, 12))
    if np.ptp(np.percentile((softer - light)[::2, ::2], [0.5, 99.5])) < TURBID_CONTRAST:
        return ["turbid"]
    # The sharpest edges decide, so a sharp animal before a soft background passes.
    fine, coarse = (np.percentile(np.abs(each), 99.5) for each in (grey - softer, grey - softest))
    return ["blurred"] if fine < BLURRED_DETAIL * coarse else []


def look_at(path: Path) -> Look:
    photo = read_photo(path, JUDGED_SIDE)
    scale = min(JUDGED_SIDE / max(photo.shape), 1)
    pixels = resize(photo.pixels, *(max(round(side * scale), 1) for side in photo.shape))
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32)
    return Look(sha256_of(path), signature_of(grey), faults_of(pixels, grey, photo.shape))


def alike_pairs(looks: Sequence[Look | None]) -> list[tuple[int, int]]:
    """Each photo with the earlier ones that are its copies or near-copies, mirrored or not."""
    blank = np.zeros(BANDS**2, np.float32)
    signatures = np.array([look.signature if look else blank for look in looks]).reshape(
        -1, BANDS**2
    )
    mirrored = signatures * np.tile(np.array([1, -1], np.float32), BANDS**2 // 2)
    first_with: dict[str, int] = {}
    pairs = [(first_with.setdefault(look.checksum, i), i) for i, look in enumerate(looks) if look]
    for start in range(0, len(looks), BLOCK):
        earlier = signatures[: start + BLOCK].T
        likeness = np.maximum(
            *(each[start : start + BLOCK] @ earlier for each in (signatures, mirrored))
        )
        rows, columns = np.nonzero(likeness >= ALIKE)
        pairs += zip(columns.tolist(), (rows + start).tolist(), strict=True)
    return [(a, b) for a, b in pairs if a < b]


def grouped(count: int, pairs: list[tuple[int, int]]) -> list[list[int]]:
    """The sets of indices that `pairs` join, single ones included."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(len(pairs)), np.array(pairs, int).reshape(-1, 2).T), (count, count))
    groups: dict[int, list[int]] = {}
    for index, group in enumerate(connected_components(links, directed=False)[1]):
        groups.setdefault(group, []).append(index)
    return list(groups.values())
