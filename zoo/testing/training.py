"""The contracts of the parts that only training uses: augmentations and losses."""

from collections.abc import Iterator
from functools import partial

import torch
from torch import Tensor

from zoo.data.batch import Batch
from zoo.data.legend import UNLABELLED
from zoo.testing.contract import (
    EVEN,
    ODD,
    Contract,
    Shape,
    Subject,
    all_finite,
    one_object,
    require,
)
from zoo.testing.networks import BUILDS

# A random augmentation may leave any one batch alone.
DRAWS = 4


def scene(count: int, shape: Shape) -> Batch:
    """A bright object on a dark ground."""
    labels = one_object(count, shape)
    images = (0.1 + 0.8 * labels[:, None]).repeat(1, 3, 1, 1)
    return Batch(images, labels, torch.tensor([[0, 2]] * count))


def augmented(subject: Subject, count: int = 4, shape: Shape = EVEN) -> Iterator[Batch]:
    for _ in range(DRAWS):
        given = scene(count, shape)
        yield subject.built(Batch(given.images, given.labels))


def states_movement(subject: Subject) -> None:
    stated = isinstance(getattr(subject.built, "moves_pixels", None), bool)
    require(
        stated, "It does not say whether it moves pixels.", "Set moves_pixels to True or False."
    )


def batch_shapes(subject: Subject, count: int = 4, shape: Shape = EVEN) -> None:
    for result in augmented(subject, count, shape):
        require(isinstance(result, Batch), "It does not return a zoo.Batch.")
        require(
            result.images.shape[:2] == (count, 3)
            and result.images[:, 0].shape == result.labels.shape,
            f"The images are {list(result.images.shape)}, the labels {list(result.labels.shape)}.",
            "Return N x 3 x H x W images and N x H x W labels.",
        )


def leaves_batch(subject: Subject) -> None:
    for _ in range(DRAWS):
        given, before = scene(4, EVEN), scene(4, EVEN)
        subject.built(given)
        unchanged = given.images.equal(before.images) and given.labels.equal(before.labels)
        require(unchanged, "It changes the given batch, which is also the first view.")


def pixel_range(subject: Subject) -> None:
    for result in augmented(subject):
        low, high = map(float, result.images.aminmax())
        require(low >= 0 and high <= 1, f"Pixels go from {low:.3g} to {high:.3g}.")


def labels_follow(subject: Subject) -> None:
    for result in augmented(subject):
        known = torch.isin(result.labels, torch.tensor([0, 1, UNLABELLED])).all()
        require(known, "It makes new labels.", "Resample labels by nearest neighbour.")
        if subject.built.moves_pixels:
            strayed = (result.images[:, 0] > 0.55) != (result.labels == 1)
            require(strayed.float().mean() < 0.05, "The labels no longer lie on their pixels.")
        else:
            kept = result.labels.equal(one_object(4, EVEN))
            require(kept, "It changes labels.", "Set moves_pixels to True.")
    require(
        all(subject.built(scene(4, EVEN)).classes is not None for _ in range(DRAWS)),
        "It drops batch.classes, which detectors need.",
        "Return dataclasses.replace(batch, images=...).",
    )


def loss_of(subject: Subject, logits: Tensor, share: float = 0.5, unknown: float = 0.0) -> Tensor:
    """`logits` are views x 2 maps x photos x classes x H x W. `share` of the pixels is labelled."""
    count, classes, *shape = logits.shape[2:]
    labelled = torch.rand(count, 1, *shape) < share
    labels = torch.randint(max(classes, 2), (count, 1, *shape))
    targets = (labels == torch.arange(classes).view(-1, 1, 1)).float().where(labelled, unknown)
    views = [{"coarse": coarse, "final": final} for coarse, final in logits]
    value = subject.built(views, targets, labelled)
    require(isinstance(value, Tensor) and value.ndim == 0, "It does not return a scalar tensor.")
    return value


def draw_logits(subject: Subject, views: int = 2, count: int = 2, shape: Shape = EVEN) -> Tensor:
    return torch.randn(views, 2, count, subject.classes, *shape, requires_grad=True)


def finite_loss(subject: Subject, views: int = 2, count: int = 2, shape: Shape = EVEN) -> None:
    value = loss_of(subject, draw_logits(subject, views, count, shape))
    require(value.isfinite(), "The loss is infinite or NaN.")


def loss_gradients(subject: Subject) -> None:
    logits = draw_logits(subject)
    value = loss_of(subject, logits)
    require(value.requires_grad, "The loss does not depend on the maps.")
    require(all_finite(torch.autograd.grad(value, logits)), "A gradient is infinite or NaN.")


def ignores_unlabelled(subject: Subject) -> None:
    logits = draw_logits(subject)
    first, second = (loss_of(subject, logits, share=0, unknown=each) for each in (0.0, 1.0))
    require(first.isfinite(), "With no labelled pixel the loss is infinite or NaN.")
    require(first.isclose(second), "It learns from the targets of unlabelled pixels.")


def reduced_loss(subject: Subject) -> None:
    with torch.autocast("cpu", torch.bfloat16):
        value = loss_of(subject, 10 * draw_logits(subject).bfloat16())
    require(value.isfinite(), "The loss is infinite or NaN.")


ANY_SIZE = "Take every size from the tensors, and give squeeze a dimension."
AUGMENTATIONS = [
    Contract("builds", states_movement, BUILDS.mend, vital=True),
    Contract("runs", batch_shapes, "Take a zoo.Batch, and return a new one.", vital=True),
    Contract("odd sizes", partial(batch_shapes, shape=ODD), ANY_SIZE),
    Contract("batch of one", partial(batch_shapes, count=1), ANY_SIZE),
    Contract("inputs kept", leaves_batch, "Clone a tensor before you write into it."),
    Contract("pixel range", pixel_range, "Clamp the images to 0 and 1."),
    Contract("labels", labels_follow, "Move the labels with the pixels."),
]
LOSSES = [
    BUILDS,
    Contract(
        "runs",
        finite_loss,
        "Take (views, targets, labelled) and return one number, for one class or several.",
        vital=True,
    ),
    Contract("odd sizes", partial(finite_loss, shape=ODD), ANY_SIZE),
    Contract("batch of one", partial(finite_loss, count=1), ANY_SIZE),
    Contract(
        "one view", partial(finite_loss, views=1), "Loop over the views, of which one may be all."
    ),
    Contract(
        "gradients",
        loss_gradients,
        "Use no threshold, argmax or detach on the maps, and keep sqrt and log away from zero.",
    ),
    Contract(
        "unlabelled pixels",
        ignores_unlabelled,
        "Multiply each pixel's loss by `labelled`, and divide by its sum clamped to at least 1.",
    ),
    Contract(
        "mixed precision",
        reduced_loss,
        "Start from logits.float(), and use logsigmoid or log_softmax, not a probability's log.",
    ),
]
