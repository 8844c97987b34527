"""`zoo.compare`: several models on one split, with intervals, speed and size."""

import json
import logging
import re
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from zoo.data.class_names import name_key
from zoo.data.datasets import DataSource
from zoo.data.layouts import WHOLE
from zoo.data.outputs import output_folder
from zoo.data.tables import table_csv
from zoo.metrics.intervals import bootstrap
from zoo.metrics.reports import comparison_png
from zoo.models.folder import is_on_hub
from zoo.models.loading import load
from zoo.models.model import Model
from zoo.predict.pipeline import predict
from zoo.registry.errors import ZooError
from zoo.registry.plugins import installed
from zoo.registry.recipe import Recipe, resolve_recipe
from zoo.registry.table import Weights
from zoo.train.evaluate import Evaluation, choose_split, evaluation
from zoo.train.fit import train

log = logging.getLogger(__name__)
TIMED_PHOTOS = 16


def is_trained(name: str) -> bool:
    registry, path = installed(), Path(name)
    if name in registry.entries:
        return isinstance(registry.entries[name], Weights)
    return is_on_hub(name) or path.is_dir() or path.suffix.lower() in registry.importers


def speed_and_size(model: Model, photos: list[Path], device: str) -> dict[str, Any]:
    """From file to instances, on the second of two passes."""
    for _ in range(2):
        predictions = predict(model, photos, device=device, runtime="torch")
        start = time.perf_counter()
        count = len([prediction.instances for prediction in predictions])
    return {
        "ms_per_photo": 1000 * (time.perf_counter() - start) / count,
        "parameters": sum(each.numel() for each in model.parameters()),
        "megabytes": sum(each.nbytes for each in model.state_dict().values()) / 1e6,
    }


def write_comparison(out: Path, data: Path, result: dict[str, Any]) -> None:
    rows = []
    for name, each in result["models"].items():
        scores = {
            key if part == "mean" else f"{key}_{part}": value
            for key, bounds in each["scores"].items()
            for part, value in bounds.items()
        }
        facts = {key: value for key, value in each.items() if key not in ("scores", "by_seed")}
        rows.append({"model": name, "seeds": len(each["by_seed"]), **scores, **facts})
    with output_folder(out) as folder:
        folder.write("comparison.json", data, json.dumps(result, indent=2).encode())
        folder.write("comparison.csv", data, table_csv(rows))
        folder.write("differences.csv", data, table_csv(result["differences"]))
        folder.write("comparison.png", data, comparison_png(result["models"], result["score"]))


def compare(
    models: Sequence[str | Path],
    data: str | Path,
    out: str | Path | None = None,
    *,
    seeds: int = 1,
    minutes: float | None = None,
    settings: Mapping[str, Any] | None = None,
    split: str | None = None,
    level: str | None = None,
    taxonomy: str | Path | None = None,
    device: str = "auto",
) -> dict[str, Any]:
    """Score trained models, and recipes once they are trained with each of `seeds`, on one split.

    Runs go in `out`, and the same call resumes them. If the scored split is val, no run sees it.
    """
    names, changes = (
        list(map(str, models)),
        {**(settings or {}), **({"level": level} if level else {})},
    )
    if not names or len(set(names)) < len(names) or seeds < 1:
        raise ZooError("Name each model once, and ask for at least one seed.")
    entries: dict[str, Model | Recipe] = {
        name: load(name) if is_trained(name) else resolve_recipe(name, changes) for name in names
    }
    recipes = [each.recipe if isinstance(each, Model) else each for each in entries.values()]
    if len({recipe.detects for recipe in recipes}) > 1:
        raise ZooError("Detectors and segmenters have different scores. Compare each kind apart.")
    split = choose_split(DataSource(data, recipes[0].detects), split)
    if any(isinstance(each, Recipe) for each in entries.values()):
        if split in (WHOLE, "train"):
            raise ZooError(
                f"{data} has no val or test photos to score on. Run `zoo data split` first."
            )
        if out is None:
            raise ZooError("Recipes have to be trained, so give a folder for the runs with --out.")
        if split == "val":
            changes["hold_out_val"] = True

    results: dict[str, list[Evaluation]] = {name: [] for name in names}
    facts, skipped = {}, []
    for place, (name, entry) in enumerate(entries.items(), start=1):
        for seed in range(seeds if isinstance(entry, Recipe) else 1):
            if isinstance(entry, Recipe):
                log.info("%s, seed %d", name, entry.seed + seed)
                label = re.sub(r"[^\w.+-]", "_", Path(name).name)
                run = train(
                    name,
                    data,
                    Path(out or "", f"{place}-{label}", f"seed-{entry.seed + seed}"),
                    minutes=minutes,
                    resume=True,
                    taxonomy=taxonomy,
                    device=device,
                    settings={**changes, "seed": entry.seed + seed},
                )
                skipped += run.skipped.as_json()
            model = run.model if isinstance(entry, Recipe) else entry
            found = evaluation(model, data, split, level=level, taxonomy=taxonomy, device=device)
            results[name].append(found)
            skipped += found.scores["skipped"]
        facts[name] = speed_and_size(model, list(found.rows)[:TIMED_PHOTOS], device)

    result = summarise(results, facts) | {"split": split}
    result["skipped"] = list({each["file"]: each for each in skipped}.values())
    if out is not None:
        write_comparison(Path(out), Path(data), result)
    return result


def summarise(results: dict[str, list[Evaluation]], facts: dict[str, Any]) -> dict[str, Any]:
    first = next(iter(results.values()))[0]
    for name, (each, *_) in results.items():
        if set(map(name_key, each.scores["classes"])) != set(
            map(name_key, first.scores["classes"])
        ):
            raise ZooError(
                f"{name} has other classes than {next(iter(results))}, so their scores do not "
                "compare. Score both at one --level."
            )
    photos = [
        photo
        for photo in first.rows
        if all(photo in one.rows for each in results.values() for one in each)
    ]
    scoring = {
        name: [one.scorer.reweighted([one.rows[photo] for photo in photos]) for one in each]
        for name, each in results.items()
    }
    scores, differences = bootstrap(scoring, len(photos))
    key = next(iter(next(iter(scores.values()))))
    models = {
        name: {"scores": scores[name], "by_seed": [one.scores[key] for one in each], **facts[name]}
        for name, each in results.items()
    }
    return {"images": len(photos), "score": key, "models": models, "differences": differences}
