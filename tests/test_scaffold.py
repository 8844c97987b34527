import subprocess
import sys
import tomllib

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from installing import pip_install, visible

import zoo
from zoo.registry.kinds import KINDS
from zoo.scaffold.package import write_plugin

TOY = ["--set", "size=64", "--set", "pretrained=false", "--set", "epochs=1", "--device", "cpu"]


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A plugin of each kind, installed by pip into `site`."""
    root = tmp_path_factory.mktemp("plugins")
    plugins = {kind: write_plugin(f"my_{kind}", kind, root / kind) for kind in KINDS}
    pip_install(root / "site", *(root / kind for kind in KINDS))
    return root, plugins


@pytest.fixture
def plugins(made):
    with visible(made[0] / "site"):
        yield made[1]


def test_the_generated_tests_pass(plugins, made):
    command = [sys.executable, "-m", "pytest", "-q", *(f"{kind}/tests" for kind in KINDS)]
    result = subprocess.run(command, cwd=made[0], capture_output=True, text=True)
    assert "7 passed" in result.stdout, result.stdout


@pytest.mark.parametrize("name", ["my_loss", "zoo-my-loss", "zoo_my_loss", "My-Loss"])
def test_check_takes_a_part_or_its_package(cli, plugins, name):
    result = cli("plugin", "check", name, "--json")
    assert (result.code, result.json["passed"]) == (0, True)
    assert list(result.json["parts"]) == ["my_loss"]


def test_a_model_of_plugins_trains_reloads_and_names_what_is_missing(cli, made, reef, tmp_path):
    with visible(made[0] / "site"):
        run = zoo.train(
            "my_backbone+my_neck+my_decoder+my_guidance",
            reef,
            tmp_path / "run",
            device="cpu",
            augmentations=["hflip", "my_augmentation"],
            losses=["my_loss"],
            settings={"pretrained": False, "size": 64, "epochs": 12, "batch_size": 4},
            learning_rate=0.01,
        )
        assert zoo.evaluate(run.model, reef, device="cpu")["iou"] > 0.6
        again, photo = zoo.load(run.model.save(tmp_path / "saved")), torch.rand(1, 3, 64, 64)
        assert again(photo)["final"].equal(run.model(photo)["final"])
    photos = reef / "test/images"
    result = cli("predict", photos, "--model", tmp_path / "saved", "--out", tmp_path / "out")
    assert result.code == 2
    assert "zoo-my-backbone" in result.err


def test_the_generated_detector_learns(plugins, coral_split, tmp_path):
    settings = {"size": 96, "epochs": 8, "learning_rate": 0.01, "augmentations": ["hflip"]}
    run = zoo.train("my_detector", coral_split, tmp_path, device="cpu", **settings)
    scores = zoo.evaluate(run.model, coral_split, device="cpu")
    assert scores["box_map50"] > 0.25
    assert scores["mask_map50"] > 0.1


@pytest.mark.parametrize("kind", KINDS)
def test_the_suggested_command_trains(cli, plugins, reef, coral_split, tmp_path, kind):
    data = coral_split if kind == "detector" else reef
    use = plugins[kind]["use"].replace("resnet18", "my_backbone").split()
    result = cli("train", *use, "--data", data, "--out", tmp_path, *TOY)
    assert result.code == 0, result.err
    assert f"my_{kind}" in zoo.load(tmp_path).recipe.used_names()


def test_a_generated_backbone_does_not_pretend_to_be_pretrained(plugins):
    with pytest.raises(zoo.ZooError, match="my_backbone has no pretrained weights"):
        zoo.compose("my_backbone+mpd", pretrained=True)


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["mpd"], "taken by underwater-zoo"),
        (["resnet18"], "taken by underwater-zoo"),
        (["yolo"], "taken by the package zoo_yolo"),
        (["a+b"], "cannot name a plugin"),
        (["../up"], "cannot name a plugin"),
        (["3d"], "cannot name a plugin"),
        (["mine", "--kind", "decodr"], "Nearest: decoder"),
        (["mine", "--kind", "recipe"], "Unknown kind"),
        (["mine", "--out", "."], "not empty"),
    ],
)
def test_new_refuses_and_writes_nothing(cli, tmp_path, monkeypatch, arguments, says):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    result = cli("plugin", "new", *arguments)
    assert result.code == 2
    assert says in result.err
    assert [each.name for each in tmp_path.iterdir()] == ["notes.txt"]


def test_checking_before_installing_says_to_install(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cli("plugin", "new", "fresh", "--kind", "Necks", "--json").json["package"] == "zoo-fresh"
    result = cli("plugin", "check", "fresh")
    assert result.code == 2
    assert "pip install -e" in result.err


@settings(max_examples=15)
@given(
    st.sampled_from(["class", "None", "torch", "Tensor", "zoo", "zoo-kelp"])
    | st.from_regex(r"Q[a-z0-9]{0,3}([_-][A-Za-z0-9]{1,3}){0,2}", fullmatch=True),
    st.sampled_from(KINDS),
)
def test_any_valid_name_gives_a_hook_that_names_its_class(tmp_path_factory, name, kind):
    out = tmp_path_factory.mktemp("named")
    write_plugin(name, kind, out)
    (module,) = tomllib.loads((out / "pyproject.toml").read_text())["project"]["entry-points"][
        "zoo"
    ]
    with visible(out / "src"):
        registry = zoo.Registry()
        __import__(module).zoo_register(registry)
        assert registry.part(name, kind).build(channels=[8], classes=1)
