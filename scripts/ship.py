"""Turns a run's best model into weights that ship: 16-bit, scored, with a full card.

    python scripts/ship.py RUN SUIM NAME

The data, licence and limits on the card come from `weights/NAME.yaml`.
"""

import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import yaml

import zoo
from zoo.train.evaluate import evaluation

WEIGHTS = Path(__file__).parents[1] / "weights"


def numbers(scores: dict[str, Any]) -> dict[str, Any]:
    by_class = {
        f"mask_map50, {name}": each["mask_map50"]
        for name, each in scores.get("per_class", {}).items()
    }
    return {
        key: round(value, 4)
        for key, value in (scores | by_class).items()
        if isinstance(value, int | float)
    }


def ship(run: Path, suim: Path, name: str) -> None:
    card = yaml.safe_load((WEIGHTS / f"{name}.yaml").read_bytes())
    with tempfile.TemporaryDirectory() as scratch:
        model = zoo.load(zoo.load(run).save(Path(scratch, "model"), half=True))
    found = evaluation(model, suim, "val")
    leaked = {suim / photo for group in zoo.check_data(suim)["across_splits"] for photo in group}
    unseen = [row for photo, row in found.rows.items() if photo not in leaked]
    scores = {
        "suim/val": numbers(found.scores),
        "without near-duplicates of train": numbers(found.scorer.summary(unseen)),
    }
    data = f"{card.pop('data')} {model.provenance.data}"
    model.provenance = model.provenance.model_copy(update={**card, "data": data, "scores": scores})
    shutil.rmtree(WEIGHTS / name, ignore_errors=True)
    print((model.save(WEIGHTS / name, half=True) / "README.md").read_text(encoding="utf-8"))


if __name__ == "__main__":
    ship(Path(sys.argv[1]), Path(sys.argv[2]).resolve(), sys.argv[3])
