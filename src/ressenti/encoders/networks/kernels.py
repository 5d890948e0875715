"""The heavy operations of the fast path, each over frames x channels and each in its fastest exact form."""

import platform
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

Operation = Callable[[Tensor], Tensor]
WIDE = 256
"""A narrower matrix gains nothing from integers."""
_EIGHT_BITS = ContextVar("eight_bits", default=False)


@contextmanager
def in_eight_bits() -> Iterator[None]:
    """Make the wide linear layers that are built meanwhile multiply in 8-bit integers. This alone is not exact."""
    token = _EIGHT_BITS.set(True)
    try:
        yield
    finally:
        _EIGHT_BITS.reset(token)


def _is_quantised(weight: Tensor) -> bool:
    return _EIGHT_BITS.get() and min(weight.shape) >= WIDE


def _quantised(rows: Tensor) -> tuple[Tensor, Tensor]:
    """Each row as 8-bit integers, and the size of one step in each."""
    steps = torch.maximum(rows.amax(dim=1, keepdim=True), -rows.amin(dim=1, keepdim=True)).clamp_(min=1e-20) / 127
    return (rows / steps).round_().to(torch.int8), steps


def _integer_linear(weight: Tensor, bias: Tensor | None) -> Operation:
    integers, steps = _quantised(weight)
    columns = integers.T.contiguous()
    gains = steps[:, 0]
    offset = torch.zeros_like(gains) if bias is None else bias

    def apply(x: Tensor) -> Tensor:
        rows, row_steps = _quantised(x.reshape(-1, x.shape[-1]))
        product = torch._int_mm(rows, columns).float().mul_(row_steps)
        return torch.addcmul(offset, product, gains, out=product).view(*x.shape[:-1], -1)

    return apply


@cache
def _is_intel() -> bool:
    cpuinfo = Path("/proc/cpuinfo")
    return "GenuineIntel" in (cpuinfo.read_text() if cpuinfo.is_file() else platform.processor())


def prefers_onednn(weight: Tensor) -> bool:
    """torch's default product, MKL, leaves AVX-512 unused on AMD processors. Elsewhere it beats oneDNN."""
    if not weight.is_cpu or (weight.dtype == torch.float32 and _is_intel()):
        return False
    return torch.backends.cpu.get_cpu_capability() == "AVX512"


def _packed(weight: Tensor) -> Tensor | None:
    """The weight as oneDNN wants it, or None where torch's default product is to be used."""
    if prefers_onednn(weight) and (weight.dtype == torch.float32 or torch.ops.mkldnn._is_mkldnn_bf16_supported()):
        packed: Tensor = torch.ops.mkldnn._reorder_linear_weight(weight.contiguous(), 1024)
        return packed
    return None


def float_linear(weight: Tensor, bias: Tensor | None) -> Operation:
    """Make a linear layer that `in_eight_bits` leaves as it is."""
    if (packed := _packed(weight)) is not None:
        dtype = weight.dtype
        return lambda x: torch.ops.mkldnn._linear_pointwise(x.to(dtype), packed, bias, "none", [], "")
    return lambda x: functional.linear(x.to(weight.dtype), weight, bias)


def linear(weight: Tensor, bias: Tensor | None) -> Operation:
    return _integer_linear(weight, bias) if _is_quantised(weight) else float_linear(weight, bias)


def activated_linear(weight: Tensor, bias: Tensor | None, activation: Operation) -> Operation:
    """A linear layer and its activation. oneDNN applies GELU to each tile of the product while that is in cache."""
    if activation is gelu_ and not _is_quantised(weight) and (packed := _packed(weight)) is not None:
        dtype = weight.dtype
        return lambda x: torch.ops.mkldnn._linear_pointwise(x.to(dtype), packed, bias, "gelu", [], "none")
    product = linear(weight, bias)
    return lambda x: activation(product(x))


def residual_linear(weight: Tensor, bias: Tensor | None) -> Callable[[Tensor, Tensor], Tensor]:
    """A linear layer of its first argument, added to its second, which is in float32."""
    # oneDNN's own fused sum is slower than this.
    if weight.dtype != torch.float32 or prefers_onednn(weight) or _is_quantised(weight):
        product = linear(weight, bias)
        return lambda x, residual: product(x).float().add_(residual)
    if bias is None:
        return lambda x, residual: torch.addmm(residual, x, weight.T)
    return lambda x, residual: (residual + bias).addmm_(x, weight.T)


def winograd(weight: Tensor, bias: Tensor | None) -> Operation:
    """Three taps at a stride of two, with seven products for three outputs in place of nine.

    The odd frames meet only the middle tap. The even frames meet a filter of two taps, which takes Winograd's F(3, 2).
    """
    first, middle, last = weight.permute(2, 0, 1).contiguous()  # each output x input
    of_sum, of_difference = linear((first + last) / 2, bias), linear((first - last) / 2, None)
    add_first, add_middle, add_last = (residual_linear(tap, None) for tap in (first, middle, last))

    def apply(x: Tensor) -> Tensor:
        count = (len(x) - 1) // 2
        triples = -(-count // 3)
        if missing := max(0, 6 * triples + 1 - len(x)):
            x = functional.pad(x, (0, 0, 0, missing))
        e0, e1, e2, e3 = (x[shift::6][:triples] for shift in (0, 2, 4, 6))
        summed, difference = of_sum(e1 + e2), of_difference(e2 - e1)
        inner, outer = summed - difference, summed.add_(difference)
        even = torch.stack([add_first(e0 - e2, outer), inner, add_last(e3 - e1, outer)], dim=1).flatten(0, 1)
        return add_middle(x[1 : 2 * count : 2], even[:count])

    return apply


def direct_convolution(weight: Tensor, bias: Tensor | None, stride: int) -> Operation:
    image = weight[:, :, None].contiguous(memory_format=torch.channels_last)

    def apply(x: Tensor) -> Tensor:
        rows = x.to(weight.dtype)[None, None].permute(0, 3, 1, 2)
        return functional.conv2d(rows, image, bias, stride=(1, stride))[0, :, 0].T

    return apply


def convolution(weight: Tensor, bias: Tensor | None, stride: int) -> Operation:
    """A convolution over time that keeps channels last, so that no transposed copy is ever made."""
    taps = weight.shape[2]
    if taps == stride:  # the frames of one output already lie side by side
        product = linear(weight.transpose(1, 2).flatten(1), bias)
        return lambda x: product(x[: len(x) // taps * taps].reshape(len(x) // taps, -1))
    if (taps, stride) == (3, 2) and weight.is_cpu and weight.dtype == torch.float32:
        return winograd(weight, bias)
    return direct_convolution(weight, bias, stride)


def long_convolution(weight: Tensor, groups: int) -> Operation:
    """A grouped convolution with "same" padding, by FFT: with 128 taps that is a thirtieth of the arithmetic."""
    width, narrow, taps = weight.shape
    size = 2 * taps
    step = size - taps + 1
    spectrum = torch.fft.rfft(weight.flip(-1), size).view(groups, narrow, narrow, -1)
    spectrum = spectrum.permute(3, 0, 2, 1).contiguous()  # frequency x group x input x output

    def apply(x: Tensor) -> Tensor:
        pieces = -(-len(x) // step)
        padded = functional.pad(x, (0, 0, taps // 2, pieces * step + taps - 1 - taps // 2 - len(x)))
        spectra = torch.fft.rfft(padded.unfold(0, size, step)).view(pieces, groups, narrow, -1)
        mixed = spectra.permute(3, 1, 0, 2) @ spectrum  # frequency x group x piece x output
        waves: Tensor = torch.fft.irfft(mixed.permute(2, 1, 3, 0).reshape(pieces, width, -1), size)
        return waves[..., taps - 1 :].transpose(1, 2).reshape(-1, width)[: len(x)]

    return apply


def gelu_(x: Tensor) -> Tensor:
    result: Tensor = torch.ops.aten.gelu_(x)
    return result
