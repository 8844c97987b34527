"""The two layers that differ from MMSegmentation's. Both keep its tensors' names."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from zoo_mmseg.library import NMF2D


class BatchNorm(nn.BatchNorm2d):
    """One photo pooled to one cell has no statistics of its own, so it takes the running ones."""

    def forward(self, features: Tensor) -> Tensor:
        if self.training and features[:, 0].numel() == 1:
            statistics = self.running_mean, self.running_var
            return F.batch_norm(features, *statistics, self.weight, self.bias, eps=self.eps)
        return super().forward(features)


class RepeatableNMF(NMF2D):
    """Starts from random bases only in training, so that a photo always gets the same mask."""

    def __init__(self, width: int, rank: int) -> None:
        super().__init__({"MD_R": rank})
        self.register_buffer("bases", F.normalize(torch.rand(1, width, rank), dim=1))

    def forward(self, features: Tensor) -> Tensor:
        self.rand_init = self.training
        # Its sums over all cells overflow 16 bits.
        with torch.autocast(features.device.type, enabled=False):
            return super().forward(features.float())

    def local_inference(self, features: Tensor, bases: Tensor) -> tuple[Tensor, Tensor]:
        if not torch.jit.is_tracing():
            return super().local_inference(features, bases)
        # OpenVINO takes a softmax between these products for attention, and crashes compiling it.
        weights = (features.transpose(1, 2) @ bases).log_softmax(dim=-1).exp()
        for _ in range(self.eval_steps):
            bases, weights = self.local_step(features, bases, weights)
        return bases, weights


BATCH_NORM = {"type": BatchNorm}
