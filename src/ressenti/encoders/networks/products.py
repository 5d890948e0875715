"""A linear layer and its gradients, by whichever of torch's libraries is the quicker here."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from ressenti.encoders.networks.kernels import prefers_onednn


def linear(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """In float32, torch reaches oneDNN only through a convolution, and through one of 1 x 1 only if it is dilated."""
    if torch.is_autocast_enabled("cpu") or not prefers_onednn(weight):
        return functional.linear(x, weight, bias)
    image = x.reshape(1, 1, -1, x.shape[-1]).permute(0, 3, 1, 2)
    product = functional.conv2d(image, weight[:, None, None].permute(0, 3, 1, 2), bias, dilation=(2, 1))
    return product.permute(0, 2, 3, 1).reshape(*x.shape[:-1], -1)


def dense(layer: Any, x: Tensor) -> Tensor:
    return linear(x, layer.weight, layer.bias)
