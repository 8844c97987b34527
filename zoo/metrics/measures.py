"""The measures of one grey map against one binary mask.

All but the weighted F-measure depend only on how many pixels of each grey level lie inside and
outside the object, so they are computed from those counts.
"""

from dataclasses import dataclass

import numpy as np

from zoo.data.opencv import cv2

EPSILON = float(np.spacing(1))
OUTSIDE, INSIDE = 0, 1


@dataclass(frozen=True)
class Tally:
    """`counts[side, grey]` pixels, and the probability `levels[grey]` that each grey stands for."""

    counts: np.ndarray
    levels: np.ndarray

    @property
    def pixels(self) -> float:
        return float(self.counts.sum())

    @property
    def object_share(self) -> float:
        return float(self.counts[INSIDE].sum()) / self.pixels

    @property
    def mean(self) -> float:
        return float(self.counts.sum(0) @ self.levels) / self.pixels

    def at_least(self, threshold: float) -> np.ndarray:
        """False and true positives at one threshold."""
        return self.counts[:, self.levels >= threshold].sum(1)

    def at_every_threshold(self) -> np.ndarray:
        steps = (self.levels * 255).astype(np.uint8)
        return np.stack([np.bincount(steps, side, 256)[::-1].cumsum() for side in self.counts])


def count_levels(grey: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """`truth` is 0, 1, or 255 where unlabelled. Those pixels are not counted."""
    if not grey.size:
        return np.zeros((2, 256))
    return cv2.calcHist([truth, grey], [0, 1], None, [2, 256], [0, 2, 0, 256]).astype(np.float64)


def mean_absolute_error(tally: Tally) -> float:
    errors = tally.counts[OUTSIDE] @ tally.levels + tally.counts[INSIDE] @ (1 - tally.levels)
    return float(errors) / tally.pixels


def intersection_over_union(tally: Tally, positives: np.ndarray) -> float:
    false, true = positives
    return float(np.mean(true / np.maximum(tally.counts[INSIDE].sum() + false, 1)))


def e_measure(tally: Tally, positives: np.ndarray) -> float:
    """Enhanced alignment (Fan et al., 2018), averaged over the thresholds in `positives`."""
    false, true = positives
    outside, inside = tally.counts.sum(1)
    if not (outside and inside):
        total = true if inside else outside - false
    else:
        predicted_share, total = (false + true) / tally.pixels, 0
        cells = ((true, 1, 1), (false, 1, 0), (inside - true, 0, 1), (outside - false, 0, 0))
        for pixels, predicted, actual in cells:
            a, b = predicted - predicted_share, actual - tally.object_share
            total = total + pixels * (2 * a * b / (a**2 + b**2 + EPSILON) + 1) ** 2 / 4
    # The published code divides by one pixel too few, and every published table follows it.
    return float(np.mean(total)) / max(tally.pixels - 1, 1)


def object_similarity(counts: np.ndarray, agreement: np.ndarray) -> float:
    mean = counts @ agreement / counts.sum()
    deviation = np.sqrt(counts @ (agreement - mean) ** 2 / max(counts.sum() - 1, 1))
    return float(2 * mean / (mean**2 + 1 + deviation + EPSILON))


def region_similarity(region: Tally) -> float:
    x, y, degrees = region.mean, region.object_share, region.pixels - 1 + EPSILON
    used = region.counts.sum(0)
    # Exactly zero for a flat map: rounding error would otherwise decide the branch below.
    centred = (region.levels - x) * (np.count_nonzero(used) > 1)
    variances = (used @ centred**2 + region.pixels * y * (1 - y)) / degrees
    covariance = (region.counts[INSIDE] * (1 - y) - region.counts[OUTSIDE] * y) @ centred / degrees
    numerator, denominator = 4 * x * y * covariance, (x**2 + y**2) * variances
    return float(numerator / (denominator + EPSILON) if numerator else denominator == 0)


def s_measure(tally: Tally, grey: np.ndarray, truth: np.ndarray) -> float:
    """Structure measure (Fan et al., 2017), with objects and regions weighted equally."""
    share = tally.object_share
    if share in (0, 1):
        return tally.mean if share else 1 - tally.mean
    objects = share * object_similarity(tally.counts[INSIDE], tally.levels)
    objects += (1 - share) * object_similarity(tally.counts[OUTSIDE], 1 - tally.levels)
    moments = cv2.moments((truth == INSIDE).view(np.uint8), binaryImage=True)
    x, y = (round(moments[name] / moments["m00"]) + 1 for name in ("m10", "m01"))
    quadrants = [
        Tally(count_levels(grey[rows, columns], truth[rows, columns]), tally.levels)
        for rows in (np.s_[:y], np.s_[y:])
        for columns in (np.s_[:x], np.s_[x:])
    ]
    regions = sum(each.pixels * region_similarity(each) for each in quadrants if each.pixels)
    return max(0.0, (objects + regions / tally.pixels) / 2)
