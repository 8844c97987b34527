"""Scores a model on a data set, by the same path that `zoo predict` takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from zoo.data.class_names import name_key
from zoo.data.datasets import DataSource
from zoo.data.decode import Photo
from zoo.data.detections import Limits
from zoo.data.instances.instance_set import InstanceSet
from zoo.data.layouts import WHOLE
from zoo.data.prediction import Prediction
from zoo.data.streams import Skipped, stream, tracked
from zoo.data.taxonomy import GROWTH_FORM
from zoo.metrics.instances import InstanceScorer
from zoo.metrics.intervals import bootstrap
from zoo.metrics.points import PointScorer
from zoo.metrics.reports import write_reports
from zoo.metrics.scorers import scored_form, scorer_for
from zoo.models.loading import ModelLike
from zoo.predict.choice import open_runtime
from zoo.predict.pipeline import predictions_with_photos
from zoo.registry.errors import UnknownName, ZooError


def choose_split(source: DataSource, wanted: str | None) -> str:
    if wanted is not None:
        if wanted.lower() not in source.splits:
            raise UnknownName(f"split of {source.path}:", wanted, source.splits)
        return wanted.lower()
    for split in ("test", "val", WHOLE):
        if split in source.splits:
            return split
    raise ZooError(f"{source.path} has only a train split. To score it anyway, use --split train.")


@dataclass(frozen=True)
class Evaluation:
    """The `scores`, and the `rows` by photo that the `scorer` summed them from."""

    scores: dict[str, Any]
    scorer: Any
    rows: dict[Path, Any]


def intervals(scorer: Any, rows: list[Any]) -> dict[str, dict[str, float]]:
    """The 95% interval of each main score, from resampling the photos."""
    if len(rows) < 2:
        return {}
    found = bootstrap({"": [scorer.reweighted(rows)]}, len(rows))[0][""]
    return {
        key: {"low": each["low"], "high": each["high"]}
        for key, each in found.items()
        if each["mean"] is not None
    }


def evaluation(
    model: ModelLike,
    data: str | Path,
    split: str | None = None,
    protocol: str = "plain",
    classes: Sequence[str] = (),
    level: str | None = None,
    taxonomy: str | Path | None = None,
    confidence: float = Limits.confidence,
    nms: float = Limits.nms,
    max_detections: int = Limits.detections,
    device: str = "auto",
    runtime: str = "auto",
    precision: str = "fp32",
    degrade: str | None = None,
) -> Evaluation:
    change = None
    if degrade:  # it needs torch, which a compiled model otherwise starts without
        from zoo.predict.enhance import degrader

        change = degrader(degrade)
    limits = confidence, nms, max_detections
    running = open_runtime(model, None, device, *limits, runtime, precision)
    recipe, own, skipped = running.recipe, running.classes, Skipped()
    source = DataSource(data, recipe.detects, taxonomy=taxonomy)
    table = source.table
    rename = partial(table.at, level or recipe.level)
    given = ([classes] if isinstance(classes, str) else list(classes)) or own
    if len(given) != len(own):
        raise ZooError(f"Give one name for each of the model's classes: {', '.join(own)}.")
    renamed = [rename(name) for name in given]
    names = list(dict.fromkeys(renamed))
    scorer = PointScorer(names) if source.points else scorer_for(names, protocol)
    if recipe.detects:
        scorer = InstanceScorer(names, groups=[table.lookup(name, GROWTH_FORM) for name in names])
    split = choose_split(source, split)
    truth: Any = source.open([split], skipped, rename)
    try:
        truth.require(names)
    except UnknownName as error:
        raise ZooError(
            f"{error} Give the data's names for the model's classes with --classes."
        ) from None
    items, floors = {item.name: item for item in truth.splits[split]}, {}

    def measure(result: tuple[Prediction, Photo]) -> tuple[Path, Any]:
        prediction = result[0]
        if prediction.detections and len(prediction.detections.scores) >= max_detections:
            floors[prediction.name] = prediction.detections.scores[-1]
        if len(names) < len(own):
            prediction = prediction.merged(renamed, nms)
        true = truth.truth(items[prediction.name], prediction.shape, names)
        return prediction.path, scorer.measure(scored_form(prediction), true)

    files = ((item.photo, item.name) for item in items.values())
    predicted = predictions_with_photos(running.expect(len(items)), files, skipped, change)
    measured = stream(measure, predicted, skipped)
    rows = dict(tracked(measured, len(items), "Scoring"))
    scores = scorer.summary(rows.values()) | {"split": split, "classes": names}
    if isinstance(truth, InstanceSet):
        # Nearly every photo fills the cap with faint detections. It matters only above the cut.
        cut = scores["confidence"] or 1
        scores["capped"] = sorted(name for name, floor in floors.items() if floor > cut)
        known = set(map(name_key, names))
        scores["unscored_classes"] = [name for name in truth.classes if name_key(name) not in known]
    else:
        scores |= {} if source.points else {"protocol": protocol}
        scores["intervals"] = intervals(scorer, list(rows.values()))
    return Evaluation({**scores, "skipped": skipped.as_json()}, scorer, rows)


def evaluate(
    model: ModelLike, data: str | Path, out: str | Path | None = None, **options: Any
) -> dict[str, Any]:
    """Score `model` on the test split of `data`, else on val, else on an unsplit set whole.

    The result names its `split`, and lists under `skipped` the files that could not be scored.
    `out` is a folder for tables and plots. The options are:

    - `split`, `protocol`, `device` and `runtime`;
    - `precision`: `fp32`, so that scores do not depend on the hardware, or `auto` as in `predict`;
    - `degrade`: an augmentation, such as `murk`, to change each photo by first;
    - `classes`: the data's names for the model's classes, in order, where they differ;
    - `level` and `taxonomy`: score at a coarser level, such as `genus`;
    - for a detector, `confidence`, `nms` and `max_detections`.
    """
    result = evaluation(model, data, **options)
    if out is not None:
        write_reports(
            Path(out), Path(data), result.scores, result.scorer, list(result.rows.values())
        )
    return result.scores
