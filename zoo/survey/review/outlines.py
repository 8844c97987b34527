"""Detections as the page draws them. Only what is put here can reach the browser."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from zoo.data.instance import trimmed
from zoo.data.instances.shapes import outlines
from zoo.data.opencv import cv2
from zoo.survey.pictures import fitted
from zoo.survey.records import Detection
from zoo.survey.review.assignment import Assignment
from zoo.survey.review.scenes import Scene

# A mask is traced at no more than this size, and smoothed by this many of its pixels.
TRACED_SIDE, SMOOTHING = 1024, 0.8
# Two detections may be one colony if they share this much of the smaller.
TWIN_SHARE = 0.2


def rings_of(detection: Detection) -> list[list[float]]:
    """Outer rings and holes, each as x, y, x, y..."""
    box, shape = detection.box, fitted(detection.box, TRACED_SIDE)
    traced = trimmed(0, 0, detection.spans.sampled(box, shape))
    scale = np.subtract(box[2:], box[:2]) / shape[::-1]
    rings = []
    for ring in (ring for piece in (outlines(traced) if traced else []) for ring in piece):
        smooth = cv2.approxPolyDP(ring.astype(np.int32), SMOOTHING, True)[:, 0]
        points = (smooth if len(smooth) > 3 else ring) * scale + box[:2]
        rings.append(points.round(1).ravel().tolist())
    return rings


def twins_of(owner: Assignment, detection: Detection) -> list[Detection]:
    """Overlapping detections of its taxon, if their ids come first.

    So of a colony that is outlined twice, exactly one outline looks like the duplicate.
    """
    query = """SELECT * FROM detections WHERE image = ? AND id < ? AND confidence >= ?
        AND box_right > ? AND box_bottom > ? AND box_left < ? AND box_top < ? ORDER BY id"""
    values = detection.image, detection.id, owner.plan.confidence, *detection.box
    taxon_of, spans = owner.counting.taxa.get, detection.spans
    return [
        other
        for other in (Detection(*row) for row in owner.store.db.execute(query, values))
        if taxon_of(other.label) == taxon_of(detection.label)
        and other.id in owner.enrolled
        and spans.shared(other.spans) >= TWIN_SHARE * min(other.area_px, detection.area_px)
    ]


def named_outlines(
    owner: Assignment, scene: Scene, taxa: Sequence[str], blind: bool
) -> list[dict[str, Any]]:
    """All that the survey counts in a scene. By id, since the store's order is by confidence."""
    query = """SELECT detections.*, taxon FROM colonies JOIN detections USING (id)
        WHERE colonies.image = ? AND box_right > ? AND box_bottom > ? AND box_left < ?
        AND box_top < ? ORDER BY id"""
    found = []
    for *row, taxon in owner.store.db.execute(query, (scene.image.name, *scene.frame)):
        each, hue = Detection(*row), taxa.index(taxon) if taxon in taxa else 0
        shown = {"taxon": taxon, "hue": hue, "box": each.box, "rings": rings_of(each)}
        found.append(shown if blind else shown | {"confidence": each.confidence})
    return found
