"""The speed of the transformer, distillation and point paths, beside plain timm where it has one.

    python benchmarks/foundation.py [--photos 8] [--repeats 2]

Inputs are drawn and weights are random, since neither changes the time.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import timm
import torch
from PIL import Image
from timing import measure
from torch.nn import functional as F
from torchvision.transforms.v2 import functional as TF

import zoo
from zoo.data.reef import draw_reef
from zoo.registry.recipe import resolve_recipe
from zoo.train.objective import Objective
from zoo.train.teacher import Distillation

DINO = "vit_small_patch14_dinov2.lvd142m"
SIZES = {"384 px": (288, 384), "18 MP": (3456, 5184)}


def fastest(work: Callable[[], object], repeats: int) -> float:
    """In seconds, after a first pass that compiles and warms up."""
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times[1:])


def training_step(recipe: str, teacher: str | None, repeats: int, **settings: str) -> float:
    """Seconds for each photo of a batch: augmentation, forward and backward."""
    resolved = resolve_recipe(recipe, {f"{DINO}.{key}": each for key, each in settings.items()})
    model = zoo.compose(recipe, options=resolved.options).train()
    torch.nn.utils.convert_conv2d_weight_memory_format(model, torch.channels_last)
    objective, shape = Objective(resolved), (resolved.batch_size, resolved.size, resolved.size)
    objective.distillation = Distillation(zoo.compose(teacher), model) if teacher else None
    batch = zoo.Batch(torch.rand(shape[0], 3, *shape[1:]), torch.randint(2, shape).short())

    def step() -> None:
        torch.stack(list(objective(model, objective.views(batch, 0)).values())).sum().backward()

    return fastest(step, repeats) / resolved.batch_size


@torch.no_grad()
def linear_probe(network: torch.nn.Module, photos: list[Path], side: int) -> None:
    """timm's model with a linear head, on as many tokens as the recipe has."""
    head = torch.nn.Conv2d(384, 1, 1)
    for path in photos:
        photo = Image.open(path).convert("RGB")
        images = TF.to_dtype(TF.to_image(photo.resize((side, side))), scale=True)[None]
        tokens = network.get_intermediate_layers(images, reshape=True, norm=True)
        F.interpolate(head(tokens[0]), photo.size[::-1], mode="bilinear").gt(0)


def masks(model: Path, photos: list[Path]) -> None:
    for prediction in zoo.predict(model, photos, runtime="openvino"):
        prediction.mask  # noqa: B018


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--photos", type=int, default=8)
    parser.add_argument("--repeats", type=int, default=2)
    asked = parser.parse_args()
    print("| Training | ms a photo |\n| --- | --- |")
    for title, step in {
        "`apgnet-dino`": partial(training_step, "apgnet-dino", None),
        "...frozen": partial(training_step, "apgnet-dino", None, tune="frozen"),
        "...its six blocks tuned whole": partial(training_step, "apgnet-dino", None, tune="whole"),
        "`apgnet-lite`": partial(training_step, "apgnet-lite", None),
        "...taught by `apgnet-dino`": partial(training_step, "apgnet-lite", "apgnet-dino"),
        "`reef-points`": partial(training_step, "reef-points", None),
    }.items():
        print(f"| {title} | {1000 * step(asked.repeats):.0f} |", flush=True)
    print("\n| Seconds a photo | Python | `zoo survey` | timm with a linear head |")
    print("| --- " * 4 + "|")
    network = timm.create_model(DINO, dynamic_img_size=True).eval()
    with tempfile.TemporaryDirectory() as scratch:
        for recipe, side, count in (
            ("apgnet-dino", 504, asked.photos),
            ("reef-points", 1344, max(asked.photos // 4, 1)),
        ):
            model = zoo.compose(recipe).save(Path(scratch, recipe))
            for size, shape in SIZES.items():
                folder = (
                    draw_reef(Path(scratch, recipe + size), {"all": count}, shape) / "all/images"
                )
                photos = sorted(folder.iterdir())
                ours = fastest(partial(masks, model, photos), asked.repeats)
                command = ["survey", folder, "--model", model, "--out", folder.parent / "out"]
                whole = measure(["-m", "zoo", *command, "--points", 100]).seconds
                start = time.perf_counter()
                linear_probe(network, photos, side)
                cells = (
                    f"{each / count:.2f}" for each in (ours, whole, time.perf_counter() - start)
                )
                print(f"| `{recipe}`, {count} of {size} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
