import json
import shutil
from pathlib import Path

import pytest
import timm
import torch

import zoo


@pytest.mark.parametrize(
    ("name", "maps"),
    [
        ("pvt_v2_b0+erf+mpd+apg", ["coarse", "final"]),
        ("apg+linear+resnet18", ["coarse", "final"]),
        ("mobilenetv3_small_050+mpd", ["final"]),
        ("vit_tiny_patch16_224+erf+linear", ["final"]),
    ],
)
@pytest.mark.parametrize("classes", [["fish"], ["background", "fish", "diver"]])
def test_parts_mix_freely(name, maps, classes):
    outputs = zoo.compose(name, classes=classes)(torch.rand(1, 3, 75, 101))
    assert list(outputs) == maps
    assert {logits.shape for logits in outputs.values()} == {(1, len(classes), 75, 101)}


@pytest.mark.parametrize(("half", "tolerance"), [(False, 0), (True, 0.05)])
def test_a_saved_model_loads_to_the_same_outputs(model, tmp_path, half, tolerance):
    folder, images = model.save(tmp_path / "m", half=half), torch.rand(1, 3, 96, 96)
    files = ["README.md", "config.json", "model.safetensors"]
    assert sorted(path.name for path in folder.iterdir()) == files
    torch.testing.assert_close(zoo.load(folder)(images), model(images), atol=tolerance, rtol=0)


def test_a_model_folder_holds_no_local_path(model_folder, demo):
    text = "".join((model_folder / name).read_text() for name in ("README.md", "config.json"))
    assert "zoo train demo --data reef --out RUN" in text
    assert demo.parent.name not in text
    assert f"{Path.home()}/" not in text


def test_save_overwrites_nothing(model, tmp_path):
    (tmp_path / "README.md").write_text("mine")
    with pytest.raises(zoo.ZooError, match="already exists"):
        model.save(tmp_path)
    assert (tmp_path / "README.md").read_text() == "mine"


@pytest.mark.parametrize(
    ("change", "says"),
    [
        ({"format_version": 2}, "Upgrade underwater-zoo"),
        ({"sha256": "0" * 64}, "SHA-256"),
        ({"plugins": {"kelp": "zoo-kelp"}}, "package 'zoo-kelp'"),
        ({"classes": ["a", "b"]}, "does not fit"),
        ({"classes": []}, "classes"),
    ],
)
def test_a_changed_config_is_explained(model_folder, tmp_path, change, says):
    config = shutil.copytree(model_folder, tmp_path / "m") / "config.json"
    config.write_text(json.dumps({**json.loads(config.read_text()), **change}))
    with pytest.raises(zoo.ZooError, match=says):
        zoo.load(config.parent)


@pytest.mark.parametrize(
    ("source", "says"),
    [("apgnet", "kind recipe"), ("no/such/folder", "not a model folder"), ("nothing", "Unknown")],
)
def test_loading_what_is_not_a_model(source, says):
    with pytest.raises(zoo.ZooError, match=says):
        zoo.load(source)


def test_a_failed_download_is_an_error_and_never_a_random_start(monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(zoo.ZooError, match="pretrained=False"):
        zoo.compose("pvt_v2_b0+mpd", pretrained=True)


@pytest.mark.network
def test_pretrained_gives_timms_own_features():
    model = zoo.compose("resnet18.a1_in1k+mpd", pretrained=True).eval()
    reference, images = timm.create_model("resnet18.a1_in1k", True).eval(), torch.rand(1, 3, 64, 64)
    torch.testing.assert_close(model.backbone(images)[-1], reference.forward_features(images))
