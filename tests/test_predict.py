import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO
from scipy import ndimage

import zoo
from zoo.data.files import exclusive
from zoo.data.instance import connected_regions
from zoo.data.instances.rle import run_lengths
from zoo.data.reef import draw_scene
from zoo.data.streams import THREADS, Skipped, stream


def put(folder, *names, shape=(120, 160)):
    for seed, name in enumerate(names):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(draw_scene(seed, shape)[0]).save(folder / name)
    return folder


def files(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("[!.]*.*"))


@pytest.fixture
def predict(cli, model_folder):
    return lambda source, out: cli(
        "predict", source, "--model", model_folder, "--out", out, "--json"
    )


def test_the_demo_learns_its_reef(demo, model):
    scores = zoo.evaluate(model, demo / "reef")
    assert (scores["split"], scores["images"], scores["empty_images"]) == ("test", 14, 2)
    assert scores["iou"] > 0.8
    assert scores["false_area"] < 0.01


def test_evaluate_and_scoring_the_written_masks_agree(demo, model):
    evaluated = zoo.evaluate(model, demo / "reef")
    scored = zoo.score(demo / "predictions", demo / "reef/test")
    assert (scored["iou"], scored["false_area"]) == (evaluated["iou"], evaluated["false_area"])


def test_the_coco_file_holds_exactly_the_masks(demo):
    coco = COCO(demo / "predictions/predictions.json")
    assert len(coco.imgs) == 16
    for number, image in coco.imgs.items():
        mask = Image.open(demo / "predictions/masks" / Path(image["file_name"]).with_suffix(".png"))
        assert mask.mode == "L"
        found = coco.imgToAnns[number]
        np.testing.assert_array_equal(sum(map(coco.annToMask, found)) * 255, np.asarray(mask))
        for each in found:
            assert each["bbox"] == coco_mask.toBbox(each["segmentation"]).tolist()
            assert each["area"] == coco_mask.area(each["segmentation"])


@given(arrays(bool, st.tuples(st.integers(1, 12), st.integers(1, 12))))
def test_regions_and_run_lengths_against_scipy_and_pycocotools(mask):
    assume(mask.any())
    prediction = zoo.Prediction(Path(), "", mask.shape, ["x"], mask[None].astype(np.float32))
    numbers, count = ndimage.label(mask, np.ones((3, 3)))
    regions = (np.asfortranarray(numbers == number, np.uint8) for number in range(1, count + 1))
    expected = sorted(coco_mask.encode(region)["counts"].decode() for region in regions)
    ours = sorted(run_lengths(each, mask.shape)["counts"] for each in prediction.instances)
    assert ours == expected


def test_every_photo_gets_its_own_result(tmp_path, predict):
    names = ["a.jpg", "A.png", "a.jpg.png", "b.JPG", "arrecife_ñ/珊瑚 01.jpg", "x/1.jpg", "y/1.jpg"]
    assert predict(put(tmp_path / "in", *names), tmp_path / "out").code == 0
    stems = ["A.png", "a.jpg.png", "a.jpg", "arrecife_ñ/珊瑚 01", "b", "x/1", "y/1"]
    assert files(tmp_path / "out/masks") == sorted(f"{stem}.png" for stem in stems)
    assert files(tmp_path / "out/overlays") == sorted(f"{stem}.jpg" for stem in stems)


@pytest.mark.parametrize("shape", [(500, 333), (300, 100), (1, 1), (1900, 2700)])
def test_masks_have_the_photos_size_and_no_shift(tmp_path, predict, shape):
    photo, labels = draw_scene(1)
    Image.fromarray(photo).resize(shape[::-1]).save(tmp_path / "a.jpg", quality=95)
    assert predict(tmp_path / "a.jpg", tmp_path / "out").code == 0
    mask = np.asarray(Image.open(tmp_path / "out/masks/a.png")) > 0
    assert mask.shape == shape
    truth = np.asarray(Image.fromarray(labels > 0).resize(shape[::-1]))
    assert shape == (1, 1) or (mask & truth).sum() / (mask | truth).sum() > 0.8


def test_a_turned_photo_is_upright_from_a_path_a_list_or_a_folder(tmp_path, model):
    photo, exif = draw_scene(1)[0], Image.Exif()
    exif[274] = 6
    Image.fromarray(photo).save(tmp_path / "upright.png")
    turned = tmp_path / "turned/a.png"
    turned.parent.mkdir()
    Image.fromarray(np.rot90(photo)).save(turned, exif=exif)
    expected = next(zoo.predict(model, tmp_path / "upright.png")).mask
    for source in (turned, str(turned), [turned], turned.parent):
        np.testing.assert_array_equal(next(zoo.predict(model, source)).mask, expected)


def test_a_cut_off_photo_is_skipped_and_the_rest_finishes(tmp_path, predict, model):
    source = put(tmp_path / "in", "a.jpg", "b.jpg", "c.jpg")
    (source / "b.jpg").write_bytes((source / "b.jpg").read_bytes()[:1500])
    result = predict(source, tmp_path / "out")
    assert (result.code, result.json["images"]) == (1, 2)
    assert "b.jpg" in result.err
    assert files(tmp_path / "out/masks") == ["a.png", "c.png"]
    predictions = zoo.predict(model, source)
    assert [each.name for each in predictions] == ["a.jpg", "c.jpg"]
    assert [Path(each.path).name for each in predictions.skipped] == ["b.jpg"]


@pytest.mark.parametrize("inside", ["out", "."])
def test_outputs_inside_the_source_are_not_read_again(tmp_path, predict, inside):
    put(tmp_path, "a.jpg", "site/b.jpg")
    for out in (inside, inside, "second"):
        result = predict(tmp_path, tmp_path / out)
        assert (result.code, result.json["images"]) == (0, 2)


def test_an_edited_mask_and_a_users_own_file_are_kept(tmp_path, predict):
    source = put(tmp_path / "in", "a.jpg", "b.jpg", "c.jpg")
    mine = put(tmp_path / "out", "masks/b.png") / "masks/b.png"
    before = mine.read_bytes()
    assert predict(source, tmp_path / "out").code == 1
    (tmp_path / "out/masks/a.png").write_bytes(b"corrected")
    result = predict(source, tmp_path / "out")
    assert (result.code, len(result.json["skipped"]), result.json["images"]) == (1, 2, 3)
    assert (tmp_path / "out/masks/a.png").read_bytes() == b"corrected"
    assert mine.read_bytes() == before


def test_another_dives_results_are_kept(tmp_path, predict):
    predict(put(tmp_path / "one", "a.jpg"), tmp_path / "out")
    before = (tmp_path / "out/predictions.json").read_bytes()
    result = predict(put(tmp_path / "two", "z.jpg", "a.jpg"), tmp_path / "out")
    assert result.code == 2
    assert "other photos" in result.err
    assert (tmp_path / "out/predictions.json").read_bytes() == before


def test_two_commands_cannot_share_a_folder(tmp_path, predict):
    with exclusive(tmp_path / "out"):
        result = predict(put(tmp_path / "in", "a.jpg"), tmp_path / "out")
    assert result.code == 2
    assert "Another command" in result.err


def test_many_classes_are_written_as_a_palette(tmp_path, many_class_reef):
    names = (many_class_reef / "classes.txt").read_text().splitlines()
    model = zoo.compose("demo", classes=names)
    zoo.predict_to_folder(model, many_class_reef / "val/images", tmp_path)
    assert model.training
    assert Image.open(tmp_path / "masks/0016.png").mode == "P"
    categories = json.loads((tmp_path / "predictions.json").read_text())["categories"]
    assert [each["name"] for each in categories] == names
    written = zoo.score(tmp_path, many_class_reef / "val")["class_iou"]
    assert written == zoo.evaluate(model, many_class_reef)["class_iou"]


def test_a_stream_reads_only_a_little_ahead():
    started = []
    results = stream(started.append, range(1000), Skipped())
    next(results)
    results.close()
    assert len(started) <= THREADS + 1


def test_enhance_keeps_names_sizes_dates_and_originals(tmp_path, cli):
    source, exif = put(tmp_path / "in", "a.png", "b.tif", "c.webp", "d.bmp"), Image.Exif()
    exif[274], exif[306] = 6, "2026:05:01 10:00:00"
    murky = (draw_scene(1)[0] * [0.15, 0.4, 0.4] + [5, 70, 90]).astype(np.uint8)
    Image.fromarray(murky).save(source / "murky.JPG", exif=exif)
    originals = shutil.copytree(source, tmp_path / "originals")
    assert cli("enhance", source, "--out", source).code == 2
    assert cli("enhance", source, "--out", tmp_path / "out").code == 0
    assert files(tmp_path / "out") == files(source)
    result = Image.open(tmp_path / "out/murky.JPG")
    assert (result.size, dict(result.getexif())) == ((120, 160), {306: "2026:05:01 10:00:00"})
    assert np.ptp(np.asarray(result).mean((0, 1))) < 10
    assert np.asarray(result).std((0, 1)).min() > 3 * murky.std((0, 1)).max()
    assert all(
        path.read_bytes() == (source / path.name).read_bytes() for path in originals.iterdir()
    )


@given(
    arrays(np.uint8, st.tuples(st.integers(1, 14), st.integers(1, 14)), elements=st.integers(0, 1))
)
def test_regions_equal_scipys(inside):
    numbers, count = ndimage.label(inside, np.ones((3, 3)))
    regions = connected_regions(inside)
    assert len(regions) == count
    for number, (region, window) in enumerate(
        zip(regions, ndimage.find_objects(numbers), strict=True), 1
    ):
        assert region.window == window and np.array_equal(region.mask, numbers[window] == number)
