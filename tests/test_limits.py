"""Past each stated limit the refusal names it, and comes before any large allocation."""

import json
import os
import shutil

import pytest
import torch

import zoo
from zoo.registry.limits import MEGABYTES
from zoo.registry.plain_yaml import parse_yaml


def grown(path, kind):
    """A sparse file, which takes no room."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    os.truncate(path, MEGABYTES[kind] * 10**6 + 1)
    return path


@pytest.mark.parametrize(
    ("name", "kind", "command"),
    [
        ("r.yaml", "YAML file", "info {file}"),
        ("data.yaml", "YAML file", "data convert {folder} --to coco --out {out}"),
        ("a.json", "JSON file", "data convert {folder} --to coco --out {out}"),
        ("a.json", "JSON file", "score {file} {file}"),
        ("a.cpc", "CPCe file", "survey {folder} --out {out}"),
    ],
)
def test_a_huge_file_is_refused_unread(cli, tmp_path, name, kind, command):
    file = grown(tmp_path / "in" / name, kind)
    found = cli(*command.format(file=file, folder=file.parent, out=tmp_path / "out").split())
    assert found.code == 2
    assert f"a {kind} may have" in found.err


def test_a_link_to_a_pipe_is_not_waited_on(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "data.yaml").symlink_to(tmp_path / "pipe")
    with pytest.raises(zoo.ZooError, match="not an ordinary file"):
        zoo.check_data(tmp_path)


@pytest.mark.parametrize(
    ("text", "says"),
    [
        (
            "a0: &a0 [x]\n"
            + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12)),
            "values",
        ),
        ("a: &a [*a]", "nested"),
        ("[" * 60 + "]" * 60, "nested"),
    ],
)
def test_yaml_cannot_stand_for_endless_values(text, says):
    with pytest.raises(zoo.ZooError, match=says):
        parse_yaml(text, "a.yaml")


def test_ordinary_aliases_still_work():
    assert parse_yaml("a: &a {p: 1}\nb: {<<: *a, q: 2}", "")["b"] == {"p": 1, "q": 2}


@pytest.mark.parametrize("options", [{"width": 20_000}, {"width": 2, "dilations": [1] * 10**5}])
def test_a_config_cannot_build_more_than_its_weights_hold(tmp_path, options):
    folder = zoo.compose("demo").save(tmp_path / "model")
    config = json.loads((folder / "config.json").read_bytes())
    config["recipe"]["options"]["erf"] = options
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(zoo.ZooError, match="would have over"):
        zoo.load(folder)


def test_a_transformer_refuses_more_tokens_than_it_could_finish():
    model = zoo.compose("test_vit3+linear", options={"test_vit3": {"cell": 4}})
    with pytest.raises(zoo.ZooError, match="Give it the option window"):
        model(torch.zeros(1, 3, 520, 520))


def test_a_huge_class_list_is_refused(reef, tmp_path):
    data = shutil.copytree(reef, tmp_path / "reef")
    grown(data / "classes.txt", "list of classes")
    with pytest.raises(zoo.ZooError, match="list of classes may have"):
        zoo.check_data(data)
