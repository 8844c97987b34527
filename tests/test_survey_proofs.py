"""Surveys of files that other tools wrote."""

import json

import numpy as np
import pytest
from PIL import Image
from survey_support import column, cover_of, rows_of

import zoo
from zoo.survey.pictures import pixels_of
from zoo.survey.store import open_store
from zoo.survey.writers.gallery import colours_of, drawn

pytestmark = pytest.mark.real_data


def test_taglab_colonies_have_taglabs_own_area(suim, tmp_path):
    (project,) = (suim.parent / "taglab").glob("*.json")
    (image,) = json.loads(project.read_bytes())["images"]
    regions = image["annotations"]
    regions = regions["regions"] if isinstance(regions, dict) else regions
    theirs = sum(region["area"] for region in regions)
    assert zoo.survey(project.parent, tmp_path)["colonies"] == len(regions) == 308
    ours = sum(column(tmp_path / "colonies.csv", "area_px"))
    assert ours == pytest.approx(theirs, rel=0.005)
    pixel_cm = float(image["map_px_to_mm_factor"]) / 10
    assert sum(column(tmp_path / "colonies.csv", "area_cm2")) == pytest.approx(ours * pixel_cm**2)
    print(f"TagLab {theirs:.0f} px, survey {ours:.0f} px")


def test_cover_is_coralnets_own_to_three_decimals(suim, tmp_path):
    zoo.survey(suim.parent / "coralnet", tmp_path)
    theirs, ours = (
        {row["Image name"]: row for row in rows_of(folder / "percent_covers.csv")[:-1]}
        for folder in (suim.parent / "coralnet", tmp_path)
    )
    assert ours.keys() == theirs.keys() and len(ours) == 400
    differing = {
        name
        for name, row in theirs.items()
        for key, cell in row.items()
        if key != "Image ID" and ours[name].get(key, "0.000") != cell
    }
    assert differing == {"o0201b.png"}  # the export lacks one of its points


def test_cpce_points_are_drawn_where_the_file_puts_them(suim, tmp_path):
    (file,) = (suim.parent / "cpce").glob("*.cpc")
    lines = file.read_text().splitlines()
    twips = np.array([line.split(",") for line in lines[6 : 6 + int(lines[5])]], float)
    zoo.survey(file.parent, tmp_path)
    with open_store(tmp_path) as store:
        (image,) = store.images()
        points, colours = store.points(image.name), colours_of(store.counting.names)
        pixels = pixels_of(store.root, image)
        picture = drawn(store, image, image.area, pixels)
    assert np.abs([(point.x, point.y) for point in points] - twips / 15).max() <= 1
    ringed = [tuple(picture[each.y, each.x + 6]) == colours[each.label] for each in points]
    assert len(ringed) == 50 and np.mean(ringed) > 0.9  # a few rings overlap
    # Anadyomene is a green alga and crustose corallines are pink: wrong places would mix them.
    for label, green in (("Ana", True), ("CCA", False)):
        under = np.array([pixels[each.y, each.x] for each in points if each.label == label], int)
        assert np.mean((under[:, 1] > under[:, 0] + 5) == green) > 0.8


def test_the_fish_models_cover_is_near_the_masks_own(suim, tmp_path):
    zoo.survey(suim / "val", tmp_path / "model", "apgnet-lite.fish", device="cpu")
    zoo.survey(suim / "val", tmp_path / "masks")
    predicted, annotated = cover_of(tmp_path / "model"), cover_of(tmp_path / "masks")
    ours, theirs = np.array([(predicted[key], annotated[key]) for key in predicted]).T
    fish = (suim / "classes.txt").read_text().split().index("fish")
    masks = (np.asarray(Image.open(path)) for path in (suim / "val/masks").iterdir())
    shares = [100 * (mask == fish).sum() / (mask != 255).sum() for mask in masks]
    assert len(ours) == 168 and theirs.mean() == pytest.approx(np.mean(shares), abs=1e-3)
    error = np.abs(ours - theirs)
    print(f"model {ours.mean():.2f}%, masks {theirs.mean():.2f}%, mean error {error.mean():.2f}")
    print(f"median {np.median(error):.2f}, worst {error.max():.1f}")
    assert abs(ours.mean() - theirs.mean()) < 1 and error.mean() < 2.5
