"""Whatever is done to a file, its reader gives a result or a message, and never a traceback."""

import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import zoo
from zoo.data.metadata_table import read_metadata
from zoo.data.points.discovery import read_points
from zoo.data.streams import Skipped
from zoo.data.taxonomy import read_taxonomy
from zoo.models.folder import parse_config
from zoo.registry.recipe import resolve_recipe

SQUARE = [[2, 2], [20, 2], [20, 20], [2, 20]]
DOCUMENTS = {
    "labelme": {
        "imagePath": "a.png",
        "imageWidth": 40,
        "imageHeight": 30,
        "shapes": [
            {"label": "x", "points": SQUARE, "group_id": 1, "shape_type": "polygon"},
            {"label": "y", "points": SQUARE[:2], "shape_type": "circle"},
            {"label": "y", "points": SQUARE[::2], "shape_type": "rectangle"},
        ],
    },
    "coco": {
        "images": [{"id": 1, "file_name": "a.png", "width": 40, "height": 30}],
        "categories": [{"id": 3, "name": "x"}],
        "annotations": [
            {"image_id": 1, "category_id": 3, "iscrowd": 0, "segmentation": each, "score": 0.5}
            for each in (
                [[value for point in SQUARE for value in point]],
                {"size": [30, 40], "counts": [100, 20, 1080]},
                {"size": [30, 40], "counts": "T3d0hQ1"},
            )
        ],
    },
    "taglab": {
        "labels": {"x": {"name": "x"}},
        "images": [
            {
                "name": "a",
                "width": 40,
                "height": 30,
                "map_px_to_mm_factor": "0.9",
                "acquisition_date": "2020-01-02",
                "channels": [{"filename": "a.png", "type": "RGB"}],
                "annotations": [
                    {"class name": "x", "contour": SQUARE, "inner contours": []},
                    {"class name": "x", "contour": "20 20 100 0 0 100", "inner contours": []},
                ],
            }
        ],
    },
}
TEXTS = {
    "a.cpc": '"c.txt","C:\\a.png",600,450,60,45\n0,450\n600,450\n600,0\n0,0\n2\n30,45\n90,90\n'
    '"1","S","Notes",""\n"2","P","Notes",""\n',
    "points.csv": "Name,Row,Column,Label,Date\na.png,3,4,S,2020-01-02\na.png,5,6,P,2020-01-02\n",
    "metadata.csv": "image,date,depth,lat,lon,quadrat\n"
    "a.png,15/03/2024,12.5,17°30'S,-149.8,40x60cm\n",
    "taxonomy.csv": "species,genus,synonyms\nPorites lobata,,P. l.;Por\nPorites rus,Porites,\n",
    "recipe.yaml": "model: yolo11n\noptions:\n  mosaic: {crop: 1}\n"
    "until: {mosaic: 0.5}\nsize: 64\n",
    "data.yaml": "train: images\nval: images\nnames:\n  0: x\n  1: y\n",
    "labels/a.txt": "0 0.1 0.1 0.5 0.1 0.5 0.5\n1 0.5 0.5 0.2 0.2\n",
}
ODD = [None, True, -1, 0, 1e30, 2**70, float("nan"), "", "x", "1", "\0", "../a", [], [[]], [1], {}]
WORDS = [
    "",
    ",",
    ";",
    '"',
    "\n",
    "\0",
    "-",
    "9" * 30,
    "nan",
    "1e999",
    "²",
    "é",
    ": ",
    "[",
    "{",
    "*a",
]


def places(value, path=()):
    inner = (
        value.items()
        if isinstance(value, dict)
        else enumerate(value)
        if isinstance(value, list)
        else ()
    )
    for key, each in inner:
        yield (*path, key)
        yield from places(each, (*path, key))


def spoilt(document, data):
    document = json.loads(json.dumps(document))
    *parents, last = data.draw(st.sampled_from(list(places(document))))
    holder = document
    for key in parents:
        holder = holder[key]
    holder[last] = data.draw(st.sampled_from([*ODD, ...]))
    if holder[last] is ...:
        del holder[last]
    return json.dumps(document)


def folder_with(tmp_path_factory, files):
    folder = tmp_path_factory.mktemp("fuzz") / "in"
    (folder / "images").mkdir(parents=True)
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    Image.new("RGB", (40, 30)).save(folder / ("images/a.png" if "data.yaml" in files else "a.png"))
    return folder


def convert(folder):
    return zoo.convert_data(folder, "coco", folder.parent / "out")["images"]


READERS = {
    "a.cpc": lambda path: read_points(path, Skipped()).photos,
    "points.csv": lambda path: read_points(path, Skipped()).metadata(),
    "metadata.csv": lambda path: read_metadata(path, ["a.png"], path.parent).by_photo,
    "taxonomy.csv": lambda path: read_taxonomy(path).rows,
    "recipe.yaml": lambda path: resolve_recipe(path, {}),
    "data.yaml": lambda path: convert(path.parent),
    "labels/a.txt": lambda path: convert(path.parents[1]),
}


def with_text(tmp_path_factory, name, text):
    yolo = {key: TEXTS[key] for key in ("data.yaml", "labels/a.txt")}
    return folder_with(tmp_path_factory, {**(yolo if name in yolo else {}), name: text}) / name


def test_the_unspoilt_files_are_read(tmp_path_factory):
    for document in DOCUMENTS.values():
        assert convert(folder_with(tmp_path_factory, {"a.json": json.dumps(document)})) == 1
    for name, text in TEXTS.items():
        assert READERS[name](with_text(tmp_path_factory, name, text))


@pytest.mark.parametrize("kind", DOCUMENTS)
@settings(max_examples=200)
@given(data=st.data())
def test_json_with_one_odd_value(tmp_path_factory, kind, data):
    folder = folder_with(tmp_path_factory, {"a.json": spoilt(DOCUMENTS[kind], data)})
    with suppress(zoo.ZooError):
        assert convert(folder) in (0, 1)


@pytest.mark.parametrize("name", TEXTS)
@settings(max_examples=150)
@given(start=st.integers(0, 110), length=st.integers(0, 6), word=st.sampled_from(WORDS))
def test_text_with_one_odd_stretch(tmp_path_factory, name, start, length, word):
    start %= len(text := TEXTS[name])
    path = with_text(tmp_path_factory, name, text[:start] + word + text[start + length :])
    with suppress(zoo.ZooError):
        assert READERS[name](path) is not None


@settings(max_examples=200)
@given(data=st.data())
def test_a_config_with_one_odd_value(data):
    from zoo.models.folder import locate

    config = json.loads((locate("yolo-lite.suim") / "config.json").read_bytes())
    with suppress(zoo.ZooError):
        assert parse_config(spoilt(config, data), "config.json").classes
