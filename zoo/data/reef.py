"""A drawn reef: small data sets with known answers, for the demo, the tests and the benchmarks."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from zoo.data import taxonomy
from zoo.data.class_names import BACKGROUND, FILE_NAME
from zoo.data.decode import resize
from zoo.data.instance import trimmed
from zoo.data.instances.labelme import labelme_json
from zoo.data.instances.shapes import outlines, seamed
from zoo.data.opencv import cv2
from zoo.data.tables import table_csv


@dataclass(frozen=True)
class Form:
    name: str
    colour: tuple[int, int, int]
    lobes: int
    lobe_depth: float
    hole: float
    growth_form: str


FORMS = (
    Form(
        "Orbicella annularis",
        (205, 170, 70),
        lobes=3,
        lobe_depth=0.12,
        hole=0,
        growth_form="massive",
    ),
    Form(
        "Acropora palmata",
        (225, 110, 80),
        lobes=6,
        lobe_depth=0.35,
        hole=0,
        growth_form="branching",
    ),
    Form(
        "Agaricia lamarcki",
        (170, 110, 200),
        lobes=2,
        lobe_depth=0.1,
        hole=0.4,
        growth_form="plate-like",
    ),
    Form(
        "Acropora cervicornis",
        (235, 225, 200),
        lobes=5,
        lobe_depth=0.45,
        hole=0,
        growth_form="branching",
    ),
)
SHAPE = (120, 160)
SEAFLOOR = (70, 120, 130)


def outline(form: Form, centre: np.ndarray, radius: float, turn: float) -> np.ndarray:
    angles = np.linspace(0, 2 * np.pi, 96, endpoint=False)
    reach = radius * (1 + form.lobe_depth * np.sin(form.lobes * angles + turn))
    return (
        (centre + reach[:, None] * np.c_[np.cos(angles), np.sin(angles)]).round().astype(np.int32)
    )


def draw_colonies(seed: int, shape: tuple[int, int]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A photo, its colonies numbered from 1, and each number's label. Every eighth is empty."""
    random = np.random.default_rng(seed)
    numbers, labels = np.zeros(shape, np.uint8), [0]
    for number in range(1, 0 if seed % 8 == 7 else 1 + random.integers(2, 5)):
        labels.append(1 + int(random.integers(len(FORMS))))
        form, centre = FORMS[labels[-1] - 1], random.uniform(0.1, 0.9, 2) * shape[::-1]
        radius, turn = random.uniform(0.12, 0.24) * min(shape), random.uniform(0, 2 * np.pi)
        scales = (1, form.hole) if form.hole else (1,)
        cv2.fillPoly(
            numbers, [outline(form, centre, radius * each, turn) for each in scales], number
        )
    colours = np.array([SEAFLOOR, *(form.colour for form in FORMS)]) * random.uniform(0.75, 1.1, 3)
    photo = colours.clip(0, 255).astype(np.uint8)[labels][numbers]
    for cells, strength in ((6, 70), (shape[0] // 3, 35)):
        noise = random.integers(0, strength, (cells, cells, 3), dtype=np.uint8)
        photo = cv2.addWeighted(photo, 1, resize(noise, *shape), 1, -strength / 2)
    return photo, numbers, np.array(labels, np.uint8)


def draw_scene(seed: int, shape: tuple[int, int] = SHAPE) -> tuple[np.ndarray, np.ndarray]:
    """A photo and its labels: 0 for the seafloor, then each form in turn."""
    photo, numbers, labels = draw_colonies(seed, shape)
    return photo, labels[numbers]


def draw_labelled_reef(root: Path, count: int, shape: tuple[int, int] = SHAPE) -> Path:
    """Write photos with AnyLabeling files, a taxonomy, and a table of each photo's site."""
    root.mkdir(parents=True, exist_ok=True)
    names = [f"{seed:04}.jpg" for seed in range(count)]
    for seed, name in enumerate(names):
        photo, numbers, labels = draw_colonies(seed, shape)
        instances = [
            (FORMS[label - 1].name, [seamed(rings) for rings in outlines(colony)])
            for number, label in enumerate(labels[1:], start=1)
            if (colony := trimmed(0, 0, numbers == number))
        ]
        Image.fromarray(photo).save(root / name, quality=92)
        (root / name).with_suffix(".json").write_bytes(labelme_json(name, shape, instances))
    species = ({"species": form.name, "growth form": form.growth_form} for form in FORMS)
    (root / taxonomy.FILE_NAME).write_bytes(table_csv(species))
    sites = ({"image": name, "site": f"site {seed // 3}"} for seed, name in enumerate(names))
    (root / "sites.csv").write_bytes(table_csv(sites))
    return root


def draw_point_counts(root: Path, counts: dict[str, int], points: int = 100) -> Path:
    """Write `root/SPLIT/*.jpg`, with random points on each in one CoralNet export."""
    names, rows = ["Sand", *(form.name for form in FORMS)], []
    codes = ["".join(word[:3].title() for word in name.split()) for name in names]
    for seed, split in enumerate(split for split, count in counts.items() for _ in range(count)):
        (photo, labels), name = draw_scene(seed), f"{split}/{seed:04}.jpg"
        (root / split).mkdir(parents=True, exist_ok=True)
        Image.fromarray(photo).save(root / name, quality=92)
        for y, x in np.random.default_rng(seed).integers(SHAPE, size=(points, 2)).tolist():
            rows.append({"Name": name, "Row": y, "Column": x, "Label": codes[labels[y, x]]})
    label_set = (
        {"Name": name, "Short Code": code} for name, code in zip(names, codes, strict=True)
    )
    (root / "annotations.csv").write_bytes(table_csv(rows))
    (root / "labelset.csv").write_bytes(table_csv(label_set))
    return root


def draw_reef(
    root: Path,
    counts: dict[str, int],
    shape: tuple[int, int] = SHAPE,
    many_classes: bool = False,
) -> Path:
    """Write `root/SPLIT/images` and `root/SPLIT/masks`, with `counts[SPLIT]` scenes in each."""
    splits = [split for split, count in counts.items() for _ in range(count)]
    for seed, split in enumerate(splits):
        photo, labels = draw_scene(seed, shape)
        mask = labels if many_classes else (labels > 0).astype(np.uint8) * 255
        for name, pixels in ((f"images/{seed:04}.jpg", photo), (f"masks/{seed:04}.png", mask)):
            (root / split / name).parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(pixels).save(root / split / name, quality=92)
    names = [BACKGROUND, *(form.name for form in FORMS)] if many_classes else ["coral"]
    (root / FILE_NAME).write_text("\n".join(names) + "\n", encoding="utf-8")
    return root
