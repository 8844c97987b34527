"""Low-rank adaptation (Hu et al., 2022): W x + B A x, where only A and B are trained."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class LowRankLinear(nn.Linear):
    """Keeps the layer's own names, so weights saved without LoRA still load into it."""

    def __init__(self, layer: nn.Linear, rank: int) -> None:
        super().__init__(layer.in_features, layer.out_features, layer.bias is not None, "meta")
        self.weight, self.bias = layer.weight, layer.bias
        self.down = nn.Parameter(torch.randn(rank, self.in_features) / self.in_features**0.5)
        self.up = nn.Parameter(torch.zeros(self.out_features, rank))

    def forward(self, tokens: Tensor) -> Tensor:
        if self.training:  # a merged weight would need the gradient of the whole matrix
            return super().forward(tokens) + F.linear(F.linear(tokens, self.down), self.up)
        return F.linear(tokens, self.weight + self.up @ self.down, self.bias)


def add_lora(module: nn.Module, rank: int) -> int:
    """Adapts every linear layer below `module`. Returns how many there were."""
    linear = [name for name, layer in module.named_modules() if type(layer) is nn.Linear]
    for name in linear:
        layer = module.get_submodule(name)
        assert isinstance(layer, nn.Linear)
        module.set_submodule(name, LowRankLinear(layer, rank))
    for layer in module.modules():
        if hasattr(layer, "qkv_bias_separate"):  # or it takes the weight, and never calls the layer
            vars(layer)["qkv_bias_separate"] = True
    return len(linear)
