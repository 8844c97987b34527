"""Finds out why a loss stopped being a number."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_leaves

from zoo.data.batch import Batch
from zoo.models.model import Model
from zoo.registry.errors import ZooError


class Diverged(ZooError):
    pass


def finite(value: Any) -> bool:
    return all(each.isfinite().all() for each in tree_leaves(value) if isinstance(each, Tensor))


@torch.no_grad()
def cause(model: Model, views: list[Batch], losses: dict[str, Tensor]) -> str:
    if not finite([view.images for view in views]):
        return "an augmentation made pixels that are not numbers. Check its options"
    too_fast = f"Try a learning_rate below {model.recipe.learning_rate:g}"
    failed: list[str] = []
    for kind, part in model.recipe.network().items():
        described = f"the {kind} {part.name}"
        if not finite(list(model.parts[kind].parameters())):
            return f"the weights of {described} are no longer numbers. {too_fast}"

        def watch(_: nn.Module, inputs: Any, output: Any, described: str = described) -> None:
            if not finite(output):
                failed.append(described)

        model.parts[kind].register_forward_hook(watch)
    model(torch.cat([view.images for view in views]))
    if failed:
        return f"{failed[0]} gave values that are not numbers. {too_fast}"
    if broken := [name for name, value in losses.items() if not finite(value)]:
        return (
            f"the loss {broken[0]} is not a number, though the model's maps are. Check its options"
        )
    return f"it happened in another process. {too_fast}"
