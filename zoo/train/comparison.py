"""`zoo.compare`: several models on one split, with intervals, speed and size."""

import logging
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from zoo.data.datasets import DataSource
from zoo.data.layouts import WHOLE
from zoo.metrics.scorers import MapScorer
from zoo.models.folder import is_on_hub
from zoo.models.loading import load
from zoo.models.model import Model
from zoo.predict.enhance import degrader
from zoo.predict.pipeline import predict
from zoo.registry.errors import ZooError
from zoo.registry.plugins import installed
from zoo.registry.recipe import Recipe, part_of, resolve_recipe
from zoo.registry.table import Weights
from zoo.train.comparison_tables import (
    beside_published,
    published_table,
    summarise,
    write_comparison,
)
from zoo.train.evaluate import Evaluation, choose_split, evaluation
from zoo.train.fit import Run, train

log = logging.getLogger(__name__)
TIMED_PHOTOS = 16
UNSAFE = re.compile(r"[^\w.+-]")


def is_trained(name: str) -> bool:
    registry, path = installed(), Path(name)
    if name in registry.entries:
        return isinstance(registry.entries[name], Weights)
    return is_on_hub(name) or path.is_dir() or path.suffix.lower() in registry.importers


def settings_by_recipe(names: list[str], changes: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """A part's option goes to the recipes that have the part. If none has, it is a typing error."""
    plain = {key: value for key, value in changes.items() if not part_of(key)}
    used = {name: resolve_recipe(name, plain).used_names() for name in names}
    anywhere = {part for each in used.values() for part in each}
    return {
        name: {
            key: value
            for key, value in changes.items()
            if part_of(key) in parts or part_of(key) not in anywhere
        }
        for name, parts in used.items()
    }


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


def require_held_out(data: str | Path, split: str, out: str | Path | None) -> None:
    if split in (WHOLE, "train"):
        raise ZooError(f"{data} has no val or test photos to score on. Run `zoo data split` first.")
    if out is None:
        raise ZooError("Recipes have to be trained, so give a folder for the runs with --out.")


def seeded_runs(
    name: str, seeds: range, out: Path, settings: dict[str, Any], **options: Any
) -> Iterator[Run]:
    for seed in seeds:
        log.info("%s, seed %d", name, seed)
        changes = {**settings, "seed": seed}
        yield train(name, out=out / f"seed-{seed}", resume=True, settings=changes, **options)


def compare(
    models: Sequence[str | Path],
    data: str | Path,
    out: str | Path | None = None,
    *,
    seeds: int = 1,
    minutes: float | None = None,
    settings: Mapping[str, Any] | None = None,
    split: str | None = None,
    protocol: str | None = None,
    degrade: str | None = None,
    published: str | None = None,
    level: str | None = None,
    taxonomy: str | Path | None = None,
    device: str = "auto",
) -> dict[str, Any]:
    """Score trained models, and recipes once they are trained with each of `seeds`, on one split.

    Runs go in `out`, and the same call resumes them. If the scored split is val, no run sees it.
    With `degrade`, an augmentation, a changed copy of the split is scored too. `published` names a
    paper's table to set the scores beside, and that table's protocol is then the default.
    """
    names = list(map(str, models))
    if not names or len(set(names)) < len(names) or seeds < 1:
        raise ZooError("Name each model once, and ask for at least one seed.")
    # A typing error must show before the training, not after it.
    table = published_table(published) if published else {}
    protocol = MapScorer(protocol or table.get("protocol", "plain")).protocol
    if table and protocol != table["protocol"]:
        raise ZooError(f"--published sets the protocol to {table['protocol']}. Drop --protocol.")
    conditions: list[str | None] = [None]
    if degrade:
        degrader(degrade)
        conditions.append(degrade)
    changes = {**(settings or {}), **({"level": level} if level else {})}
    own = settings_by_recipe([name for name in names if not is_trained(name)], changes)
    entries: dict[str, Model | Recipe] = {
        name: resolve_recipe(name, own[name]) if name in own else load(name) for name in names
    }
    recipes = [each.recipe if isinstance(each, Model) else each for each in entries.values()]
    if len({recipe.detects for recipe in recipes}) > 1:
        raise ZooError("Detectors and segmenters have different scores. Compare each kind apart.")
    for part in (part for recipe in recipes for part in recipe.network().values()):
        part.factory()  # names an extra that is missing
    if table and (recipes[0].detects or any(len(each.classes) > 1 for each in recipes)):
        raise ZooError(f"{table['source']} scores segmenters of one class.")
    split = choose_split(DataSource(data, recipes[0].detects, taxonomy=taxonomy), split)
    if own:
        require_held_out(data, split, out)
    shared: dict[str, Any] = {"data": data, "taxonomy": taxonomy, "device": device}
    scored = partial(evaluation, split=split, protocol=protocol, level=level, **shared)
    facts, skipped = {}, []

    def trained(place: int, name: str, recipe: Recipe) -> Iterator[Model]:
        folder = Path(out or "", f"{place}-{UNSAFE.sub('_', Path(name).name)}")
        fields = own[name] | ({"hold_out_val": True} if split == "val" else {})
        numbers = range(recipe.seed, recipe.seed + seeds)
        for run in seeded_runs(name, numbers, folder, fields, minutes=minutes, **shared):
            skipped.extend(run.skipped.as_json())
            yield run.model

    results: list[dict[str, list[Evaluation]]] = [{} for _ in conditions]
    for place, (name, entry) in enumerate(entries.items(), start=1):
        for model in trained(place, name, entry) if isinstance(entry, Recipe) else [entry]:
            for condition, by_model in zip(conditions, results, strict=True):
                by_model.setdefault(name, []).append(
                    found := scored(model=model, degrade=condition)
                )
                skipped.extend(found.scores["skipped"])
        facts[name] = speed_and_size(model, list(found.rows)[:TIMED_PHOTOS], device)

    result = summarise(results[0], facts) | {"split": split, "protocol": protocol}
    if degrade:
        result["degraded"] = {"augmentation": degrade, **summarise(results[1], facts)}
    if table:
        result["published"] = beside_published(table, result)
    result["skipped"] = list({each["file"]: each for each in skipped}.values())
    if out is not None:
        write_comparison(Path(out), Path(data), result)
    return result
