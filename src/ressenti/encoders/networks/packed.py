"""The fast path for wav2vec 2.0 and HuBERT: a batch's clips are laid end to end, with no padding.

Three steps mix frames, and each is kept from mixing clips: the first convolution's group norm takes its statistics
clip by clip, the positional convolution sees silence between clips, and attention stays within each.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor
from torch.nn import functional

from ressenti.audio.decoding import Wave
from ressenti.encoders.networks import kernels
from ressenti.encoders.networks.blocks import BlockNames, Parameters, Transformer, spaced
from ressenti.encoders.networks.kernels import gelu_
from ressenti.models.weights import POSITION, POSITION_DIRECTION, POSITION_GAIN, Weights

_NAMES = BlockNames(
    "attention", "layer_norm", "feed_forward.intermediate_dense", "feed_forward.output_dense", "final_layer_norm"
)
CONV_EPS = 1e-5
FOLDED_TAPS = 64
"""With longer filters, folding the group norm into the first convolution costs more than it saves."""
CONV_BYTES = {"cpu": 8 << 20, "cuda": 1 << 30}
"""The convolutions run on pieces whose widest activation has this size: on a CPU it then stays in the cache."""


def geometry(weights: Weights) -> tuple[int, int]:
    """The hop and the receptive field of a frame, in samples."""
    sizes = weights.shape["conv_kernel"]
    strides = weights.shape["conv_stride"]
    return math.prod(strides), 1 + sum((size - 1) * math.prod(strides[:index]) for index, size in enumerate(sizes))


class PackedNetwork:
    thread_safe = True

    def __init__(self, weights: Weights, device: str, dtype: torch.dtype) -> None:
        self.shape = weights.shape
        self.device = torch.device(device)
        self.hop, self.receptive_field = geometry(weights)
        shape = self.shape
        tensors = weights.tensors
        parameters = Parameters(tensors, device, dtype, shape["layer_norm_eps"])
        convs = [f"feature_extractor.conv_layers.{index}" for index in range(len(shape["conv_stride"]))]
        first, self.first_bias = replace(parameters, dtype=torch.float32).pair(f"{convs[0]}.conv")
        self.first = first[:, 0]  # channels x taps
        # The group norm would magnify the rounding in a faint band, such as one above a telephone's.
        self.filter = kernels.float_linear(self.first, None)
        self.group_norm = [tensors[f"{convs[0]}.layer_norm.{part}"].to(device) for part in ("weight", "bias")]
        self.conv_norms = [replace(parameters, eps=CONV_EPS).norm(f"{conv}.layer_norm", dtype) for conv in convs]
        self.convs = [
            kernels.convolution(*parameters.pair(f"{conv}.conv"), stride)
            for conv, stride in zip(convs[1:], shape["conv_stride"][1:], strict=True)
        ]
        self.feature_norm = parameters.norm("feature_projection.layer_norm")
        self.project = kernels.linear(*parameters.pair("feature_projection.projection"))
        direction = tensors[POSITION_DIRECTION].to(device)
        taps = direction * (tensors[POSITION_GAIN].to(device) / direction.square().sum((0, 1), keepdim=True).sqrt())
        self.position = kernels.long_convolution(taps, shape["num_conv_pos_embedding_groups"])
        self.position_bias = tensors[f"{POSITION}.bias"].to(device)
        self.transformer = Transformer(
            parameters,
            "encoder.",
            _NAMES,
            blocks=shape["num_hidden_layers"],
            heads=shape["num_attention_heads"],
            pre_norm=shape["do_stable_layer_norm"],
        )

    def _sent(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    def _folded_group_norm(self, waves: Sequence[Wave]) -> Tensor:
        """Per clip, the first convolution with its group norm folded in: clips x (taps + 1) x channels.

        The convolution is linear, so its output's mean and variance follow from those of its few input taps.
        """
        means = []
        covariances = []
        for wave in waves:
            samples = sliding_window_view(wave, self.first.shape[1])[:: self.shape["conv_stride"][0]].astype(np.float64)
            means.append(np.ones(len(samples)) @ samples / len(samples))
            covariances.append(samples.T @ samples / len(samples) - np.outer(means[-1], means[-1]))
        weight = self.first.double().T
        variance = ((self._sent(np.stack(covariances)) @ weight) * weight).sum(1).clamp(min=0)
        gain = self.group_norm[0] / (variance + CONV_EPS).sqrt()
        shift = self.group_norm[1] - gain * (self._sent(np.stack(means)) @ weight)
        return torch.cat([weight * gain[:, None], shift[:, None]], dim=1).float()

    def _group_norm_terms(self, waves: Sequence[Wave]) -> Tensor:
        """Per clip, the gain and the shift that the group norm gives the first convolution: clips x 2 x channels."""
        terms = []
        for wave in waves:
            patches = torch.tensor(wave, device=self.device).unfold(
                0, self.first.shape[1], self.shape["conv_stride"][0]
            )
            output = self.filter(patches)
            mean = output.mean(dim=0)
            gain = self.group_norm[0] * torch.rsqrt(output.sub_(mean).square_().mean(dim=0) + CONV_EPS)
            terms.append(torch.stack([gain, self.group_norm[1] - gain * mean]))
        return torch.stack(terms)

    def _convolve(self, waves: Sequence[Wave], frames: np.ndarray) -> Tensor:
        """The convolutional features of all clips, joined: frames x channels."""
        channels, taps = self.first.shape
        stride = self.shape["conv_stride"][0]
        hop = self.hop
        spill = -(-self.receptive_field // hop) - 1  # further hops in a frame's receptive field
        hops = frames + spill
        total = int(hops.sum())
        joined = np.zeros(total * hop + taps, np.float32)
        for wave, start, count in zip(waves, np.cumsum(hops) - hops, hops, strict=True):
            samples = wave[: count * hop]
            joined[start * hop : start * hop + len(samples)] = samples
        patches = self._sent(joined).unfold(0, taps, stride)[: total * hop // stride].view(total, -1, taps)
        owner = np.repeat(np.arange(len(waves)), hops)
        owners = self._sent(owner)
        grouped = self.shape["feat_extract_norm"] == "group"
        folded = self._folded_group_norm(waves) if grouped and taps <= FOLDED_TAPS else None
        terms = self._group_norm_terms(waves) if grouped and folded is None else None
        size = max(16, CONV_BYTES[self.device.type] // (4 * channels * hop // stride))
        pieces = []
        for start in range(0, total - spill, size):
            span = slice(start, start + size + spill)
            if terms is not None:
                gain, shift = terms[owners[span]].split(1, dim=1)
                x = torch.addcmul(shift, self.filter(patches[span].contiguous()), gain).flatten(0, 1)
            elif folded is None:
                x = self.conv_norms[0](functional.linear(patches[span].flatten(0, 1), self.first, self.first_bias))
            else:
                x = torch.bmm(functional.pad(patches[span], (0, 1), value=1), folded[owners[span]]).flatten(0, 1)
            x = gelu_(x[: ((size - 1) * hop + self.receptive_field - taps) // stride + 1])
            for conv, norm in zip(self.convs, self.conv_norms[1:], strict=True):
                x = gelu_(norm(conv(x)))
            pieces.append(x)
        # Frames that straddle two clips are dropped.
        return torch.cat(pieces)[self._sent(spaced(frames, spill))]

    def __call__(self, waves: Sequence[Wave]) -> Sequence[Tensor]:
        frames = np.array([(len(wave) - self.receptive_field) // self.hop + 1 for wave in waves])
        gap = self.shape["num_conv_pos_embeddings"] // 2
        rows = self._sent(spaced(frames, gap))
        x = self.project(self.feature_norm(self._convolve(waves, frames))).float()
        apart = x.new_zeros(len(x) + gap * (len(waves) - 1), x.shape[1]).index_copy_(0, rows, x)
        x = x + gelu_(self.position(apart).index_select(0, rows) + self.position_bias)
        return self.transformer(x, frames.tolist())
