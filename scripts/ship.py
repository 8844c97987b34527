"""Turns trained models into weights that ship: 16-bit, scored, with a full card.

    python scripts/ship.py NAME SUIM RUN...

Several runs, each started from the one before, are averaged. `weights/NAME.yaml` gives the card's
data, licence and limits.
"""

import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import yaml

import zoo
from zoo.train.evaluate import evaluation, intervals

WEIGHTS = Path(__file__).parents[1] / "weights"


def numbers(scores: dict[str, Any]) -> dict[str, Any]:
    by_class = {
        f"mask_map50, {name}": each["mask_map50"]
        for name, each in scores.get("per_class", {}).items()
    }
    return {
        key: round(value, 4)
        for key, value in (scores | by_class).items()
        if isinstance(value, int | float) and key != "confidence"
    }


def averaged(runs: list[str]) -> zoo.Model:
    *earlier, model = map(zoo.load, runs)
    states = [each.state_dict() for each in (*earlier, model)]
    model.load_state_dict(
        {key: sum(each[key] for each in states) / len(states) for key in states[0]}
    )
    return model


def ship(name: str, suim: Path, runs: list[str]) -> None:
    card = yaml.safe_load((WEIGHTS / f"{name}.yaml").read_bytes())
    with tempfile.TemporaryDirectory() as scratch:
        model = zoo.load(averaged(runs).save(Path(scratch, "model"), half=True))
    found = evaluation(model, suim, "val")
    leaked = {suim / photo for group in zoo.check_data(suim)["across_splits"] for photo in group}
    unseen = [row for photo, row in found.rows.items() if photo not in leaked]
    scores = {
        "suim/val": numbers(found.scores),
        "its 95% interval": {
            key: f"{each['low']:.4f} to {each['high']:.4f}"
            for key, each in intervals(found.scorer, list(found.rows.values())).items()
        },
        "without near-duplicates of train": numbers(found.scorer.summary(unseen)),
    }
    data = f"{card.pop('data')} {model.provenance.data}"
    model.provenance = model.provenance.model_copy(update={**card, "data": data, "scores": scores})
    shutil.rmtree(WEIGHTS / name, ignore_errors=True)
    print((model.save(WEIGHTS / name, half=True) / "README.md").read_text(encoding="utf-8"))


if __name__ == "__main__":
    ship(sys.argv[1], Path(sys.argv[2]).resolve(), sys.argv[3:])
