"""The weighted F-measure (Margolin et al., 2014), computed only near the object."""

import numpy as np

from zoo.data.opencv import cv2
from zoo.metrics.measures import EPSILON, INSIDE, OUTSIDE, Tally

RADIUS, SIGMA = 3, 5
HALF_LIFE = 5
# Beyond this many pixels from the object, a false pixel's weight is within a millionth of 2.
FAR = 20 * HALF_LIFE
REACH = RADIUS + 1
# Nearest first, with ties broken as SciPy's distance transform breaks them.
NEIGHBOURS = sorted(
    ((dy, dx) for dy in range(-REACH, REACH + 1) for dx in range(-REACH, REACH + 1)),
    key=lambda step: (step[0] ** 2 + step[1] ** 2, step[1], step[0]),
)


def around(inside: np.ndarray, margin: int) -> tuple[slice, slice]:
    x, y, width, height = cv2.boundingRect(inside)
    return np.s_[max(y - margin, 0) : y + height + margin, max(x - margin, 0) : x + width + margin]


def missed(error: np.ndarray, inside: np.ndarray) -> float:
    """The object's summed error, where a pixel is forgiven down to its neighbourhood's mean."""
    rim = cv2.dilate(inside, np.ones((2 * RADIUS + 1,) * 2, np.uint8)) - inside
    padded, spread = np.pad(inside, REACH), np.pad(error, REACH)
    known, values = padded.ravel(), spread.ravel()
    waiting = np.flatnonzero(np.pad(rim, REACH))
    for dy, dx in NEIGHBOURS:  # each rim pixel takes the error of the nearest object pixel
        if not waiting.size:
            break
        neighbour = waiting + (dy * padded.shape[1] + dx)
        found = known[neighbour] > 0
        values[waiting[found]] = values[neighbour[found]]
        waiting = waiting[~found]
    window = (2 * RADIUS + 1,) * 2
    local = cv2.GaussianBlur(spread, window, SIGMA)[REACH:-REACH, REACH:-REACH]
    return cv2.mean(np.minimum(error, local), inside)[0] * cv2.countNonZero(inside)


def weighted_f(tally: Tally, grey: np.ndarray, truth: np.ndarray) -> float:
    area = tally.counts[INSIDE].sum()
    if not area:
        return 0.0
    levels, inside = tally.levels.astype(np.float32), (truth == INSIDE).view(np.uint8)
    close = around(inside, RADIUS)
    true = area - missed(cv2.LUT(grey[close], 1 - levels), inside[close])
    # A false pixel weighs 2, less a discount that halves every five pixels from the object.
    near = around(inside, FAR)
    distance = cv2.distanceTransform(1 - inside[near], cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    discount = np.exp2(np.minimum(distance, FAR, out=distance) / -HALF_LIFE, out=distance)
    discount *= cv2.LUT(grey[near], levels) * (truth[near] == OUTSIDE)
    false = 2 * (tally.counts[OUTSIDE] @ tally.levels) - discount.sum(dtype=np.float64)
    recall, precision = true / area, true / (true + false + EPSILON)
    return float(2 * recall * precision / (recall + precision + EPSILON))
