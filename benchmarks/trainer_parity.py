"""Does our trainer learn as well as Ultralytics'? Both train yolo11n from one random start.

    python benchmarks/trainer_parity.py OUT                 # steps to mask mAP50 0.5, drawn reef
    python benchmarks/trainer_parity.py OUT --data SUIM     # loss curves on a real set

Both sides get the same YOLO files, optimiser, schedule and augmentations. Every epoch of both is
scored by the same code.
"""

import argparse
import csv
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import matplotlib

import zoo
from zoo.data.reef import draw_labelled_reef

BATCH, RATE, DECAY = 16, 2e-3, 5e-4
TERMS = {"box": "box", "mask": "seg", "class": "cls", "distribution": "dfl"}
THEIR_START = """
import sys, torch
from ultralytics.nn.tasks import SegmentationModel
torch.manual_seed(int(sys.argv[3]))
network = SegmentationModel("yolo11n-seg.yaml", nc=int(sys.argv[2]), verbose=False)
torch.save({"model": network, "train_args": {"task": "segment"}}, sys.argv[1])
"""
THEIR_TRAINING = """
import json, sys
from ultralytics import YOLO
YOLO(sys.argv[1]).train(**json.loads(sys.argv[2]))
"""


def their_settings(data: Path, out: Path, size: int, epochs: int, seed: int) -> dict[str, Any]:
    shared = {"imgsz": size, "epochs": epochs, "batch": BATCH, "nbs": BATCH, "seed": seed}
    optimiser = {"optimizer": "AdamW", "lr0": RATE, "momentum": 0.9, "weight_decay": DECAY}
    schedule = {"warmup_epochs": epochs / 10, "warmup_bias_lr": 0.0, "lrf": 0.01}
    augmentation = {"close_mosaic": 0, "translate": 0.0, "hsv_h": 0.0, "hsv_s": 0.0, "hsv_v": 0.0}
    running = {"device": "cpu", "workers": 0, "plots": False, "val": False, "save_period": 1}
    places = {"data": str(data / "data.yaml"), "project": str(out), "name": "theirs"}
    return shared | optimiser | schedule | augmentation | running | places


def our_flags(size: int, epochs: int, seed: int) -> list[str]:
    # Ultralytics' average of the weights has next to no memory in a run this short.
    settings = {"size": size, "epochs": epochs, "batch_size": BATCH, "seed": seed, "average": 0}
    settings |= {"learning_rate": RATE, "weight_decay": DECAY, "warmup": 0.1, "antialias": False}
    settings |= {"augmentations": ["mosaic", "hflip"], "until": {}}
    return [
        word for key, value in settings.items() for word in ("--set", f"{key}={json.dumps(value)}")
    ]


def rows_of(path: Path) -> list[dict[str, str]]:
    with path.open() as file:
        return list(csv.DictReader(file))


def train_both(data: Path, out: Path, size: int, epochs: int, seed: int, constant: bool) -> None:
    """Side by side on a thread each: steps are compared here, not seconds."""
    (out / "Ultralytics").mkdir(parents=True)
    # Its trainer would fetch a font.
    shutil.copy(
        Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"), out / "Ultralytics/Arial.ttf"
    )
    quiet = {"YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false", "YOLO_VERBOSE": "false"}
    options: Any = {
        "env": os.environ | quiet | {"YOLO_CONFIG_DIR": str(out), "OMP_NUM_THREADS": "1"}
    }
    python, start = [sys.executable, "-c"], out / "start.pt"
    classes = len(zoo.check_data(data)["classes"])
    subprocess.run([*python, THEIR_START, start, str(classes), str(seed)], check=True, **options)
    ours = [
        "train",
        "yolo11n",
        "--data",
        data,
        "--out",
        out / "ours",
        "--init",
        start,
        "--device",
        "cpu",
    ]
    theirs = their_settings(data, out, size, epochs, seed)
    if constant:
        theirs["lrf"] = 1.0
        ours += ["--set", "schedule=constant"]
    commands = [
        [*python, THEIR_TRAINING, start, json.dumps(theirs)],
        [sys.executable, "-m", "zoo", *ours, "--precision", "fp32", *our_flags(size, epochs, seed)],
    ]
    processes = [subprocess.Popen(each, stdout=sys.stderr, **options) for each in commands]
    if any([process.wait() for process in processes]):  # noqa: C419
        raise SystemExit("A training failed.")


def steps_to_half(data: Path, out: Path) -> dict[str, Any]:
    history = rows_of(out / "ours/history.csv")
    ours = next((int(row["step"]) for row in history if float(row["mask_map50"]) >= 0.5), None)
    per_epoch = -(-len(list((data / "images/train").iterdir())) // BATCH)
    checkpoints = (out / f"theirs/weights/epoch{epoch}.pt" for epoch in range(len(history)))
    scores = (zoo.evaluate(each, data, split="val")["mask_map50"] for each in checkpoints)
    theirs = next(
        (epoch * per_epoch for epoch, score in enumerate(scores, 1) if score >= 0.5), None
    )
    finals = {"ours": out / "ours", "theirs": out / "theirs/weights/last.pt"}
    return {
        "steps_to_0.5": {"ours": ours, "theirs": theirs},
        "test_mask_map50": {
            side: zoo.evaluate(each, data)["mask_map50"] for side, each in finals.items()
        },
    }


def loss_curves(out: Path) -> dict[str, Any]:
    ours, theirs = rows_of(out / "ours/history.csv"), rows_of(out / "theirs/results.csv")
    return {
        term: {
            "ours": [round(float(row[f"{term}_loss"]), 2) for row in ours],
            "theirs": [round(float(row[f"train/{name}_loss"]), 2) for row in theirs],
        }
        for term, name in TERMS.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("out", type=Path)
    parser.add_argument(
        "--data", type=Path, help="a set with train and val; by default a drawn reef"
    )
    parser.add_argument("--size", type=int, default=128)
    parser.add_argument("--epochs", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--constant", action="store_true", help="no decay: theirs falls by epoch, and ours by step"
    )
    asked = parser.parse_args()
    out = asked.out.resolve()
    if asked.data:
        zoo.convert_data(asked.data, "yolo", out / "data")
    else:
        zoo.split_data(draw_labelled_reef(out / "reef", 240), out / "data", to="yolo")
    train_both(out / "data", out, asked.size, asked.epochs, asked.seed, asked.constant)
    print(json.dumps(loss_curves(out) | ({} if asked.data else steps_to_half(out / "data", out))))


if __name__ == "__main__":
    main()
