"""From the network's outputs to detections. It needs no torch, so compiled models start quickly."""

import cv2
import numpy as np

import zoo

MASK_STRIDE = 4


def decode(arrays: list[np.ndarray], classes: int, limits: zoo.Limits) -> list[zoo.Detections]:
    results = []
    for candidates, prototypes in zip(*arrays, strict=True):
        confident = candidates[:, candidates[4 : 4 + classes].max(0) > limits.confidence].T
        centres, sizes, by_class, weights = np.split(confident, [2, 4, 4 + classes], axis=1)
        scores, labels, corners = by_class.max(1), by_class.argmax(1), centres - sizes / 2
        boxes = np.c_[corners, sizes].astype(float)
        survivors = cv2.dnn.NMSBoxesBatched(boxes, scores, labels.astype(np.int32), 0, limits.nms)
        kept = np.array(survivors, int)[: limits.detections]
        # Row by row: one large product would wake BLAS's threads, which then spin on every core.
        logits = (weights[kept] @ prototypes.swapaxes(0, 1)).swapaxes(0, 1)
        extents = np.c_[corners[kept], corners[kept] + sizes[kept]]
        results.append(zoo.Detections(extents, scores[kept], labels[kept], logits, MASK_STRIDE))
    return results
