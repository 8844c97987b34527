"""What a user gets from the wheel."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import zoo
from zoo.models.card import render_card
from zoo.models.folder import locate, read_config

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize(("name", "limit"), [("apgnet-lite.fish", 10e6), ("yolo-lite.suim", 12e6)])
def test_shipped_weights_are_small_and_carry_their_card(name, limit):
    folder = locate(name)
    config = read_config(folder)
    assert sum(path.stat().st_size for path in folder.iterdir()) <= limit
    assert (folder / "README.md").read_text(encoding="utf-8") == render_card(config)
    assert all(config.provenance.model_dump().values())
    assert zoo.load(name).classes == config.classes


@pytest.mark.real_data
def test_the_fish_model_scores_what_its_card_says(suim, cli):
    scores = cli("evaluate", "apgnet-lite.fish", "--data", suim, "--json").json
    card = zoo.load().provenance.scores["suim/val"]
    assert scores["split"] == "val"
    assert {key: scores[key] for key in card} == pytest.approx(card, abs=0.001)


@pytest.mark.real_data
def test_the_fish_model_gives_a_large_photo_the_mask_of_its_small_copy(suim, tmp_path):
    photos = sorted((suim / "val/images").glob("f_*"))[:8]
    for path in photos:
        Image.open(path).resize((4000, 3000), Image.LANCZOS).save(tmp_path / path.name, quality=92)
    pairs = zip(zoo.predict(None, photos), zoo.predict(None, tmp_path), strict=True)
    assert (
        np.mean([(small.mask != large.mask_at(small.shape)).mean() for small, large in pairs])
        < 0.003
    )


@pytest.mark.network
def test_the_wheel_runs_the_main_job_outside_the_checkout(tmp_path, reef):
    build = [sys.executable, "-m", "build", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    assert not (tmp_path / "site/plugins").exists()
    script = (
        "import sys, zoo; from zoo.models.folder import locate; print(locate('apgnet-lite.fish'));"
        "from zoo.cli.main import main; main(['predict', sys.argv[1], '--out', 'fish'])"
    )
    result = subprocess.run(
        [sys.executable, "-c", script, reef / "test/images"],
        env={**os.environ, "PYTHONPATH": str(tmp_path / "site")},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    assert result.stdout.startswith(str(tmp_path / "site"))
    assert len(list(tmp_path.glob("fish/masks/*.png"))) == 8
