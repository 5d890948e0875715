"""An encoder that learns with its head. Its convolutions stay frozen, so they run once per clip and are cached."""

import copy
import math
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.checkpoint import checkpoint

from ressenti.audio.decoding import Wave
from ressenti.base.errors import InputError
from ressenti.base.files import digest
from ressenti.downstream.fusion_network import pooled
from ressenti.downstream.sequence import Batch, pad
from ressenti.downstream.stream import Stream
from ressenti.encoders.agreement import Encode, require_agreement
from ressenti.encoders.frozen import normalised
from ressenti.encoders.interface import EncoderInfo
from ressenti.encoders.loading import read_weights
from ressenti.encoders.networks.products import dense
from ressenti.encoders.networks.via_transformers import transformers_model
from ressenti.encoders.windows import LONGEST
from ressenti.models.devices import exact_inference

KINDS = ("wav2vec2", "hubert", "wavlm")
"""Those whose blocks give a clip the same frames whatever the padding."""
GROUP = {"cpu": 4, "cuda": 32}
"""Clips that go through the blocks together, at most. A CPU pays for every padded frame, and a GPU for every call."""
SPREAD = {"cpu": math.inf, "cuda": 2}
"""How many times longer than its shortest clip a group's longest may be."""
KEPT_FRAMES = 6000
"""Padded frames whose activations may be kept for the backward pass. In a base model that is up to about 15 GB."""


def length_groups(lengths: Sequence[int], device: str) -> list[list[int]]:
    """The places of these clips, shortest first, in groups of similar length that each fit in memory."""
    groups: list[list[int]] = []
    for place in sorted(range(len(lengths)), key=lengths.__getitem__):
        group = groups[-1] if groups else []
        fits = len(group) < GROUP[device] and (len(group) + 1) * lengths[place] <= KEPT_FRAMES
        if group and fits and lengths[place] <= SPREAD[device] * lengths[group[0]]:
            group.append(place)
        else:
            groups.append([place])
    return groups


class Tunable:
    """As an encoder, it gives the convolutions' output: what the blocks start from."""

    def __init__(self, model: str, frozen: EncoderInfo) -> None:
        weights = read_weights(model)
        if weights.kind not in KINDS:
            raise InputError(
                f"{model} is a {weights.kind} model, and only {', '.join(KINDS)} models can be fine-tuned."
            )
        copies = {name: tensor.clone() for name, tensor in weights.tensors.items()}
        self.model = transformers_model(replace(weights, tensors=copies))
        self._eps = weights.input_eps
        settings = digest([frozen.settings, "convolutions"])
        width = self.model.config.conv_dim[-1]
        self.info = replace(frozen, name=f"{frozen.name} (convolutions)", layers=1, width=width, settings=settings)

    def _convolve(self, convolutions: nn.Module, waves: Sequence[Wave]) -> Sequence[Tensor]:
        device = next(convolutions.parameters()).device
        scaled = (torch.tensor(normalised(self.info.padded(wave), self._eps)).to(device) for wave in waves)
        with exact_inference():
            return [convolutions(wave[None]).transpose(1, 2) for wave in scaled]

    @cached_property
    def _on_device(self) -> Encode:
        on_cpu = partial(self._convolve, self.model.feature_extractor)
        if self.info.device == "cpu":
            return on_cpu
        on_device = partial(self._convolve, copy.deepcopy(self.model.feature_extractor).to(self.info.device))
        require_agreement(self.info, on_device, on_cpu)
        return on_device

    def encode(self, waves: Sequence[Wave]) -> Sequence[Tensor]:
        return self._on_device(waves)


class Blocks(nn.Module):
    """A fresh copy of the rest of the encoder. Until it learns, it gives what the `frozen` stream holds."""

    def __init__(self, tunable: Tunable, frozen: Stream, pool: int) -> None:
        super().__init__()
        self.projection: Any = copy.deepcopy(tunable.model.feature_projection)
        self.encoder: Any = copy.deepcopy(tunable.model.encoder)
        self.requires_grad_()
        for layer in self.encoder.modules():
            if isinstance(layer, nn.Linear):
                layer.forward = partial(dense, layer)  # type: ignore[method-assign]
        self.mean = frozen.mean
        self.scale = frozen.scale
        self.pool = pool
        self.piece = LONGEST // tunable.info.hop

    def forward(self, batch: Batch) -> Batch:
        lengths = batch.lengths.tolist()
        groups = length_groups(lengths, batch.frames.device.type)
        # Where the groups together are too large, each one's activations are computed again for the backward pass.
        recompute = sum(len(group) * lengths[group[-1]] for group in groups) > KEPT_FRAMES and torch.is_grad_enabled()
        clips: dict[int, Tensor] = {}
        for group in groups:
            inputs = batch.frames[group, : lengths[group[-1]]], batch.lengths[group]
            read = checkpoint(self._read, *inputs, use_reentrant=False) if recompute else self._read(*inputs)
            clips |= {
                place: frames[: -(-lengths[place] // self.pool)] for place, frames in zip(group, read, strict=True)
            }
        return pad([clips[place] for place in range(len(lengths))])

    def _read(self, convolved: Tensor, lengths: Tensor) -> Tensor:
        batch = Batch(convolved, lengths)
        projected = self.projection(batch.frames)
        pieces = []
        hidden = projected[0] if isinstance(projected, tuple) else projected
        # A GPU's fused attention adds up its gradients in no fixed order.
        with sdpa_kernel(SDPBackend.MATH) if hidden.is_cuda else nullcontext():
            for frames, real in zip(hidden.split(self.piece, dim=1), batch.mask.split(self.piece, dim=1), strict=True):
                mask = real.clone()
                mask[:, 0] = True  # a clip that has ended must still attend to something, or it would give NaN
                pieces.append(self.encoder(frames.clone(), attention_mask=mask)[0])
        output = pooled(Batch(torch.cat(pieces, dim=1), batch.lengths), self.pool)
        return (output.frames - self.mean) * self.scale
