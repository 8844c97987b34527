import json
from datetime import date

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from skimage.measure import find_contours

import zoo
from zoo.data.datasets import ANY_FORMAT, DataSource
from zoo.data.metadata import Metadata
from zoo.data.streams import Skipped


def square(start, side):
    low, high = start - 0.5, start + side - 0.5
    return [[low, low], [high, low], [high, high], [low, high]]


def packed(points):
    steps = np.diff(np.rint(np.array(points) * 10).astype(int), axis=0, prepend=0)
    return " ".join(map(str, steps.ravel()))


def region(contour, holes=(), label="Porites"):
    return {"id": 7, "class name": label, "contour": contour, "inner contours": list(holes)}


RING = region(square(10, 40), [square(20, 10)])


def chart(annotations, file="D:\\maps\\reef.png", **fields):
    channels = [{"filename": "dem.tif", "type": "DEM"}, {"filename": file, "type": "RGB"}]
    return {"width": 80, "height": 60, "annotations": annotations, "channels": channels} | fields


def project(folder, *images, **fields):
    (folder / "project.json").write_text(json.dumps({"images": images} | fields))


def read(path, without_photos=ANY_FORMAT):
    source, skipped = DataSource(path, True, without_photos), Skipped()
    data = source.open(source.splits, skipped)
    return data, data.splits["all"], "\n".join(map(str, skipped))


def areas(item):
    return [each.draw(item.shape).area for each in item.regions]


@pytest.mark.parametrize(
    "annotations",
    [[RING], {"regions": [region(packed(square(10, 40)), [packed(square(20, 10))])], "points": []}],
)
@pytest.mark.parametrize("factor", ["0.5", "0,5", 0.5])
def test_both_contour_forms_with_their_holes_and_scale(tmp_path, annotations, factor):
    project(tmp_path, chart(annotations, map_px_to_mm_factor=factor, acquisition_date="2013-01-02"))
    Image.new("RGB", (8, 6)).save(tmp_path / "preview.jpg")
    data, (item,), skipped = read(tmp_path)
    assert (data.format, item.name, areas(item), skipped) == ("taglab", "reef.png", [1500], "")
    assert item.regions[0].draw(item.shape).box == (10, 10, 50, 50)
    assert item.metadata == Metadata(date=date(2013, 1, 2), cm_per_px=0.05)


@given(st.lists(st.tuples(st.integers(12, 46), st.integers(12, 46)), max_size=30))
def test_contours_traced_as_taglab_does_give_back_their_pixels(tmp_path, holes):
    mask = np.zeros((60, 80), bool)
    mask[10:50, 10:50] = True
    for x, y in holes:
        mask[y : y + 2, x : x + 2] = False
    outer = max(find_contours(mask * 1.0, 0.6), key=lambda ring: np.ptp(ring))
    inner = sorted(find_contours(mask * 1.0, 0.4), key=np.ptp)[:-1]
    rings = [packed(ring[:, ::-1]) for ring in (outer, *inner)]
    project(tmp_path, chart([region(rings[0], rings[1:])]))
    drawn = read(tmp_path)[1][0].regions[0].draw(mask.shape)
    assert np.array_equal(drawn.mask, mask[10:50, 10:50])


def test_maps_of_several_years_stay_apart_and_a_new_one_is_no_zero(tmp_path):
    unnamed = region(square(0, 5), label="Empty")
    maps = [chart([RING, unnamed], "../2013/reef.png"), chart([RING], "../2014/reef.png")]
    project(tmp_path, *maps, chart([], "2015.png"), chart([region("1 2 3")], "broken.png"))
    data, items, skipped = read(tmp_path)
    assert [item.name for item in items] == ["2013/reef.png", "2014/reef.png"]
    assert (data.classes, items[0].metadata) == (["Porites"], Metadata())
    assert "region 7, which has no class" in data.notes[0]
    assert "no outline on 2015.png" in skipped and "broken annotation" in skipped


@pytest.mark.parametrize("size", [None, (40, 30)])
def test_training_needs_the_map_at_its_own_size_and_measuring_does_not(tmp_path, size, caplog):
    project(tmp_path, chart([RING]))
    if size:
        Image.new("RGB", size).save(tmp_path / "reef.png")
    assert areas(read(tmp_path)[1][0]) == [1500]
    with pytest.raises(zoo.ZooError, match="usable annotation"):
        read(tmp_path, without_photos=())
    assert f"its map reef.png is {'40x30, not 80x60' if size else 'missing'}" in caplog.text


def test_outside_the_working_area_nothing_is_background(tmp_path):
    project(tmp_path, chart([RING]), working_area=[5, 0, 70, 50])
    Image.new("RGB", (80, 60)).save(tmp_path / "Reef.PNG")
    data = DataSource(tmp_path, instances=False).open(["all"], Skipped())
    (item,) = data.splits["all"]
    labels = data.truth(item, item.shape, ["Porites"])
    assert item.area == (0, 5, 70, 55)
    assert [(labels == value).sum() for value in (1, 0, zoo.UNLABELLED)] == [1500, 2000, 1300]


@pytest.mark.parametrize("to", ["coco", "labelme"])
def test_a_project_is_checked_and_converted_without_its_map(tmp_path, cli, to):
    (source := tmp_path / "in").mkdir()
    project(source, chart([RING], map_px_to_mm_factor="1"))
    checked = cli("data", "check", source, "--json")
    assert (checked.code, checked.json["classes"]) == (0, {"Porites": {"images": 1, "all": 1}})
    converted = cli("data", "convert", source, "--to", to, "--out", tmp_path / "out", "--json")
    assert "maps were not found" in converted.out and "lose their scale" in converted.out
    data, (item,), _ = read(tmp_path / "out")
    assert (data.format, areas(item), "is missing" in item.absent) == (to, [1500], True)


@pytest.mark.real_data
def test_colony_areas_are_taglabs_own(suim):
    _, (item,), skipped = read(suim.parent / "taglab")
    regions = json.loads(item.source.read_bytes())["images"][0]["annotations"]["regions"]
    own = [each["area"] for each in regions]
    assert (len(item.regions), item.metadata.cm_per_px, skipped) == (308, 0.094, "")
    assert sum(areas(item)) == pytest.approx(sum(own), rel=1e-5)
    assert areas(item) == pytest.approx(own, rel=5e-4)
