"""What an earlier release stored still opens. The survey's and the review's tests hold theirs."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import zoo
from zoo.registry.plugins import installed
from zoo.registry.table import NamedRecipe


@pytest.fixture
def stored(tmp_path):
    """A run that was stopped after the first of two epochs, its data, and a prediction."""
    shutil.unpack_archive(Path(__file__).parent / "stored/run-1.tar.xz", tmp_path, filter="data")
    return tmp_path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_model_folder_of_format_1_predicts_as_it_did(stored):
    prediction = next(zoo.predict(stored / "run/model", stored / "reef/train/images"))
    assert prediction.classes == ["coral"]
    assert np.abs(prediction.probabilities - np.load(stored / "expected.npy")).max() < 1e-3


def test_a_run_of_format_1_resumes_though_its_recipe_has_changed(stored, monkeypatch):
    changed = NamedRecipe("demo", {"model": "resnet18+linear"}, "underwater-zoo")
    monkeypatch.setitem(installed().entries, "demo", changed)
    before = (stored / "run/history.csv").read_text().splitlines()
    run = zoo.train("demo", stored / "reef", stored / "run", resume=True, device="cpu")
    assert [row["epoch"] for row in run.history] == [1, 2]
    assert (stored / "run/history.csv").read_text().splitlines()[:2] == before


@pytest.mark.parametrize(
    ("file", "command"),
    [
        ("run/run.json", "train demo --data {0}/reef --out {0}/run --resume"),
        ("run/model/config.json", "evaluate {0}/run --data {0}/reef --split train"),
    ],
)
def test_a_newer_format_is_refused_by_name_and_left_alone(stored, cli, file, command):
    fields = json.loads((stored / file).read_bytes())
    (stored / file).write_text(json.dumps({**fields, "format_version": 2}))
    before, found = contents(stored), cli(*command.format(stored).split())
    assert found.code == 2
    assert f"{stored / file} has format version 2" in found.err
    assert contents(stored) == before
