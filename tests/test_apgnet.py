"""Each of the paper's equations against an answer that was computed another way."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from torch.nn import functional as F
from torchvision.ops import deform_conv2d

import zoo
from zoo.data.reef import draw_scene
from zoo_apgnet.apg import APG
from zoo_apgnet.deformable import deform_conv3x3
from zoo_apgnet.erf import ERF
from zoo_apgnet.losses import Alignment, Structure
from zoo_apgnet.mpd import FilterStep
from zoo_apgnet.priors import Priors
from zoo_augment.msrcr import MSRCR


@given(st.integers(1, 9), st.integers(1, 9), st.integers(0, 1000))
def test_the_deformable_convolution_equals_torchvisions(height, width, seed):
    torch.manual_seed(seed)
    shapes = ((2, 3, height, width), (2, 18, height, width), (4, 3, 3, 3))
    inputs = [torch.randn(shape, requires_grad=True) for shape in shapes]
    ours, theirs = deform_conv3x3(*inputs), deform_conv2d(*inputs, padding=1)
    torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=1e-4)
    gradients = [torch.autograd.grad(each.square().sum(), inputs) for each in (ours, theirs)]
    torch.testing.assert_close(*gradients, atol=2e-3, rtol=1e-3)


def test_erf_reaches_as_far_as_its_largest_dilation():
    torch.manual_seed(0)
    feature = torch.randn(8, 4, 21, 21, requires_grad=True)
    ERF([4], width=32).eval()([feature])[0][..., 10, 10].sum().backward()
    reached = feature.grad.abs().sum((0, 1)).nonzero()
    assert (reached.min(), reached.max()) == (5, 15)


def test_mpd_filters_a_level_by_the_deeper_one_and_keeps_a_residual():
    step = FilterStep(1, 1)
    step.merge = torch.nn.Identity()
    feature, deeper, refined = (
        torch.full((1, 1, n, n), v) for n, v in ((4, 3.0), (2, 5.0), (2, 7.0))
    )
    assert step(feature, deeper, refined)[0, :, 0, 0].tolist() == [7, 3 * 5 + 3]


def test_the_boundary_prior_is_a_fixed_laplacian_that_ignores_the_frame():
    logits = torch.full((1, 1, 12, 12), -30.0)
    logits[..., :6, 3:9] = 30
    position, boundary = (each[0, 0].numpy() for each in Priors(1)(logits))
    expected = 9 * (position - ndimage.uniform_filter(position, 3, mode="nearest"))
    np.testing.assert_allclose(boundary, np.tanh(np.abs(expected)), atol=1e-5)
    assert boundary[0, 5] == 0
    assert not list(Priors(1).parameters())


def test_apg_learns_its_weights_and_offsets_and_uses_the_priors():
    torch.manual_seed(0)
    apg = APG([8, 8, 8, 8], classes=1)
    features = [torch.randn(2, 8, side, side) for side in (16, 8, 4, 2)]
    logits = torch.randn(2, 1, 16, 16, requires_grad=True)
    apg(features, logits).square().sum().backward()
    kinds = [type(guide).__name__ for guide in apg.guides]
    assert kinds == ["BoundaryDeformation"] * 2 + ["CombinedAttention"] * 2
    assert apg.fusion_weights.grad.abs().min() > 0
    assert apg.guides[0].offsets.weight.grad.any()
    assert logits.grad.any()


def test_the_structure_loss_against_a_pixel_by_pixel_sum():
    torch.manual_seed(0)
    truth = (draw_scene(1, (40, 50))[1] > 0).astype(float)
    logits = torch.randn(1, 1, 40, 50)
    p = logits.sigmoid()[0, 0].double().numpy()
    weight = 1 + 5 * np.abs(ndimage.uniform_filter(truth, 31, mode="constant") - truth)
    entropy = np.average(-np.log(np.where(truth, p, 1 - p)), weights=weight)
    iou = (np.sum(weight * p * truth) + 1) / (np.sum(weight * (p + truth - p * truth)) + 1)
    targets, maps = torch.tensor(truth).float()[None, None], {"coarse": logits, "final": logits}
    loss = Structure()([maps, maps], targets, targets >= 0)
    assert loss.item() == pytest.approx(2 * (entropy + 1 - iou), abs=1e-4)


@pytest.mark.parametrize("classes", [1, 3])
def test_unlabelled_pixels_teach_nothing(classes):
    logits = torch.randn(1, classes, 20, 20, requires_grad=True)
    labelled, targets = torch.rand(1, 1, 20, 20) > 0.5, torch.zeros(1, classes, 20, 20)
    targets[:, :1] = labelled.float()
    Structure()([{"final": logits}], targets, labelled).backward()
    assert (logits.grad[:, :1] != 0).equal(labelled)


def test_alignment_is_the_squared_error_of_probabilities():
    half, sure, targets = torch.zeros(1, 1, 4, 4), torch.full((1, 1, 4, 4), 50.0), torch.ones(1)
    assert Alignment()([{"final": half}, {"final": sure}], targets, None) == 0.25
    assert Alignment()([{"final": half}], targets, None) == 0


def enhanced(photo, **options):
    images = torch.tensor(photo).permute(2, 0, 1)[None] / 255
    return MSRCR(**options)(zoo.Batch(images, None)).images


def test_msrcr_against_equation_1_with_full_gaussians():
    photo = draw_scene(2, (128, 128))[0]
    light = photo + 1.0

    def blurred(values, sigma):
        return ndimage.gaussian_filter(values, (sigma, sigma, 0), mode="constant")

    surrounds = [blurred(light, s) / blurred(np.ones_like(light), s) for s in (5, 30, 90)]
    retinex = np.mean([np.log(light) - np.log(each) for each in surrounds], axis=0)
    restored = retinex * np.log(125 * light / light.sum(2, keepdims=True))
    expected = ((restored - restored.mean((0, 1))) / (5 * restored.std((0, 1))) + 0.5).clip(0, 1)
    ours = enhanced(photo, sigmas=(5, 30, 90), reference=128)[0].permute(1, 2, 0).numpy()
    assert np.abs(ours - expected).mean() < 1 / 255


def test_msrcr_gives_a_photo_and_its_reduced_copy_the_same_look():
    photo = draw_scene(3, (120, 160))[0]
    large = enhanced(photo.repeat(4, 0).repeat(4, 1))
    assert (F.avg_pool2d(large, 4) - enhanced(photo)).abs().mean() < 0.01


@pytest.mark.parametrize("shape", [(1, 1), (3, 200), (50, 50)])
@pytest.mark.parametrize("level", [0, 90, 255])
def test_msrcr_leaves_a_flat_photo_flat(shape, level):
    assert (enhanced(np.full((*shape, 3), level, np.uint8)) - 0.5).abs().max() < 0.004
