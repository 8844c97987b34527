"""The size and shape of one instance."""

import hashlib
import math
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from zoo.data.opencv import cv2
from zoo.data.spans import ROW, Spans, uncovered
from zoo.predict.stitching import Found
from zoo.survey.records import Detection

# Steps (x, y) between pixels, in order of angle over half a turn.
STEPS = np.array([(1, 0), (2, 1), (1, 1), (1, 2), (0, 1), (-1, 2), (-1, 1), (-2, 1)])
SHIFTS = STEPS[:, 1] * ROW + STEPS[:, 0]
Sides = tuple[float, float]


@lru_cache(64)
def crossing_lengths(pixel: Sides) -> np.ndarray:
    """The length of outline that one crossing stands for, along each of `STEPS`."""
    x, y = (STEPS * pixel).T
    angles = np.arctan2(y, x)
    around = np.concatenate([angles[-1:] - np.pi, angles, angles[:1] + np.pi])
    return (around[2:] - around[:-2]) / 4 * pixel[0] * pixel[1] / np.hypot(x, y)


def perimeter(spans: Spans, pixel: Sides = (1.0, 1.0)) -> float:
    """Crofton's formula, holes included. Counting pixel edges would add 27% to a circle."""
    total = 0.0
    for shift, length in zip(SHIFTS.tolist(), crossing_lengths(pixel).tolist(), strict=True):
        edges = np.concatenate([spans.edges, spans.edges + shift])
        edges.sort(kind="stable")
        total += length * int((edges[1::2] - edges[::2]).sum())
    return total


def diameter(spans: Spans, pixel: Sides = (1.0, 1.0)) -> float:
    """The longest distance across: between the farthest pixel centres, plus a pixel."""
    ends = spans.edges.copy()
    ends[1::2] -= 1
    y, x = np.divmod(ends, ROW)
    hull = cv2.convexHull(np.stack([x, y], axis=1).astype(np.int32))[:, 0]
    places = hull[:, 0] * pixel[0] + 1j * hull[:, 1] * pixel[1]
    return float(np.abs(places[:, None] - places).max()) + math.sqrt(pixel[0] * pixel[1])


def centroid(spans: Spans) -> tuple[float, float]:
    """The top left pixel's centre is (0.5, 0.5)."""
    y, x = np.divmod(spans.edges[::2], ROW)
    lengths = spans.edges[1::2] - spans.edges[::2]
    return float((x + lengths / 2) @ lengths) / spans.area, int(y @ lengths) / spans.area + 0.5


def measured(found: Found, image: str, number: int, salt: str, own: int) -> Detection:
    """`salt` stands for the file's content and the model, so that other ones give other ids."""
    spans = found.spans
    identity = hashlib.sha256(ascii((salt, image, number, found.label)).encode())
    identity.update(spans.edges.astype("<i8", copy=False).tobytes())
    return Detection(
        identity.hexdigest()[:20],
        image,
        found.label,
        found.score,
        *spans.box,
        spans.area,
        own,
        perimeter(spans),
        diameter(spans),
        *centroid(spans),
        found.cut,
        spans.packed(),
    )


def all_measured(objects: Iterable[Found], image: str, salt: str) -> list[Detection]:
    """A shared pixel is cover of the most confident, or among equals of the smallest."""
    ranked: Sequence[Found] = sorted(objects, key=lambda each: (-each.score, each.spans.area))
    owned = uncovered([each.spans for each in ranked]).tolist()
    return [
        measured(found, image, number, salt, owned[number]) for number, found in enumerate(ranked)
    ]
