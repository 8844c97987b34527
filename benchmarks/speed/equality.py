"""Does the default path score as fp32 torch does? `equality.py SUIM OUT`, on real photos.

The large photos are val's, enlarged to 18 megapixels. The reference reads a lossless copy of each
JPEG, which it cannot decode at a reduced scale.
"""

import json
import os
import shutil
import sys
from pathlib import Path

import numpy as np
from hotcoco import mask as coco_mask

import zoo
from zoo.data.opencv import cv2

DEVICE = os.environ.get("BENCHMARK_DEVICE", "cpu")
KEYS = {"apgnet-lite.fish": ["iou"], "yolo-lite.suim": ["mask_map50", "mask_map"]}
SCALE, EVERY = 13, 7


def enlarge(val: Path, out: Path) -> None:
    coco = json.loads((val / "instances.json").read_bytes())
    images = {image["id"]: image for image in coco["images"][::EVERY]}
    rows = [row for row in coco["annotations"] if row["image_id"] in images]
    for row in rows:
        mask = coco_mask.decode(row["segmentation"]).repeat(SCALE, 0).repeat(SCALE, 1)
        runs = coco_mask.encode(np.asfortranarray(mask))
        row["segmentation"] = {"size": runs["size"], "counts": runs["counts"].decode()}
        row["bbox"] = [SCALE * each for each in row["bbox"]]
    for suffix in ("jpg", "bmp"):
        listed = []
        for image in images.values():
            name = Path(image["file_name"])
            small = cv2.imread(str(out / "jpg" / name.name if suffix == "bmp" else val / name))
            grow = 1 if suffix == "bmp" else SCALE
            large = cv2.resize(small, None, fx=grow, fy=grow, interpolation=cv2.INTER_CUBIC)
            (out / suffix).mkdir(parents=True, exist_ok=True)
            cv2.imwrite(str(out / suffix / f"{name.stem}.{suffix}"), large)
            sides = {key: SCALE * image[key] for key in ("height", "width")}
            listed.append(image | sides | {"file_name": f"{name.stem}.{suffix}"})
        fields = coco | {"images": listed, "annotations": rows}
        (out / suffix / "instances.json").write_text(json.dumps(fields))


def main(suim: Path, out: Path) -> None:
    enlarge(suim / "val", out)
    print("| Photos | Weights | Score | fp32 torch | Default |\n|" + " --- |" * 5)
    for title, plain, fast in (("val", suim, suim), ("18 MP", out / "bmp", out / "jpg")):
        for model, keys in KEYS.items():
            reference = zoo.evaluate(model, plain, runtime="torch", device="cpu")
            runtime = "openvino" if DEVICE == "cpu" else "auto"
            default = zoo.evaluate(model, fast, runtime=runtime, precision="auto", device=DEVICE)
            for key in keys:
                print(f"| {title} | {model} | {key} | {reference[key]:.4f} | {default[key]:.4f} |")
    shutil.rmtree(out)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
