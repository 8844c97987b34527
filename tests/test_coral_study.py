"""Detectors from training to comparison, on a drawn reef of AnyLabeling files."""

import csv
import json
import shutil

import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO
from scipy import ndimage

import zoo
from zoo.registry.recipe import resolve_recipe

QUICK = {"pretrained": False, "size": 64, "epochs": 1, "batch_size": 32}
QUICK_FLAGS = [word for key, value in QUICK.items() for word in ("--set", f"{key}={value}")]
GENERA = ["Acropora", "Agaricia", "Orbicella"]


@pytest.mark.parametrize("name", ["yolov8x", "yolov9e", "yolo11x", "yolo12x"])
def test_the_coral_recipes_hold_the_papers_settings(name):
    recipe = resolve_recipe(f"coral-{name}", {})
    assert (recipe.model, recipe.size, recipe.batch_size) == (name, 480, 16)
    assert (recipe.optimizer, recipe.learning_rate) == ("nadam", 1e-4)
    assert (recipe.epochs, recipe.patience, recipe.pretrained) == (300, 50, True)


def test_a_detector_learns_the_reef_and_reports_on_it(detector_run, coral_split, cli, tmp_path):
    result = cli(
        "evaluate", detector_run.folder, "--data", coral_split, "--out", tmp_path, "--json"
    )
    scores = result.json
    assert (result.code, scores["split"]) == (0, "test")
    assert scores["mask_map50"] > 0.5
    assert scores["dice"] > scores["boundary_iou"] > 0
    forms, classes = scores["per_growth_form"], scores["per_class"]
    branching = sum(classes[name]["instances"] for name in classes if name.startswith("Acropora"))
    assert (set(forms), forms["branching"]["instances"]) == (
        {"branching", "massive", "plate-like"},
        branching,
    )
    with (tmp_path / "confusion.csv").open() as file:
        totals = {name: sum(map(int, cells)) for name, *cells in list(csv.reader(file))[1:-1]}
    assert totals == {name: each["instances"] for name, each in classes.items()}
    assert all(
        Image.open(tmp_path / f"{name}.png").width > 400
        for name in ("confusion", "precision_recall")
    )


def test_the_best_epoch_is_picked_by_box_plus_mask_map(detector_run):
    best = max(detector_run.history, key=lambda row: row["box_map"] + row["mask_map"])
    assert detector_run.scores["mask_map"] == best["mask_map"]
    assert detector_run.model.confidence == detector_run.scores["confidence"]


def test_predict_counts_from_the_models_confidence_and_keeps_holes(
    detector_run, corals, cli, tmp_path
):
    result = cli("predict", corals, "--model", detector_run.folder, "--out", tmp_path, "--json")
    coco, cut = COCO(tmp_path / "predictions.json"), detector_run.model.confidence
    assert (result.code, result.json["confidence"], result.json["capped"]) == (0, cut, [])
    assert min(each["score"] for each in coco.anns.values()) >= round(cut, 6)
    assert not (tmp_path / "masks").exists()
    rings = map(
        coco.annToMask, coco.loadAnns(coco.getAnnIds(catIds=coco.getCatIds(["Agaricia lamarcki"])))
    )
    assert sum(ndimage.binary_fill_holes(mask).sum() > 1.05 * mask.sum() for mask in rings) > 5


def test_a_photo_that_reaches_the_cap_is_named(detector, corals):
    predictions = zoo.predict(detector, corals / "0000.jpg", confidence=0.001, max_detections=2)
    assert len(next(predictions).instances) == 2
    assert predictions.capped == ["0000.jpg"]


def test_one_split_serves_both_levels(detector, coral_split, cli, tmp_path):
    species, genus = (zoo.evaluate(detector, coral_split, level=level) for level in (None, "genus"))
    assert (genus["classes"], genus["instances"]) == (GENERA, species["instances"])
    assert genus["mask_map50"] > 0.5
    assert (
        cli(
            "train",
            "yolo11n",
            "--data",
            coral_split,
            "--out",
            tmp_path,
            "--level",
            "genus",
            *QUICK_FLAGS,
        ).code
        == 0
    )
    assert zoo.evaluate(tmp_path, coral_split)["instances"] == species["instances"]
    assert zoo.load(tmp_path).classes == GENERA


def test_training_stops_when_patience_runs_out(coral_split, tmp_path):
    settings = {**QUICK, "epochs": 9, "patience": 2, "learning_rate": 1e-12, "accumulate": 3}
    run = zoo.train("yolo11n", coral_split, tmp_path, augmentations=["msrcr", "rotate"], **settings)
    assert [row["step"] for row in run.history] == [1, 2, 3]


def test_a_segmenter_trains_on_instances_at_any_level(coral_split, tmp_path):
    run = zoo.train("demo", coral_split, tmp_path, level="growth_form", **QUICK)
    assert run.model.classes == ["background", "branching", "plate-like", "massive"]
    assert set(zoo.evaluate(run.model, coral_split)["class_iou"]) == set(run.model.classes)


def test_the_task_picks_where_there_are_masks_and_instances(
    model, detector, reef, corals, tmp_path
):
    data = shutil.copytree(reef / "test", tmp_path / "data")
    shutil.copy(corals / "0016.json", data / "images")
    assert zoo.evaluate(model, data)["images"] == 7
    assert zoo.evaluate(detector, data)["images"] == 1
    with pytest.raises(zoo.ZooError, match="holds no instances"):
        zoo.evaluate(detector, reef)


def test_compare_trains_scores_and_resumes(detector_run, coral_split, cli, tmp_path):
    trained = str(detector_run.folder)
    command = [
        "compare",
        trained,
        "yolov8n",
        "--data",
        coral_split,
        "--out",
        tmp_path,
        "--seeds",
        2,
        *QUICK_FLAGS,
    ]
    result = cli(*command, "--json").json
    good, poor = result["models"][trained], result["models"]["yolov8n"]
    bounds = good["scores"]["mask_map"]
    assert bounds["low"] < bounds["mean"] < bounds["high"]
    assert bounds["mean"] == pytest.approx(zoo.evaluate(trained, coral_split)["mask_map"])
    assert (len(good["by_seed"]), len(poor["by_seed"])) == (1, 2)
    assert poor["parameters"] > good["parameters"]
    assert [each["within_noise"] for each in result["differences"]] == [False]
    written = json.loads((tmp_path / "comparison.json").read_text())
    assert written["models"] == {detector_run.folder.name: good, "yolov8n": poor}
    again = cli(*command)
    assert (again.code, "Epoch" in again.err, "beyond noise" in again.out) == (0, False, True)


def test_compare_never_scores_on_photos_that_a_run_saw(corals, many_class_reef, tmp_path):
    with pytest.raises(zoo.ZooError, match="zoo data split"):
        zoo.compare(["yolo11n"], corals, tmp_path)
    result = zoo.compare(["demo"], many_class_reef, tmp_path, settings=QUICK)
    assert (result["split"], result["score"]) == ("val", "mean_class_iou")
    assert "held out of it" in zoo.load(tmp_path / "1-demo/seed-0").provenance.data


@pytest.mark.gpu
def test_a_gpu_trains_a_detector(coral_split, tmp_path, detector_settings):
    run = zoo.train("yolo11n", coral_split, tmp_path, **detector_settings)
    on_gpu, on_cpu = (zoo.evaluate(run.model, coral_split, device=each) for each in ("auto", "cpu"))
    assert on_gpu["mask_map50"] > 0.5
    assert np.isclose(on_gpu["mask_map"], on_cpu["mask_map"], atol=0.01)
