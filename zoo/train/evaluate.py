"""Scores a model on a data set, by the same path that `zoo predict` takes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from zoo.data.dataset import open_splits, read_labels
from zoo.data.decode import Photo
from zoo.data.layouts import WHOLE, find_splits
from zoo.data.prediction import Prediction
from zoo.data.streams import Skipped, stream, tracked
from zoo.metrics.scorers import scorer_for
from zoo.models.loading import ModelLike, as_model
from zoo.predict.pipeline import predictions_with_photos
from zoo.predict.runtime import TorchRuntime
from zoo.registry.errors import UnknownName, ZooError


def scored_form(prediction: Prediction) -> np.ndarray:
    return prediction.map() if len(prediction.classes) == 1 else prediction.mask


def choose_split(data: Path, wanted: str | None) -> str:
    present = find_splits(data)
    if wanted is not None:
        if wanted.lower() not in present:
            raise UnknownName(f"split of {data}:", wanted, present)
        return wanted.lower()
    for split in ("test", "val", WHOLE):
        if split in present:
            return split
    raise ZooError(f"{data} has only a train split. To score that all the same, use --split train.")


def evaluate(
    model: ModelLike,
    data: str | Path,
    split: str | None = None,
    protocol: str = "plain",
    classes: Sequence[str] = (),
    device: str = "auto",
) -> dict[str, Any]:
    """Score `model` on the test split of `data`, else on val, else on an unsplit set whole.

    `classes` are the data's names for the model's classes, in order, where they differ. The result
    names its `split`, and lists under `skipped` the files that could not be scored.
    """
    runtime, skipped = TorchRuntime(as_model(model), device), Skipped()
    names = ([classes] if isinstance(classes, str) else list(classes)) or runtime.classes
    if len(names) != len(runtime.classes):
        raise ZooError(
            f"Give one name for each of the model's classes: {', '.join(runtime.classes)}."
        )
    scorer, split = scorer_for(names, protocol), choose_split(Path(data), split)
    masks = open_splits(Path(data), [split], skipped)
    try:
        selection = masks.legend.selection(names)
    except UnknownName as error:
        raise ZooError(f"{error} Give the data's names for its classes with --classes.") from None
    pairs = {pair.name: pair for pair in masks.splits[split]}

    def measure(result: tuple[Prediction, Photo]) -> Any:
        prediction, _ = result
        labels = read_labels(pairs[prediction.name], prediction.shape, masks.legend, selection)
        return scorer.measure(scored_form(prediction), labels)

    files = ((pair.photo, pair.name) for pair in pairs.values())
    rows = stream(measure, predictions_with_photos(runtime, files, skipped), skipped)
    scores = scorer.summary(tracked(rows, len(pairs), "Scoring"))
    context = {"split": split, "classes": names, "protocol": protocol}
    return {**scores, **context, "skipped": skipped.as_json()}
