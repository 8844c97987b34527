"""Contract checks that a plugin's author runs on a part: `check_part("my_decoder")`."""

import tempfile
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_model, save_model
from torch import Tensor, nn
from torch.utils._pytree import tree_leaves

from zoo.data.batch import Batch
from zoo.data.detections import Limits
from zoo.data.legend import UNLABELLED
from zoo.registry.part import Part
from zoo.registry.plugins import installed

# Unequal widths and odd sides, as real backbones and real photos have.
CHANNELS, STRIDES, SHAPE = [16, 24, 40, 72], [4, 8, 16, 32], (67, 93)


class BrokenContract(AssertionError):
    pass


def require(holds: Any, mend: str) -> None:
    if not holds:
        raise BrokenContract(mend)


def pyramid(count: int) -> list[Tensor]:
    return [
        torch.randn(count, width, -(-SHAPE[0] // stride), -(-SHAPE[1] // stride))
        for width, stride in zip(CHANNELS, STRIDES, strict=True)
    ]


def all_finite(tensors: Iterable[Tensor]) -> bool:
    return all(tensor.isfinite().all() for tensor in tensors)


def check_module(build: Callable[[], Any], inputs: Callable[[int], tuple[Any, ...]]) -> Any:
    """What every part of a network owes. Returns the module and its output for a batch of two."""
    module = build()
    require(isinstance(module, nn.Module), "Make it a torch.nn.Module.")
    outputs = tree_leaves(module.train()(*inputs(1)))
    torch.stack([each.square().mean() for each in outputs]).sum().backward()
    gradients = [each.grad for each in module.parameters() if each.grad is not None]
    require(gradients and all_finite(gradients), "Its weights must get finite gradients.")
    pair = inputs(2)
    with torch.no_grad(), tempfile.TemporaryDirectory() as folder:
        expected = module.eval()(*pair)
        with torch.autocast("cpu", torch.bfloat16):
            reduced = module(*inputs(1))
        require(all_finite(tree_leaves(reduced)), "It must stay finite under mixed precision.")
        twin, file = build().eval(), str(Path(folder, "weights.safetensors"))
        save_model(module.to(memory_format=torch.contiguous_format), file)
        load_model(twin, file)
        both = zip(tree_leaves(expected), tree_leaves(twin(*pair)), strict=True)
        require(
            all(torch.allclose(*each, atol=1e-5) for each in both),
            "A saved and reloaded copy differs. Keep all state in parameters or buffers.",
        )
    return module, expected


def check_channels(module: Any, features: list[Tensor]) -> None:
    widths = [feature.shape[1] for feature in features]
    require(list(getattr(module, "channels", ())) == widths, f"Set self.channels to {widths}.")


def check_backbone(part: Part, options: dict[str, Any]) -> None:
    module, features = check_module(
        lambda: part.build(options, pretrained=False), lambda count: (torch.rand(count, 3, *SHAPE),)
    )
    check_channels(module, features)
    strides = getattr(module, "strides", ())
    require(len(strides) == len(features), "Set self.strides, with one number for each level.")
    for feature, stride in zip(features, strides, strict=True):
        require(abs(feature.shape[-1] - SHAPE[1] / stride) < 2, f"No level has stride {stride}.")


def check_neck(part: Part, options: dict[str, Any]) -> None:
    check_channels(
        *check_module(
            lambda: part.build(options, channels=CHANNELS, strides=STRIDES),
            lambda count: (pyramid(count),),
        )
    )


def check_head(part: Part, options: dict[str, Any]) -> None:
    for classes in (1, 3):
        sizes = {"channels": CHANNELS, "strides": STRIDES, "classes": classes}

        def inputs(count: int, classes: int = classes) -> tuple[Any, ...]:
            coarse = [torch.randn(count, classes, 9, 12)] if part.kind == "guidance" else []
            return pyramid(count), *coarse

        _, logits = check_module(partial(part.build, options, **sizes), inputs)
        require(
            isinstance(logits, Tensor) and logits.ndim == 4 and logits.shape[:2] == (2, classes),
            "Return one tensor of logits: photos x classes x height x width.",
        )


def check_augmentation(part: Part, options: dict[str, Any]) -> None:
    augmentation = part.build(options)
    moves = getattr(augmentation, "moves_pixels", None)
    require(isinstance(moves, bool), "Set moves_pixels to True or False.")
    for count in (1, 4, 4):
        labels = torch.zeros(count, *SHAPE, dtype=torch.int16)
        labels[:, 10:40, 15:50] = 1
        images = (0.1 + 0.8 * labels[:, None]).repeat(1, 3, 1, 1)
        batch = Batch(images.clone(), labels.clone())
        result = augmentation(batch)
        unchanged = batch.images.equal(images) and batch.labels.equal(labels)
        require(unchanged, "Return a new batch, and leave the given one as it was.")
        require(result.images.min() >= 0 and result.images.max() <= 1, "Keep pixels within 0 to 1.")
        require(result.images[:, 0].shape == result.labels.shape, "Give labels the images' size.")
        require(
            torch.isin(result.labels, torch.tensor([0, 1, UNLABELLED])).all(), "Blend no labels."
        )
        if moves:
            strayed = (result.images[:, 0] > 0.55) != (result.labels == 1)
            require(strayed.float().mean() < 0.05, "Move the labels with the pixels.")
        else:
            require(result.labels.equal(labels), "It changes labels, so set moves_pixels to True.")


def check_loss(part: Part, options: dict[str, Any]) -> None:
    loss = part.build(options)
    for classes, count, share in ((1, 1, 1.0), (1, 2, 0.5), (3, 2, 0.5), (3, 1, 0.0)):
        logits = torch.randn(count, 2, 2, classes, *SHAPE, requires_grad=True)
        views = [{"coarse": each[:, 0], "final": each[:, 1]} for each in logits.unbind(1)][:count]
        labelled = torch.rand(2, 1, *SHAPE)[:count] < share
        labels = torch.randint(max(classes, 2), (count, 1, *SHAPE))
        targets = (labels == torch.arange(classes).view(-1, 1, 1)).float() * labelled
        value = loss(views, targets, labelled)
        require(value.ndim == 0 and value.isfinite(), "Return one finite number, labels or none.")
        if len(views) == 2:
            require(value.requires_grad, "The loss must depend on the maps.")
            require(all_finite(torch.autograd.grad(value, logits)), "Its gradients must be finite.")


def check_detector(part: Part, options: dict[str, Any]) -> None:
    labels = torch.zeros(1, *SHAPE, dtype=torch.int16)
    labels[:, 10:40, 15:50] = 1
    module, tensors = check_module(
        partial(part.build, options, classes=3, pretrained=False),
        lambda count: (torch.rand(count, 3, *SHAPE),),
    )
    found = module.decode(tensors, Limits(confidence=0, detections=5))
    require(len(found) == 2, "decode must give one zoo.Detections for each photo.")
    for each in found:
        counts = {len(each.boxes), len(each.scores), len(each.labels), len(each.logits)}
        require(
            len(counts) == 1 and max(counts) <= 5,
            "Give one box, score, label and mask each, within the limit.",
        )
        require(
            list(each.scores) == sorted(each.scores, reverse=True), "Give the best detection first."
        )
    for marked in (labels, labels * 0):
        batch = Batch(torch.rand(1, 3, *SHAPE), marked, torch.tensor([[0, 2]]))
        terms = tree_leaves(module.loss(module.train()(batch.images), batch))
        require(
            all(each.ndim == 0 for each in terms) and all_finite(terms),
            "The loss must be finite, with objects or none.",
        )
        require(any(each.requires_grad for each in terms), "The loss must depend on the outputs.")


CHECKS = {
    "detector": check_detector,
    "backbone": check_backbone,
    "neck": check_neck,
    "decoder": check_head,
    "guidance": check_head,
    "augmentation": check_augmentation,
    "loss": check_loss,
}


def check_part(name: str, **options: Any) -> None:
    """Raise `BrokenContract`, saying what to mend, unless the part keeps its kind's contract."""
    part = installed().part(name)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        try:
            CHECKS[part.kind](part, options)
        except BrokenContract as error:
            raise BrokenContract(f"The {part.kind} {name} breaks its contract. {error}") from None
