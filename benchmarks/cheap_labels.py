"""What a few minutes and a few labels buy, scored on photos that the model never met.

    python benchmarks/cheap_labels.py points QUADRATS WORK [--minutes 10] [--only FOLD...]
    python benchmarks/cheap_labels.py masks SUIM WORK [--minutes 5] [--only CLASS...]

`points` cross-validates `reef-points` over four folds of photos. `masks` trains `apgnet-dino` on 40
photos of one class. Runs stay in WORK, and are not trained twice. `--set` changes the recipe.
"""

import argparse
import logging
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

import zoo
from zoo.cli.output import finish
from zoo.cli.training import parse_settings
from zoo.data.curation.writing import write_points
from zoo.data.points.discovery import read_points
from zoo.data.streams import Skipped
from zoo.metrics.points import PointScorer
from zoo.train.evaluate import evaluation, intervals

FOLDS, PHOTOS, CLASSES = 4, 40, ["fish", "wreck", "plant"]


def cross_validate(asked: argparse.Namespace, **training: Any) -> dict[str, Any]:
    counts, rows, by_fold = read_points(asked.data, Skipped()).photos, [], {}
    for fold in map(int, asked.only or range(FOLDS)):
        data = asked.work / f"fold-{fold}"
        if not data.exists():
            data.mkdir(parents=True)
            rest = [each for place, each in enumerate(counts) if place % FOLDS != fold]
            write_points(data, {"train": rest, "test": counts[fold::FOLDS]})
        run = zoo.train("reef-points", data, asked.work / f"run-{fold}", **training)
        found = evaluation(run.folder, data)
        rows += found.rows.values()
        by_fold[f"fold {fold}"] = {
            key: found.scores[key] for key in ("point_accuracy", "cover_error")
        }
    scorer = PointScorer(list(dict.fromkeys(name for row in rows for name in row.dense)))
    return {**scorer.summary(rows), "intervals": intervals(scorer, rows), "folds": by_fold}


def draw_photos(suim: Path, name: str, out: Path) -> None:
    """Photos in which the class fills at least a hundredth: 40 of train's, and all of val's."""
    value = (suim / "classes.txt").read_text(encoding="utf-8").split().index(name)
    for source, split, most in (("train", "train", PHOTOS), ("val", "test", None)):
        masks = sorted((suim / source / "masks").glob("*.png"))
        held = [each for each in masks if (np.asarray(Image.open(each)) == value).mean() >= 0.01]
        for kind in ("images", "masks"):
            (out / split / kind).mkdir(parents=True)
        for place in np.random.default_rng(0).permutation(len(held))[:most]:
            mask = held[place]
            shutil.copy(suim / source / "images" / f"{mask.stem}.jpg", out / split / "images")
            Image.fromarray(np.asarray(Image.open(mask)) == value).save(
                out / split / "masks" / mask.name
            )


def few_masks(asked: argparse.Namespace, **training: Any) -> dict[str, Any]:
    found = {}
    for name in asked.only or CLASSES:
        if not (data := asked.work / name).exists():
            draw_photos(asked.data, name, data)
        run = zoo.train("apgnet-dino", data, asked.work / f"run-{name}", **training)
        scores = zoo.evaluate(run.folder, data)
        found[name] = {key: scores[key] for key in ("images", "iou")} | scores["intervals"]["iou"]
    return {"classes": found}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("labels", choices=["points", "masks"])
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--minutes", type=float)
    parser.add_argument("--only", nargs="+")
    parser.add_argument("--set", action="append", default=[])
    asked = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("zoo").setLevel(logging.INFO)
    measure, minutes = (cross_validate, 10) if asked.labels == "points" else (few_masks, 5)
    settings = parse_settings(asked.set)
    finish(measure(asked, minutes=asked.minutes or minutes, settings=settings, resume=True), False)


if __name__ == "__main__":
    main()
