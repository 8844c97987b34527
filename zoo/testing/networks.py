"""The contracts of backbones, necks, decoders and guidance. Detectors share most of them."""

from functools import partial
from typing import Any

import torch
from safetensors.torch import load, save
from torch import Tensor, nn
from torch.utils._pytree import tree_leaves, tree_map

from zoo.testing.contract import (
    CHANNELS,
    EVEN,
    ODD,
    STRIDES,
    Contract,
    Shape,
    Subject,
    all_finite,
    require,
)

TAKE_IMAGES = ("backbone", "detector")


def reduced(shape: Shape, stride: int) -> list[int]:
    return [-(-side // stride) for side in shape]


def inputs(subject: Subject, count: int, shape: Shape) -> tuple[Any, ...]:
    """Channels-last, as in training and prediction."""

    def draw(width: int, stride: int) -> Tensor:
        return torch.randn(count, *reduced(shape, stride), width).permute(0, 3, 1, 2)

    if subject.part.kind in TAKE_IMAGES:
        return (draw(3, 1),)
    coarse = [draw(subject.classes, 8)] if subject.part.kind == "guidance" else []
    return list(map(draw, CHANNELS, STRIDES)), *coarse


@torch.no_grad()
def evaluated(module: nn.Module, given: tuple[Any, ...]) -> Any:
    return module.eval()(*tree_map(Tensor.clone, given))


def backward(subject: Subject, given: tuple[Any, ...]) -> None:
    subject.built.zero_grad()
    outputs = tree_leaves(subject.built.train()(*tree_map(Tensor.clone, given)))
    total = torch.stack([each.float().square().mean() for each in outputs]).sum()
    if total.requires_grad:
        total.backward()


def same(first: Any, second: Any) -> bool:
    both = zip(tree_leaves(first), tree_leaves(second), strict=True)
    return all(torch.allclose(*each, atol=1e-5, equal_nan=True) for each in both)


def is_module(subject: Subject) -> None:
    require(isinstance(subject.built, nn.Module), "It is not a torch.nn.Module.", "Make it one.")


def runs(subject: Subject) -> None:
    outputs = tree_leaves(evaluated(subject.built, inputs(subject, 2, EVEN)))
    require(all(isinstance(each, Tensor) for each in outputs), "It returns more than tensors.")


def feature_shapes(subject: Subject, shape: Shape) -> None:
    module = subject.built
    features = evaluated(module, inputs(subject, 2, shape))
    require(
        isinstance(features, list | tuple) and all(each.ndim == 4 for each in features),
        "It does not return a list of feature maps.",
        "Return one tensor of photos x channels x height x width for each level.",
    )
    stated, widths = getattr(module, "channels", None), [each.shape[1] for each in features]
    require(
        list(stated or ()) == widths,
        f"self.channels is {stated}, but the features have {widths}.",
        f"Set self.channels to {widths}.",
    )
    strides = getattr(module, "strides", STRIDES if subject.part.kind == "neck" else ())
    sides = [each.shape[-1] for each in features]
    require(
        len(strides) == len(sides)
        and all(abs(side - shape[1] / by) < 2 for side, by in zip(sides, strides, strict=True)),
        f"At {shape[1]} px the levels are {sides} wide, which is not strides of {list(strides)}.",
        "Set self.strides to each level's reduction, from shallow to deep.",
    )


def logit_shapes(subject: Subject, shape: Shape) -> None:
    logits = evaluated(subject.built, inputs(subject, 2, shape))
    found = list(logits.shape) if isinstance(logits, Tensor) else f"a {type(logits).__name__}"
    require(
        isinstance(logits, Tensor) and logits.ndim == 4 and found[:2] == [2, subject.classes],
        f"For 2 photos and classes={subject.classes} it returns {found}.",
        "Return one tensor of logits: photos x classes x height x width.",
    )


def leaves_inputs(subject: Subject) -> None:
    given = inputs(subject, 1, EVEN)
    before = tree_map(Tensor.clone, given)
    with torch.no_grad():
        subject.built.eval()(*given)
    require(same(given, before), "It changes its input, which later parts also read.")


def gradients(subject: Subject) -> None:
    given = inputs(subject, 2, EVEN)
    if follows := subject.part.kind not in TAKE_IMAGES:
        given = tree_map(Tensor.requires_grad_, given)
    backward(subject, given)
    weights = [each.grad for each in subject.built.parameters() if each.requires_grad]
    reached = [each for each in weights if each is not None]
    require(reached or not weights, "No gradient reaches its weights.")
    handed_back = [each.grad for each in given[0] if each.grad is not None] if follows else []
    require(handed_back or not follows, "No gradient reaches the features, so no backbone learns.")
    require(
        all_finite([*reached, *handed_back]),
        "A gradient is infinite or NaN.",
        "Keep what goes into sqrt, log and division away from zero.",
    )


def mixed_precision(subject: Subject) -> None:
    given = inputs(subject, 1, EVEN)
    if subject.part.kind not in TAKE_IMAGES:
        given = tree_map(Tensor.bfloat16, given)
    with torch.autocast("cpu", torch.bfloat16):
        outputs = evaluated(subject.built, given)
    require(all_finite(tree_leaves(outputs)), "Its output is infinite or NaN.")


def save_and_load(subject: Subject) -> None:
    module, twin, given = subject.built, subject.build(), inputs(subject, 1, EVEN)
    expected = evaluated(module, given)
    require(
        same(expected, evaluated(module, given)),
        "In evaluation, two passes over one photo differ.",
        "Draw random numbers only while self.training is true.",
    )
    tensors = {name: each.contiguous().clone() for name, each in module.state_dict().items()}
    twin.load_state_dict(load(save(tensors)))
    require(same(expected, evaluated(twin, given)), "A saved and reloaded copy differs.")


BUILDS = Contract(
    "builds",
    is_module,
    "Name only the arguments of its kind, and give every option a default.",
    vital=True,
)


def network_contracts(shapes: Any) -> list[Contract]:
    return [
        BUILDS,
        Contract(
            "runs",
            runs,
            "Size each layer from `channels`, which differ by level, and return only tensors. "
            "Inputs are channels-last, so use reshape in place of view.",
            vital=True,
        ),
        Contract("shapes", partial(shapes, shape=EVEN), "Return what its kind promises."),
        Contract(
            "odd sizes",
            partial(shapes, shape=ODD),
            "A level is not always twice the next. Resize to the other tensor's size, with "
            "F.interpolate(x, other.shape[-2:]), and not by a factor.",
        ),
        Contract("inputs kept", leaves_inputs, "Write x = x + y for x += y, and build a new list."),
        Contract(
            "gradients",
            gradients,
            "Keep detach, no_grad, argmax, NumPy and in-place edits off the way to the output.",
        ),
        Contract(
            "batch of one",
            lambda subject: backward(subject, inputs(subject, 1, EVEN)),
            "After global pooling use GroupNorm or no norm, since batch norm needs two values. "
            "Give squeeze a dimension.",
        ),
        Contract(
            "mixed precision",
            mixed_precision,
            "Run the delicate step on x.float(), inside "
            "torch.autocast(x.device.type, enabled=False).",
        ),
        Contract(
            "save and load",
            save_and_load,
            "Keep all state in parameters or buffers that __init__ makes, and layers in an "
            "nn.ModuleList, not a list.",
        ),
    ]


FEATURES, LOGITS = network_contracts(feature_shapes), network_contracts(logit_shapes)
