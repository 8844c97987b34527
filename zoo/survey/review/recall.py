"""Recall, from the photos that a reviewer searched for missed colonies."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from zoo.metrics.intervals import clustered_wilson, jackknife_variance
from zoo.survey.review.sampling import numbered
from zoo.survey.review.tallies import CORRECT, Tally


class Searched(NamedTuple):
    """One photo. `missed` is the mean over the reviewers who searched it."""

    photo: str
    missed: float


def recall_of(searched: Sequence[Searched], tallies: Sequence[Tally]) -> dict[str, Any]:
    """Correct detections over those and the missed colonies, in the searched photos.

    A detection there that nobody judged is correct at the rate of those that were judged. So the
    interval leaves out in turn each searched photo, and each photo that the rate comes from.
    """
    photos = numbered([each.photo for each in searched] + [row.photo for row in tallies])
    count, rows = int(photos.max(initial=0)) + 1, photos[len(searched) :]
    inside = np.arange(count) < len(searched)
    correct, weight = (
        np.array([getattr(row, name) for row in tallies]) for name in (CORRECT, "weight")
    )
    judged = np.array([row.verdicts for row in tallies])
    by_photo = np.array(
        [
            np.bincount(rows, correct, count) * inside,
            np.bincount(rows, judged == 0, count) * inside,
            np.bincount(photos[: len(searched)], [each.missed for each in searched], count),
            np.bincount(rows, weight * correct, count),
            np.bincount(rows, weight * judged, count),
        ],
        float,
    )
    by_photo = by_photo[:, by_photo.any(0)]
    whole = by_photo.sum(1, keepdims=True)
    confirmed, unjudged, missed, right, seen = np.c_[whole, whole - by_photo]
    with np.errstate(invalid="ignore", divide="ignore"):
        found = confirmed + np.where(unjudged > 0, unjudged * right / seen, 0)
        recalls = found / (found + missed)
    result: dict[str, Any] = {"photos": len(searched), "missed": float(missed[0])}
    result |= dict.fromkeys(("found", "recall", "low", "high"))
    if np.isnan(recalls[0]):
        return result
    result |= {"found": float(found[0]), "recall": float(recalls[0])}
    colonies = by_photo[0] + by_photo[1] * right[0] / (seen[0] or 1) + by_photo[2]
    if np.count_nonzero(colonies) > 1 and np.isfinite(recalls).all():
        result["low"], result["high"] = clustered_wilson(
            float(recalls[0]),
            jackknife_variance(recalls[1:]),
            colonies[colonies > 0],
            float(colonies.sum()),
        )
    return result
