"""Each contract catches the mistake that it is for, and no other contract is blamed."""

from dataclasses import replace

import pytest
import torch
from installing import visible
from torch import nn
from torch.nn import functional as F

import zoo
from zoo.registry.part import Part
from zoo.registry.plugins import installed
from zoo.scaffold.templates import augmentation, backbone, detector, neck
from zoo.testing import BrokenContract, check_part, outcomes


class Plain(nn.Module):
    def __init__(self, channels, classes):
        super().__init__()
        self.head = nn.Conv2d(channels[0], classes, 1)
        self.norm, self.shift = nn.BatchNorm2d(channels[0]), torch.rand(())

    def forward(self, features):
        return self.head(self.step(features))

    def step(self, features):
        return features[0]


class Doubling(Plain):
    def step(self, features):
        return features[0] + F.interpolate(features[1][:, :16], scale_factor=2)


class Pooling(Plain):
    def step(self, features):
        return features[0] + self.norm(features[0].mean((2, 3), keepdim=True))


class Hasty(Doubling, Pooling):
    def step(self, features):
        return Doubling.step(self, features) + Pooling.step(self, features).relu_() + self.shift


class Talkative(Plain):
    def __init__(self, channels, classes, width: int):
        print("building")
        super().__init__(channels, classes)


def changed(base, **members):
    return type("Changed", (base,), members)


def decoder(step):
    return "decoder", changed(Plain, step=step)


def augmenting(call, moves=False):
    return "augmentation", changed(augmentation.NewPart, __call__=call, moves_pixels=moves)


def loss(score):
    def forward(self, views, targets, labelled):
        return score(views[0]["final"], targets, labelled)

    return "loss", lambda: changed(nn.Module, forward=forward)()


def misreporting(base, **facts):
    def build(channels):
        part = base() if base is backbone.NewPart else base(channels)
        vars(part).update(facts)
        return part

    return build


def detecting(**members):
    return "detector", changed(detector.NewPart, **members)


DECODE = detector.NewPart.decode
MISTAKES = [
    ("builds", "decoder", lambda channels, classes: {}["width"]),
    ("builds", "decoder", lambda channels, classes: len),
    ("builds", "loss", lambda: len),
    ("builds", "augmentation", lambda: len),
    ("runs", *decoder(lambda self, features: features[1])),
    ("runs", *decoder(lambda self, features: features[0].view(-1).view_as(features[0]))),
    ("shapes, odd sizes", "decoder", lambda channels, classes: Plain(channels, 1)),
    ("shapes, odd sizes", "neck", misreporting(neck.NewPart, channels=[1, 2, 3, 4])),
    ("shapes, odd sizes", "backbone", misreporting(backbone.NewPart, strides=[2, 4, 8, 16])),
    ("inputs kept", *decoder(lambda self, features: features[0].relu_())),
    ("gradients", *decoder(lambda self, features: features[0].detach())),
    ("gradients", *decoder(lambda self, features: (features[0] * 0).sqrt())),
    ("batch of one", "decoder", Pooling),
    ("mixed precision", *decoder(lambda self, x: x[0] * torch.logit(x[0].new_tensor(0.999)))),
    ("save and load", *decoder(lambda self, features: features[0] + self.shift)),
    ("save and load", *decoder(lambda self, features: F.dropout(features[0]))),
    ("pixel range", *augmenting(lambda self, batch: replace(batch, images=batch.images * 2))),
    ("inputs kept", *augmenting(lambda self, batch: replace(batch, images=batch.images.mul_(0.9)))),
    ("labels", *augmenting(lambda self, b: replace(b, images=b.images.flip(3)), moves=True)),
    ("labels", *augmenting(lambda self, batch: replace(batch, labels=batch.labels.flip(2)))),
    ("labels", *augmenting(lambda self, batch: zoo.Batch(batch.images, batch.labels))),
    ("runs", *loss(lambda logits, targets, labelled: logits - targets)),
    ("gradients", *loss(lambda x, targets, labelled: ((x > 0) * targets * labelled).mean())),
    ("unlabelled pixels", *loss(lambda logits, targets, labelled: F.mse_loss(logits, targets))),
    ("unlabelled pixels", *loss(lambda x, y, known: ((x - y) * known).sum() / known.sum())),
    ("mixed precision", *loss(lambda x, y, known: ((1 - x.sigmoid()).log() * known).mean())),
    ("shapes, odd sizes", *detecting(decode=lambda self, x, _: DECODE(self, x, zoo.Limits()))),
    ("loss", *detecting(loss=lambda self, x, batch: x[0].mean() / batch.labels.sum())),
    ("any backbone", "detector", lambda classes, backbone=None: detector.NewPart(classes)),
]


def failures(kind, factory):
    return [each for each in outcomes(Part(kind, "mine", factory)) if each.status == "failed"]


@pytest.mark.parametrize(("contracts", "kind", "factory"), MISTAKES)
def test_a_mistake_fails_its_own_contract(contracts, kind, factory):
    found = failures(kind, factory)
    assert ", ".join(each.contract for each in found) == contracts
    assert all(each.problem and each.mend for each in found)


def test_a_neck_needs_no_weights():
    passing = changed(nn.Identity, channels=[16, 24, 40, 72])
    assert failures("neck", lambda: passing()) == []


@pytest.fixture
def scratch_registry(monkeypatch):
    monkeypatch.setattr(installed(), "entries", dict(installed().entries))


def test_every_failure_is_reported_with_its_line(cli, scratch_registry):
    zoo.register("decoder", "hasty")(Hasty)
    result = cli("plugin", "check", "hasty", "--json")
    found = {each["contract"]: each for each in result.json["parts"]["hasty"]["contracts"]}
    failed = [name for name, each in found.items() if each["status"] == "failed"]
    assert failed == ["odd sizes", "batch of one", "save and load"]
    assert (result.code, result.json["failures"]) == (1, 3)
    assert "scale_factor=2" in found["odd sizes"]["where"]
    assert "self.norm(" in found["batch of one"]["where"]
    assert "A saved and reloaded copy differs" in found["save and load"]["problem"]
    assert cli("plugin", "check", "hasty").out.count("To mend it") == 3
    with pytest.raises(BrokenContract, match=r"(?s)odd sizes.*batch of one.*parameters or buffers"):
        check_part("hasty")


def test_options_reach_the_part_and_its_prints_stay_out_of_the_json(cli, scratch_registry):
    zoo.register("decoder", "talkative")(Talkative)
    bare = cli("plugin", "check", "talkative", "--json").json["parts"]["talkative"]["contracts"]
    assert [each["status"] for each in bare[:3]] == ["passed", "failed", "not run"]
    assert cli("plugin", "check", "talkative", "--set", "width=3", "--json").json["passed"]


def test_checking_leaves_the_random_numbers_alone():
    before = torch.get_rng_state()
    check_part("linear")
    assert torch.get_rng_state().equal(before)


HOOK = "import zoo\n@zoo.hookimpl\ndef zoo_register(registry):\n    "


@pytest.mark.parametrize(
    ("hook", "part", "code", "says"),
    [
        (HOOK + "1 / 0", "", 2, "fails to load. ZeroDivisionError"),
        ("def zoo_register(registry): ...", "", 2, "@zoo.hookimpl"),
        (HOOK + "registry.add('neck', 'n', 'kelp.part:N')", "class N(:", 1, "line 1: class N(:"),
        (HOOK + "registry.add('neck', 'n', 'kelp.part:N')", "import krill", 1, "1: import krill"),
    ],
)
def test_a_package_that_does_not_load_is_explained(cli, tmp_path, hook, part, code, says):
    files = {
        "kelp/__init__.py": hook,
        "kelp/part.py": part,
        "kelp-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: kelp\nVersion: 1\n",
        "kelp-1.dist-info/entry_points.txt": "[zoo]\nkelp = kelp\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    with visible(tmp_path):
        result = cli("plugin", "check", "kelp")
    assert result.code == code
    assert says in result.out + result.err


def test_a_registered_part_trains_and_its_model_says_what_it_needs(reef, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(installed(), "entries", dict(installed().entries))
        assert zoo.register("decoder", "mine")(Plain) is Plain
        zoo.register("decoder", "mine", "A cell that was run again.")(Pooling)
        toy = {"model": "mobilenetv4_conv_small_050+erf+mine", "epochs": 1}
        run = zoo.train("demo", reef, tmp_path, device="cpu", **toy)
        assert isinstance(run.model.decoder, Pooling)
    with pytest.raises(zoo.ZooError, match=r"'mine', which a script added with zoo\.register"):
        zoo.load(tmp_path)


@pytest.mark.parametrize(
    ("kind", "name", "says"),
    [("decoder", "mpd", "both underwater-zoo and a script"), ("head", "mine", "Unknown kind")],
)
def test_register_refuses_a_taken_name_and_a_wrong_kind(scratch_registry, kind, name, says):
    with pytest.raises(zoo.ZooError, match=says):
        zoo.register(kind, name)(Plain)
    assert installed().part("mpd").package == "underwater-zoo"
