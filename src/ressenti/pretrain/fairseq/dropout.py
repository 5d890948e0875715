"""Dropout that is quick on a CPU, where torch draws its mask one number at a time, on one thread."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

LEVELS = 1 << 16
"""Each value's fate is decided by 16 random bits, so the rate is rounded to a multiple of one in this many."""


def dropout(x: Tensor, rate: float, training: bool) -> Tensor:
    """The mask is seeded from torch's generator, so a resume or a recomputation draws the same one."""
    dropped = round(rate * LEVELS)
    if not (training and x.is_cpu and 0 < dropped < LEVELS):
        return functional.dropout(x, rate, training)
    words = np.random.SFC64(int(torch.randint(1 << 62, ()))).random_raw(-(-x.numel() // 4))
    kept = words.view(np.uint16)[: x.numel()].reshape(x.shape) >= dropped
    gains = np.multiply(kept, LEVELS / (LEVELS - dropped), dtype=np.float32)
    return x * torch.from_numpy(gains).to(x.dtype)


def through(layer: torch.nn.Dropout, x: Tensor) -> Tensor:
    """What this dropout layer would do."""
    return dropout(x, layer.p, layer.training)
