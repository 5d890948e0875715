"""fairseq's convolutions, from its own weights, with far less memory traffic.

Activations stay channels-last throughout. The first layer's output is the largest tensor of the whole model, and it is
a linear function of ten samples, so its norm is worked out from those samples and never passes over the output.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ressenti.encoders.networks.packed import FOLDED_TAPS
from ressenti.encoders.networks.products import linear

ALIGN = 8
"""Tensor cores want a product's inner size to be a multiple of this."""
CHUNK = 512


def _with_ones(x: Tensor) -> Tensor:
    return functional.pad(x, (0, 1), value=1.0)


def _covariance(centred: Tensor) -> Tensor:
    """clips x kernel x kernel. By chunks, since one very long product would occupy one GPU core per clip."""
    clips, frames, kernel = centred.shape
    chunks = functional.pad(centred, (0, 0, 0, -frames % CHUNK)).view(clips, -1, CHUNK, kernel)
    return (chunks.mT @ chunks).sum(dim=1) / frames


def _fold_group_norm(patches: Tensor, conv: nn.Conv1d, norm: nn.GroupNorm) -> tuple[Tensor, Tensor]:
    """Over time, a channel's variance is its filter's quadratic form in the covariance of the patches."""
    filters = conv.weight[:, 0]  # channels x kernel
    centred = patches - patches.mean(dim=1, keepdim=True)
    variance = ((filters @ _covariance(centred)) * filters).sum(dim=-1, keepdim=True)  # clips x channels x 1
    return centred, filters * (norm.weight[:, None] * torch.rsqrt(variance.clamp_min(0) + norm.eps))


def _fold_layer_norm(patches: Tensor, conv: nn.Conv1d, norm: nn.LayerNorm) -> tuple[Tensor, Tensor]:
    """Over channels, a frame's variance is its patch's quadratic form in the covariance of the filters."""
    filters = conv.weight[:, 0]
    if conv.bias is not None:
        patches, filters = _with_ones(patches), torch.cat([filters, conv.bias[:, None]], dim=1)
    filters = filters - filters.mean(dim=0)
    variance = ((patches @ (filters.T @ filters / len(filters))) * patches).sum(dim=-1, keepdim=True)
    return patches * torch.rsqrt(variance.clamp_min(0) + norm.eps), (filters * norm.weight[:, None])[None]


def _norm_of(block: Any) -> Any:
    return next((part for part in block.modules() if isinstance(part, nn.GroupNorm | nn.LayerNorm)), None)


def _normed(x: Tensor, norm: nn.GroupNorm | nn.LayerNorm) -> Tensor:
    if isinstance(norm, nn.LayerNorm):
        return _layer_norm(x, norm)
    centred = x - x.mean(dim=1, keepdim=True)
    variance = centred.square().mean(dim=1, keepdim=True)
    return torch.addcmul(norm.bias, centred, norm.weight * torch.rsqrt(variance + norm.eps))


def _first_layer(block: Any, source: Tensor) -> Tensor:
    conv = block[0]
    norm = _norm_of(block)
    with torch.autocast(source.device.type, enabled=False):
        patches = source.unfold(1, conv.kernel_size[0], conv.stride[0])  # clips x frames x kernel
        if patches.shape[2] > FOLDED_TAPS:
            return _normed(linear(patches, conv.weight[:, 0], conv.bias), norm)
        fold: Any = _fold_group_norm if isinstance(norm, nn.GroupNorm) else _fold_layer_norm
        patches, filters = fold(patches, conv, norm)
        # The norm's bias rides on a column of ones.
        filters = torch.cat([filters, norm.bias[None, :, None].expand(len(filters), -1, 1)], dim=2)
        spare = -filters.shape[2] % ALIGN
        patches, filters = functional.pad(patches, (0, 1 + spare), value=1.0), functional.pad(filters, (0, spare))
    return linear(patches, filters[0], None) if len(filters) == 1 else patches @ filters.mT


def _layer_norm(x: Tensor, norm: nn.LayerNorm) -> Tensor:
    """In the input's precision, with statistics in float32. Autocast on a GPU would copy it all to float32."""
    dtype = x.dtype if x.is_cuda else norm.weight.dtype
    with torch.autocast(x.device.type, enabled=False):
        return functional.layer_norm(x, norm.normalized_shape, norm.weight.to(dtype), norm.bias.to(dtype), norm.eps)


class _Windows(torch.autograd.Function):
    """clips x frames x channels to clips x windows x kernel x channels. torch's own unfold is slow going back."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, kernel: int, stride: int) -> Tensor:
        ctx.shape = x.shape
        ctx.stride = stride
        return x.unfold(1, kernel, stride).mT.contiguous()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        _, windows, kernel, _ = gradient.shape
        stride = ctx.stride
        summed = gradient.new_empty(ctx.shape)
        # Where each window's first taps tile the frames, they are copied, which spares clearing the whole tensor.
        tiled = stride if kernel >= stride else 0
        summed[:, : windows * tiled].unflatten(1, (windows, tiled)).copy_(gradient[:, :, :tiled])
        summed[:, windows * tiled :].zero_()
        for tap in range(tiled, kernel):
            summed[:, tap::stride][:, :windows].add_(gradient[:, :, tap])
        return summed, None, None


def by_product(x: Tensor, conv: Any) -> Tensor:
    """For a CPU, where one matrix product is about twice as quick as the library's convolution and its gradients."""
    windows = _Windows.apply(x, conv.kernel_size[0], conv.stride[0])
    return linear(windows.flatten(2), conv.weight.mT.flatten(1), conv.bias)


def as_image(x: Tensor, conv: Any) -> Tensor:
    """For a GPU: an image one row high and channels-last in memory, as cuDNN's tensor-core kernels want it."""
    image = functional.conv2d(x[:, None].permute(0, 3, 1, 2), conv.weight[:, :, None], conv.bias, (1, conv.stride[0]))
    return image.permute(0, 2, 3, 1).flatten(1, 2)


def extract(blocks: Any, source: Tensor) -> Tensor:
    """clips x samples to clips x frames x channels."""
    first, *others = blocks
    x = functional.gelu(_first_layer(first, source))
    for block in others:
        if block[0].weight.requires_grad:
            x = (as_image if x.is_cuda else by_product)(x, block[0])
        else:  # the filter bank, whose differences would not survive 8 bits
            with torch.autocast(x.device.type, enabled=False):
                x = linear(x, block[0].weight[..., 0], block[0].bias)
        norm = _norm_of(block)
        x = functional.gelu(x if norm is None else _layer_norm(x, norm))
    return x


def positions(pos_conv: Any, x: Tensor) -> Tensor:
    """The positional embedding of clips x frames x width. Channels-last, it takes a CPU half the time."""
    conv: Any = pos_conv[0]
    if not hasattr(conv, "weight_v"):  # a stack of convolutions
        return pos_conv(x.mT).mT  # type: ignore[no-any-return]
    taps = torch._weight_norm(conv.weight_v, conv.weight_g, 2)[:, :, None]
    image = functional.conv2d(x[:, None].permute(0, 3, 1, 2), taps, conv.bias, 1, (0, conv.padding[0]), 1, conv.groups)
    return functional.gelu(image.permute(0, 2, 3, 1).flatten(1, 2)[:, : x.shape[1]])
