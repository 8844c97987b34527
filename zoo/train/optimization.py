"""The optimiser, its schedule and the running average of the weights."""

import math
from itertools import compress
from typing import Any

import torch
from torch import nn
from torch.optim import Optimizer

from zoo.models.model import Model
from zoo.registry.recipe import Recipe


def pretrained_layers(model: Model) -> list[nn.Module]:
    """The backbone, less its `adapter`: the layers that it adds to a pretrained network."""
    backbone = model.parts.get("backbone", nn.Identity())
    if (adapter := getattr(backbone, "adapter", None)) is None:
        return [backbone]
    return [child for child in backbone.children() if child is not adapter]


def make_optimizer(model: Model, objective: nn.Module, fused: bool) -> Optimizer:
    """Biases and norm scales do not decay. The backbone's rate is scaled by `backbone_rate`."""
    grouped: dict[tuple[bool, bool], list[nn.Parameter]] = {}
    recipe = model.recipe
    backbone = {each for layers in pretrained_layers(model) for each in layers.parameters()}
    for parameter in (*model.parameters(), *objective.parameters()):
        if parameter.requires_grad:
            key = parameter in backbone, parameter.ndim > 1
            grouped.setdefault(key, []).append(parameter)
    groups: list[dict[str, Any]] = [
        {
            "params": parameters,
            "peak": recipe.learning_rate * (recipe.backbone_rate if in_backbone else 1),
            "weight_decay": recipe.weight_decay if decays else 0.0,
        }
        for (in_backbone, decays), parameters in grouped.items()
    ]
    if recipe.optimizer == "sgd":
        return torch.optim.SGD(groups, momentum=0.9, nesterov=True, fused=fused)
    if recipe.optimizer == "nadam":
        return torch.optim.NAdam(groups)
    adam = torch.optim.AdamW if recipe.optimizer == "adamw" else torch.optim.Adam
    return adam(groups, fused=fused)


def rate_factor(recipe: Recipe, progress: float) -> float:
    """The share of the peak rate when `progress` of the training, from 0 to 1, is done."""
    if progress < recipe.warmup:
        return max(progress / recipe.warmup, 0.01)
    done = min((progress - recipe.warmup) / (1 - recipe.warmup), 1)
    shapes = {"cosine": (1 + math.cos(math.pi * done)) / 2, "linear": 1 - done, "constant": 1}
    return 0.01 + 0.99 * shapes[recipe.schedule]


class NormMomentum:
    """Lets batch norm's running statistics keep up with the first steps.

    At YOLO's momentum they would still hold their starting values a hundred steps in, and until
    then a model that has learned would predict nothing.
    """

    def __init__(self, model: nn.Module) -> None:
        norms = (each for each in model.modules() if isinstance(each, nn.BatchNorm2d))
        self.own = {norm: norm.momentum for norm in norms if norm.momentum}

    def set(self, batches: int) -> None:
        for norm, own in self.own.items():
            norm.momentum = max(own, 10 / (batches + 10))


@torch.no_grad()
def update_average(average: nn.Module, model: nn.Module, decay: float, step: int) -> None:
    """The average remembers about the last tenth of the steps, until `decay` limits it."""
    moving = [each.requires_grad for each in model.parameters()]
    old, new = (
        [*compress(module.parameters(), moving), *filter(torch.is_floating_point, module.buffers())]
        for module in (average, model)
    )
    torch._foreach_lerp_(old, new, 1 - min(decay, step / (step + 10)))
