"""Whisper's encoder. By default it pads every clip to 30 s, and only the clip's own frames are returned."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ressenti.audio.decoding import RATE, Wave
from ressenti.encoders.networks import kernels
from ressenti.encoders.networks.blocks import BlockNames, Parameters, Transformer
from ressenti.encoders.networks.kernels import Operation, gelu_
from ressenti.encoders.registry import COST_SECONDS, Architecture, Family
from ressenti.models.transformers_folder import read_tensors
from ressenti.models.weights import Weights

DEFAULTS: dict[str, Any] = {
    "num_mel_bins": 80,
    "d_model": 384,
    "encoder_layers": 4,
    "encoder_attention_heads": 6,
    "encoder_ffn_dim": 1536,
    "activation_function": "gelu",
    "max_source_positions": 1500,
    "unpadded": False,
}
HOP = 320
WINDOW = 400
BATCH = {"cpu": 1, "cuda": 16}
"""Padded clips in one pass."""
_NAMES = BlockNames("self_attn", "self_attn_layer_norm", "fc1", "fc2", "final_layer_norm")


def _mel_filters(bands: int) -> Tensor:
    """Triangles of equal area on Slaney's scale, which is linear up to 1 kHz (15 mels): frequencies x bands."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2 / 1000) / step, bands + 2)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp(step * (mels - 15)))
    hertz = np.fft.rfftfreq(WINDOW, 1 / RATE)
    filters = [
        np.interp(hertz, edges[band : band + 3], [0, 2 / (edges[band + 2] - edges[band]), 0]) for band in range(bands)
    ]
    return torch.tensor(np.stack(filters, axis=1), dtype=torch.float32)


def _activation(name: str) -> Operation:
    if name == "gelu":
        return gelu_
    from transformers.activations import get_activation

    activation: Operation = get_activation(name)
    return activation


class WhisperNetwork:
    """Clips are laid end to end. Unpadded, each has its own spectrogram and the positional table's first rows."""

    thread_safe = True

    def __init__(self, weights: Weights, device: str, dtype: torch.dtype) -> None:
        shape = weights.shape
        parameters = Parameters(weights.tensors, device, dtype)
        self.device = torch.device(device)
        self.window = torch.hann_window(WINDOW).to(device)
        self.filters = _mel_filters(shape["num_mel_bins"]).to(device)
        self.conv1 = kernels.convolution(*parameters.pair("conv1"), 1)
        self.conv2 = kernels.convolution(*parameters.pair("conv2"), 2)
        self.positions = weights.tensors["embed_positions.weight"].to(device)
        self.padded_samples = 0 if shape["unpadded"] else len(self.positions) * HOP
        self.transformer = Transformer(
            parameters,
            "",
            _NAMES,
            blocks=shape["encoder_layers"],
            heads=shape["encoder_attention_heads"],
            pre_norm=True,
            activation=_activation(shape["activation_function"]),
        )

    def _spectrogram(self, wave: Wave) -> Tensor:
        """Whisper's log-mel spectrogram, floored 80 dB below its peak: frames x bands."""
        samples = torch.tensor(wave, device=self.device)
        spectrum = torch.stft(samples, WINDOW, HOP // 2, window=self.window, return_complex=True).T[:-1]
        power = torch.addcmul(spectrum.real.square(), spectrum.imag, spectrum.imag)
        bels = (power @ self.filters).clamp_(min=1e-10).log10_()
        return (torch.maximum(bels, bels.max() - 8) + 4) / 4

    def _embedded(self, waves: Sequence[Wave]) -> tuple[Tensor, list[int]]:
        """The input of the first block, frames x width, and each clip's number of frames."""
        spectrograms = [self._spectrogram(wave) for wave in waves]
        frames = [-(-len(spectrogram) // 2) for spectrogram in spectrograms]
        # Both convolutions pad with zeros. Each clip starts on an even row, with zeros before and after it.
        starts = np.cumsum([0, *frames]) + np.arange(len(frames) + 1)
        joined = self.filters.new_zeros(2 * starts[-1] + 3, self.filters.shape[1])
        inside = self.filters.new_zeros(2 * starts[-1] + 1, 1)
        for start, spectrogram in zip(2 * starts + 1, spectrograms, strict=False):
            joined[start + 1 : start + 1 + len(spectrogram)] = spectrogram
            inside[start : start + len(spectrogram)] = 1
        x = gelu_(self.conv2(gelu_(self.conv1(joined)).mul_(inside)))
        clips = [
            x[start : start + count] + self.positions[:count] for start, count in zip(starts, frames, strict=False)
        ]
        return torch.cat(clips), frames

    def __call__(self, waves: Sequence[Wave]) -> Sequence[Tensor]:
        if not self.padded_samples:
            return self.transformer(*self._embedded(waves))
        encoded = []
        size = BATCH[self.device.type]
        longest = self.padded_samples
        for start in range(0, len(waves), size):
            batch = [wave[:longest] for wave in waves[start : start + size]]
            padded = [np.pad(wave, (0, longest - len(wave))) for wave in batch]
            encoded += self.transformer(*self._embedded(padded), kept=[-(-len(wave) // HOP) for wave in batch])
        return encoded


def _shapes(shape: dict[str, Any]) -> dict[str, tuple[int, ...]]:
    width = shape["d_model"]
    inner = shape["encoder_ffn_dim"]
    layers = {"conv1": (width, shape["num_mel_bins"], 3), "conv2": (width, width, 3), "layer_norm": (width,)}
    shapes: dict[str, tuple[int, ...]] = {"embed_positions.weight": (shape["max_source_positions"], width)}
    for block in (f"layers.{index}" for index in range(min(shape["encoder_layers"], 1000))):
        shapes[f"{block}.self_attn.k_proj.weight"] = (width, width)
        layers |= {f"{block}.self_attn.{part}_proj": (width, width) for part in ("q", "v", "out")}
        layers |= {f"{block}.fc1": (inner, width), f"{block}.fc2": (width, inner)}
        layers |= {f"{block}.self_attn_layer_norm": (width,), f"{block}.final_layer_norm": (width,)}
    for name, weight in layers.items():
        shapes |= {f"{name}.weight": weight, f"{name}.bias": weight[:1]}
    return shapes


def _read(folder: Path, origin: str, config: dict[str, Any], blocks: int | None) -> Weights:
    tensors = read_tensors(folder, origin, re.compile(r"(?:model\.)?encoder\.(.+)"), blocks)
    weights = Weights(origin, config, DEFAULTS, tensors, None)
    weights.require(_shapes(weights.shape))
    return weights


def _architecture(weights: Weights) -> Architecture:
    shape = weights.shape
    sizes = weights.matrix_sizes
    blocks = shape["encoder_layers"]
    width = shape["d_model"]
    frames = shape["max_source_positions"]
    if shape["unpadded"]:
        frames = COST_SECONDS * RATE // HOP
    sizes.pop("embed_positions.weight", None)
    per_frame = sum(sizes.values()) + sizes.get("conv1.weight", 0)  # the first convolution runs at twice the frame rate
    products = frames * per_frame + 2 * blocks * width * frames**2
    return Architecture(blocks + 1, width, HOP, 0.0, WINDOW if shape["unpadded"] else 1, round(2 * products / 1e9, 3))


FAMILY = Family(("whisper",), _read, _architecture, WhisperNetwork)
