"""Draws the photos and trains the detector that both sides use. Each is made once."""

import json
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

import matplotlib
import numpy as np
import torch

import zoo
from zoo.data.opencv import cv2
from zoo.data.reef import draw_labelled_reef, draw_reef, draw_scene

LARGE, SMALL = (3456, 5184), (320, 480)
COUNTS = {"small": 128, "large": 64}


def draw_photo(seed: int, shape: tuple[int, int]) -> np.ndarray:
    """Nine scenes side by side, some 23 colonies, with enough grain to fill a camera's JPEG."""
    tile = (shape[0] // 3 + 1, shape[1] // 3)
    rows = [[draw_scene(9 * seed + 3 * y + x, tile)[0] for x in range(3)] for y in range(3)]
    photo = np.vstack([np.hstack(row) for row in rows])[: shape[0]]
    grain = np.random.default_rng(seed).integers(0, 8, (*shape, 1), np.uint8).repeat(3, 2)
    return cv2.add(photo, grain)


def photos(folder: Path) -> None:
    for size, shape in (("small", SMALL), ("large", LARGE)):
        (folder / size).mkdir(parents=True)
        for seed in range(COUNTS[size]):
            file = folder / size / f"{seed:03}.jpg"
            if size == "large" and seed >= 8:
                shutil.copy(file.with_stem(f"{seed % 8:03}"), file)
            else:
                bgr = draw_photo(1000 + seed, shape)[..., ::-1]
                cv2.imwrite(str(file), bgr, [cv2.IMWRITE_JPEG_QUALITY, 92])


def reef(folder: Path) -> None:
    zoo.split_data(draw_labelled_reef(folder / "drawn", 240), folder / "yolo", to="yolo")
    zoo.convert_data(folder / "yolo", "coco", folder / "coco")


def masks(folder: Path) -> None:
    for size, count, shape in (("small", 256, SMALL), ("large", 2, LARGE)):
        draw_reef(folder, {size: count}, shape)
        (folder / size / "maps").mkdir()
        for path in (folder / size / "masks").iterdir():
            soft = cv2.blur(cv2.imread(str(path), 0), (shape[0] // 20,) * 2, anchor=(0, 0))
            cv2.imwrite(str(folder / size / "maps" / path.name), soft)


def settings(folder: Path) -> None:
    """Ultralytics' trainer would fetch a font."""
    (folder / "Ultralytics").mkdir(parents=True)
    font = Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf")
    shutil.copy(font, folder / "Ultralytics/Arial.ttf")


def models(folder: Path) -> None:
    """One yolo11n in both tools' formats, an untrained one, and the two APGNets."""
    run = {"size": 160, "epochs": 14, "learning_rate": 4e-3, "until": {"mosaic": 0.8}}
    data = folder.parent / "reef/yolo"
    trained = zoo.train("yolo11n", data, folder / "run", pretrained=False, **run).model
    detector = zoo.compose("yolo11n", trained.classes, size=480)
    start = zoo.compose("yolo11n", trained.classes)
    detector.load_state_dict(trained.state_dict())
    detector.save(folder / "yolo")
    for name, model in (("yolo.pt", detector), ("start.pt", start)):
        network = model.detector.network
        network.names, network.args = dict(enumerate(trained.classes)), {}
        arguments = {"imgsz": 480, "task": "segment"}
        torch.save({"model": network, "train_args": arguments}, folder / name)
    zoo.compose("apgnet").save(folder / "apgnet")
    zoo.load("apgnet-lite.fish").save(folder / "apgnet-lite")


def stored(folder: Path) -> None:
    """Truth, and every detection from confidence 0.001, for photos of the smaller size."""
    zoo.convert_data(draw_labelled_reef(folder / "drawn", 128, SMALL), "coco", folder / "truth")
    model, truth = folder.parent / "models/run/model", folder / "truth"
    zoo.predict_to_folder(model, truth, folder / "out", overlays=False, confidence=0.001)
    print(len(json.loads((folder / "out/predictions.json").read_bytes())["annotations"]))


def make(work: Path, maker: Callable[[Path], None]) -> None:
    folder, done = work / maker.__name__, work / f".{maker.__name__}"
    if not done.exists():
        shutil.rmtree(folder, ignore_errors=True)
        maker(folder)
        done.touch()


if __name__ == "__main__":
    for each in (settings, photos, masks, reef, models, stored):
        make(Path(sys.argv[1]), each)
