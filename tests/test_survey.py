import json
import math
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image
from scipy.stats import entropy
from survey_support import (
    BLUE,
    CERVICORNIS,
    GREEN,
    LOBATA,
    PALMATA,
    RED,
    by_colour,
    column,
    cover_of,
    picture,
    rows_of,
    save,
    tables_in,
)

import zoo
from zoo.data.outputs import output_folder
from zoo.survey.outputs import write_outputs
from zoo.survey.store import open_store

DIM_BLUE = (0, 0, 40)


@pytest.fixture
def colours(monkeypatch):
    return by_colour(monkeypatch)


@pytest.fixture
def card(tmp_path):
    ring = picture((10, 10, 50, 50, RED), (60, 20, 80, 40, BLUE), (100, 100, 128, 128, BLUE))
    ring[20:40, 20:40] = 0
    save(tmp_path / "card/a.png", ring)
    save(tmp_path / "card/deep/b.png", picture((20, 20, 60, 60, GREEN), (80, 9, 90, 19, DIM_BLUE)))
    save(tmp_path / "card/empty.png", picture())
    return tmp_path / "card"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def run(cli, colours, card, out):
    return lambda *more: cli("survey", card, "--model", "colours", "--out", out, "--json", *more)


@pytest.mark.parametrize("detects", [True, False])
def test_colonies_are_measured(monkeypatch, card, out, detects):
    by_colour(monkeypatch, detects)
    result = zoo.survey(card, out, "colours", quadrat="64x64cm")
    rows = {int(row["area_px"]): row for row in rows_of(out / "colonies.csv")}
    assert sorted(rows) == [400, 784, 1200, 1600] and result["colonies"] == 4
    ring = rows[1200]
    assert (ring["image"], ring["taxon"], ring["nearest_taxon"]) == ("a.png", PALMATA, LOBATA)
    expected = {"area_cm2": 300, "centroid_x": 30, "centroid_y": 30, "nearest_cm": 20}
    assert {name: float(ring[name]) for name in expected} == expected
    assert float(ring["diameter_cm"]) == pytest.approx(20 * math.sqrt(2), rel=0.01)
    assert float(ring["perimeter_cm"]) == pytest.approx(120, rel=0.04)
    assert [area for area, row in rows.items() if row["cut"] == "true"] == [784]
    assert rows[1600]["nearest_px"] == ""
    assert cover_of(out)["a.png", PALMATA] == pytest.approx(100 * 1200 / 128**2, abs=1e-5)


def test_cut_colonies_stay_out_of_sizes_unless_asked_for(run, out):
    for more, sized, median in (((), "1", "400.0"), (("--include-cut",), "2", "592.0")):
        run(*more)
        (row,) = (row for row in rows_of(out / "summary.csv") if row["taxon"] == LOBATA)
        assert (row["colonies"], row["sized"], row["median_area_px"]) == ("2", sized, median)


def test_with_no_scale_physical_columns_are_empty(run, out):
    run()
    rows = rows_of(out / "colonies.csv") + rows_of(out / "cover.csv")
    assert {value for row in rows for key, value in row.items() if "_cm" in key} == {""}


def test_an_empty_photo_is_a_zero_and_a_skipped_one_is_not(run, card, out):
    (card / "broken.jpg").write_bytes(b"")
    result = run()
    assert result.code == 1 and result.json["skipped"][0]["file"].endswith("broken.jpg")
    cover = cover_of(out)
    assert cover["empty.png", PALMATA] == 0 and not [key for key in cover if "broken" in key[0]]
    assert result.json["cover"][PALMATA]["percent"] == pytest.approx(100 * 1200 / 128**2 / 3)
    report = (out / "report.html").read_text(encoding="utf-8")
    assert "broken.jpg: the file is empty" in report and str(card.parent) not in report


def test_a_pixel_counts_once_for_the_more_confident(colours, tmp_path, out):
    photo = picture((0, 0, 96, 128, (250, 0, 0)), (32, 0, 128, 128, (0, 0, 200)))
    zoo.survey(save(tmp_path / "a.png", photo), out, "colours")
    assert column(out / "cover.csv", "cover_percent") == [75, 0, 25]
    assert column(out / "colonies.csv", "area_px") == [96 * 128] * 2


def test_a_new_confidence_or_level_needs_no_inference(run, colours, card, out):
    save(card / "twice.png", picture((10, 10, 50, 50, (250, 200, 0))))
    assert run().json["colonies"] == 6
    ids, seen = set(column(out / "colonies.csv", "id", str)), colours.seen
    lower = run("--confidence", "0.1").json
    assert (lower["colonies"], lower["already_done"], lower["processed"]) == (7, 4, 0)
    assert ids < set(column(out / "colonies.csv", "id", str))
    genus = run("--level", "genus").json
    assert list(genus["cover"]) == ["Acropora", "Porites"]
    assert genus["colonies"] == 5  # the colony seen as two species is one of their genus
    assert cover_of(out)["twice.png", "Acropora"] == pytest.approx(100 * 1600 / 128**2, abs=1e-5)
    assert colours.seen == seen


def test_new_and_changed_photos_are_done_and_no_others(run, colours, card, out):
    def ids():
        return {(row["image"], row["id"]) for row in rows_of(out / "colonies.csv")}

    run()
    before, changed = ids(), card / "deep/b.png"
    save(card / "c.png", picture((5, 5, 15, 15, RED)))
    os.utime(card / "a.png", (1, 1))
    times = changed.stat()
    save(changed, picture((20, 20, 60, 60, GREEN)))
    os.utime(changed, ns=(times.st_atime_ns, times.st_mtime_ns))
    result = run().json
    assert (result["already_done"], result["processed"], colours.seen) == (2, 2, 5)
    assert {image for image, _ in before - ids()} == {"deep/b.png"}
    assert {image for image, _ in ids() - before} == {"deep/b.png", "c.png"}


def test_a_photo_that_leaves_and_returns_is_not_done_again(run, colours, card, tmp_path):
    run()
    (card / "a.png").rename(tmp_path / "a.png")
    without = run().json
    assert without["images"] == 2 and "a.png" in without["notes"][0]
    (tmp_path / "a.png").rename(card / "a.png")
    assert run().json["already_done"] == 3 == colours.seen


def test_the_source_and_the_survey_can_move(run, card, out, tmp_path):
    run()
    for folder in (card, out):
        shutil.move(folder, tmp_path / "disk" / folder.name)
    with open_store(tmp_path / "disk/out") as store:
        assert store.root == tmp_path / "disk/card"
    (tmp_path / "disk/card").rename(tmp_path / "elsewhere")
    result = zoo.survey(tmp_path / "elsewhere", tmp_path / "disk/out", "colours")
    assert (result["already_done"], result["skipped"]) == (3, [])


def test_another_card_with_the_same_names_is_refused(run, out, tmp_path):
    run()
    before = tables_in(out)
    save(tmp_path / "other/a.png", picture((1, 1, 9, 9, RED)))
    with pytest.raises(zoo.ZooError, match="of other files"):
        zoo.survey(tmp_path / "other", out, "colours")
    assert tables_in(out) == before


@pytest.mark.parametrize(
    "option", ["--nms 0.5", "--area 5%", "--upscale 2", "--tile 64", "--max-detections 9"]
)
def test_other_settings_are_refused_by_name(run, option):
    run()
    result = run(*option.split())
    assert result.code == 2 and option.split()[0] in result.err


def test_another_model_is_refused_by_name(run, monkeypatch, card, out):
    run()
    by_colour(monkeypatch, sha256="1" * 64)
    with pytest.raises(zoo.ZooError, match=r"colours \(0{12}\), not with the model other \(1{12}"):
        zoo.survey(card, out, "other")


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ("--confidence 0.01", "0.05"),
        ("--confidence nan", "--confidence"),
        ("--quadrat 40x60", "--quadrat"),
        ("--level family", "family"),
        ("--export shapefile", "darwin-core"),
        ("--every 0", "--every"),
        ("--metadata missing.csv", "missing.csv"),
        ("--area 9,9,900,900", "does not fit"),
        ("--ray local", "No Ray cluster"),
    ],
)
def test_a_mistake_is_named_and_spoils_nothing(run, options, named):
    result = run(*options.split())
    assert result.code == 2 and named in result.err
    assert run().code == 0


def test_photos_with_no_model_and_no_annotations_are_explained(cli, card, out):
    for source in (card, card / "a.png"):
        result = cli("survey", source, "--out", out)
        assert result.code == 2 and "--model" in result.err and not out.exists()


def test_an_edited_table_is_kept(run, out):
    run()
    (out / "cover.csv").write_text("my notes")
    result = run("--level", "genus")
    assert result.code == 1 and "cover.csv" in result.json["skipped"][0]["file"]
    assert (out / "cover.csv").read_text() == "my notes"
    assert "Acropora" in column(out / "colonies.csv", "taxon", str)


def test_a_newer_or_damaged_store_is_refused_and_left_alone(run, out):
    run()
    path = out / "survey.sqlite"
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 2")
    for content, named in ((path.read_bytes(), "format 2"), (b"not a database" * 99, path.name)):
        path.write_bytes(content)
        result = run()
        assert result.code == 2 and named in result.err and path.read_bytes() == content


def test_a_store_of_format_1_is_still_read(tmp_path):
    with closing(sqlite3.connect(tmp_path / "survey.sqlite")) as db:
        db.executescript((Path(__file__).parent / "stored/survey-1.sql").read_text())
    with open_store(tmp_path) as store, output_folder(tmp_path) as folder:
        write_outputs(store, folder)
        ring = store.detection(column(tmp_path / "colonies.csv", "id", str)[0])
    assert (ring.spans.area, ring.spans.box) == (1200, (10, 10, 50, 50))
    assert column(tmp_path / "colonies.csv", "area_cm2") == [300, 100]


def test_the_area_leaves_out_the_frame_and_sets_the_scale(colours, tmp_path, out):
    photo = picture((0, 0, 160, 12, BLUE), (8, 40, 48, 80, RED), shape=(160, 160))
    zoo.survey(save(tmp_path / "a.png", photo), out, "colours", area="10%", quadrat="64x64cm")
    (row,) = rows_of(out / "colonies.csv")
    assert (row["area_px"], row["area_cm2"], row["cut"]) == ("1280", "320.0", "true")
    assert float(row["centroid_x"]) == 32
    assert column(out / "cover.csv", "surveyed_px") == [128**2] * 3


def test_a_quadrat_follows_the_photo_round_and_a_misfit_is_noted(colours, tmp_path, out):
    photo = picture((10, 10, 30, 30, RED), shape=(64, 128))
    save(tmp_path / "card/wide.png", photo)
    save(tmp_path / "card/tall.png", np.rot90(photo).copy())
    assert not zoo.survey(tmp_path / "card", out, "colours", quadrat="32x64cm")["notes"]
    assert column(out / "colonies.csv", "area_cm2") == [100, 100]
    result = zoo.survey(tmp_path / "card", out, "colours", quadrat="48x64cm")
    assert "--area" in result["notes"][0] and column(out / "colonies.csv", "area_cm2") == [150, 150]


def test_upscaling_is_lanczos_and_keeps_the_photos_own_pixels(colours, tmp_path, out):
    photo, shown, found = picture((8, 8, 24, 24, RED), shape=(32, 32)), [], colours.found
    colours.found = lambda pixels: shown.append(pixels) or found(pixels)
    zoo.survey(save(tmp_path / "a.png", photo), out, "colours", upscale=4)
    assert (shown[0] == cv2.resize(photo, (128, 128), interpolation=cv2.INTER_LANCZOS4)).all()
    assert column(out / "colonies.csv", "area_px") == [256]


def test_a_photo_at_the_detection_cap_is_named(run):
    assert run("--max-detections", "2").json["capped"] == ["a.png"]
    assert run("--max-detections", "2", "--confidence", "0.1").json["capped"][1] == "deep/b.png"


def test_summaries_by_site_and_date_resample_transects(colours, tmp_path, out):
    lines = ["Image;Site;Transect;Date;cm per px"]
    for number, (site, transect, red) in enumerate(
        [("N", 1, 16), ("N", 1, 16), ("N", 1, 16), ("N", 2, 64), ("S", 1, 32), ("S", 1, 96)]
    ):
        photo = picture((0, 0, red, 128, RED), (112, 0, 128, 128, BLUE))
        save(tmp_path / f"card/{number}.png", photo)
        lines.append(f"{number}.png;{site};{transect};15.03.2024;0,5")
    (tmp_path / "photos.csv").write_text("\r\n".join(lines), encoding="utf-8-sig")
    zoo.survey(tmp_path / "card", out, "colours", metadata=tmp_path / "photos.csv")
    north, south = (row for row in rows_of(out / "summary.csv") if row["taxon"] == PALMATA)
    names = ("date", "cover_percent", "resampled", "units")
    assert [north[name] for name in names] == ["2024-03-15", "31.25", "transects", "2"]
    assert [south[name] for name in names] == ["2024-03-15", "50.0", "photos", "2"]
    assert float(south["colonies_per_m2"]) == pytest.approx(2 * 0.5 / (2 * 0.64**2))
    diversity = rows_of(out / "diversity.csv")[1]
    assert (diversity["richness"], diversity["cover_percent"]) == ("2", "62.5")
    assert float(diversity["shannon"]) == pytest.approx(entropy([50, 12.5]), abs=1e-5)
    assert float(diversity["simpson"]) == pytest.approx(1 - 0.8**2 - 0.2**2)


def test_exif_is_the_default_and_the_table_overrides_it(colours, tmp_path, out):
    exif = Image.Exif()
    exif.get_ifd(0x8769)[0x9003] = "2023:07:04 10:00:00"
    exif.get_ifd(0x8825).update({1: "S", 2: (17.0, 30.0, 0.0), 3: "W", 4: (149.0, 45.0, 0.0)})
    for name in "ab":
        save(tmp_path / f"card/{name}.jpg", picture(), exif=exif)
    (tmp_path / "photos.csv").write_text("image,date\nb.jpg,2024-01-31\n")
    zoo.survey(tmp_path / "card", out, "colours", metadata=tmp_path / "photos.csv")
    places = {(r["date"], r["latitude"], r["longitude"]) for r in rows_of(out / "cover.csv")}
    assert places == {("2023-07-04", "-17.5", "-149.75"), ("2024-01-31", "-17.5", "-149.75")}


def test_a_detectors_colonies_are_those_of_predict(reef, out):
    photos = reef / "test/images"
    model, options = "yolo-lite.suim", {"confidence": 0.06, "runtime": "torch", "device": "cpu"}
    predicted = [
        (each.name, instance.area)
        for each in zoo.predict(model, photos, **options)
        for instance in each.instances
    ]
    zoo.survey(photos, out, model, **options)
    surveyed = [(row["image"], int(row["area_px"])) for row in rows_of(out / "colonies.csv")]
    assert predicted and surveyed == predicted


def test_a_data_sets_masks_are_not_surveyed_as_photos(colours, many_class_reef, out, tmp_path):
    assert zoo.survey(many_class_reef / "val", out, "colours")["images"] == 8
    zoo.survey(many_class_reef / "val", tmp_path / "truth")
    names = (many_class_reef / "classes.txt").read_text().splitlines()
    for (image, taxon), percent in cover_of(tmp_path / "truth").items():
        mask = Image.open(many_class_reef / "val/masks" / f"{Path(image).stem}.png")
        expected = 100 * np.mean(np.asarray(mask) == names.index(taxon))
        assert percent == pytest.approx(expected, abs=1e-4)


def test_unlabelled_pixels_are_left_out_of_cover(tmp_path, out):
    labels = np.zeros((20, 20), np.uint8)
    labels[:, 10:], labels[5:10, 5:10], labels[1:3, 1:3] = 255, 1, 2
    save(tmp_path / "set/masks/a.png", labels)
    save(tmp_path / "set/images/a.png", picture(shape=(20, 20)))
    (tmp_path / "set/classes.txt").write_text("background\ncoral\nsponge\n")
    zoo.survey(tmp_path / "set", out)
    assert column(out / "cover.csv", "cover_percent") == [12.5, 2]
    assert column(out / "colonies.csv", "cut", str) == ["false", "true"]


def test_annotations_need_no_photos_and_an_edit_is_measured_again(tmp_path, out):
    def annotate(name, side):
        corners = [[10, 10], [10 + side, 10 + side]]
        shapes = [{"label": CERVICORNIS, "shape_type": "rectangle", "points": corners}]
        fields = {"imagePath": f"{name}.jpg", "imageWidth": 200, "imageHeight": 200}
        (tmp_path / f"set/{name}.json").write_text(json.dumps(fields | {"shapes": shapes}))

    (tmp_path / "set").mkdir()
    annotate("a", 100), annotate("b", 20)
    assert zoo.survey(tmp_path / "set", out)["skipped"] == []
    annotate("a", 100), annotate("b", 30)
    result = zoo.survey(tmp_path / "set", out)
    assert (result["already_done"], result["processed"]) == (1, 1)
    assert column(out / "colonies.csv", "area_px") == [10_000, 900]
    assert "unreviewed" not in (out / "report.html").read_text(encoding="utf-8")


def test_a_killed_survey_resumes_to_the_same_tables(colours, tmp_path, out):
    for number in range(60):
        save(tmp_path / f"card/{number:02}.png", picture((5, 5, 10 + number, 40, RED)))
    script = """if True:
        import os, sys, pytest, survey_support, zoo
        runtime = survey_support.by_colour(pytest.MonkeyPatch())
        found = runtime.found
        runtime.found = lambda pixels: os._exit(9) if runtime.seen > 45 else found(pixels)
        zoo.survey(*sys.argv[1:], "colours")
        assert False
    """
    command = [sys.executable, "-c", script, tmp_path / "card", out]
    assert subprocess.run(command, cwd=Path(__file__).parent).returncode == 9
    result = zoo.survey(tmp_path / "card", out, "colours")
    assert 20 < result["already_done"] < 60 and colours.seen == 60 - result["already_done"]
    zoo.survey(tmp_path / "card", tmp_path / "whole", "colours")
    assert tables_in(out) == tables_in(tmp_path / "whole")
