"""An encoder made of weights: what is known of it, how its input is scaled, and which network runs it."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from ressenti.checkpoints.weights import Weights, wav2vec2_shapes
from ressenti.corpora.audio import RATE, Wave
from ressenti.encoders import packed, whisper
from ressenti.encoders.device import exact_inference
from ressenti.encoders.generic import GenericNetwork
from ressenti.encoders.interface import EncoderInfo, Precision

COST_SECONDS = 10


def _gflop(weights: Weights, blocks: int, width: int) -> float:
    """Twice the multiplications in the products and convolutions of one clip, computed the plain way."""
    shape, total = weights.shape, 0
    sizes = {name: tensor.numel() for name, tensor in weights.used.items() if tensor.ndim > 1}
    if weights.kind == "whisper":
        frames = shape["max_source_positions"]
        total += sizes.get("conv1.weight", 0) * frames  # it runs at twice the frame rate
        sizes.pop("embed_positions.weight", None)
    else:
        frames = COST_SECONDS * RATE
        for index, (kernel, stride) in enumerate(zip(shape["conv_kernel"], shape["conv_stride"], strict=True)):
            frames = (frames - kernel) // stride + 1
            total += sizes.pop(f"feature_extractor.conv_layers.{index}.conv.weight", 0) * frames
    return float(round(2 * (total + frames * sum(sizes.values()) + 2 * blocks * width * frames**2) / 1e9, 3))


def normalised(wave: Wave, eps: float | None) -> Wave:
    if eps is None:
        return wave
    centred = wave - np.float32(wave.mean(dtype=np.float64))
    return centred / np.float32(np.sqrt(np.square(centred).mean(dtype=np.float64) + eps))


class NeuralEncoder:
    def __init__(self, weights: Weights, name: str, source: str | None, precision: Precision, device: str) -> None:
        self.weights, shape = weights, weights.shape
        if packed.fits(weights):
            weights.require(wav2vec2_shapes(shape))
        if weights.kind == "whisper":
            blocks, width, hop, field, centre = shape["encoder_layers"], shape["d_model"], whisper.HOP, 1, 0.0
        else:
            blocks, width, (hop, field) = shape["num_hidden_layers"], shape["hidden_size"], packed.geometry(weights)
            centre = field / 2
        self.info = EncoderInfo(
            name=name,
            digest=weights.digest(),
            layers=blocks + 1,
            width=width,
            hop=hop,
            centre=centre,
            shortest=field,
            settings=weights.settings_digest(),
            parameters=sum(tensor.numel() for tensor in weights.used.values()),
            gflop=_gflop(weights, blocks, width),
            source=source,
            precision=precision,
            device=device,
        )

    @cached_property
    def network(self) -> Callable[[Sequence[Wave]], Sequence[Tensor]]:
        """Built on first use, which never comes when all features are cached."""
        dtype = torch.bfloat16 if self.info.precision == "bf16" else torch.float32
        if self.weights.kind == "whisper":
            return whisper.WhisperNetwork(self.weights, self.info.device, dtype)
        build = packed.PackedNetwork if packed.fits(self.weights) else GenericNetwork
        return build(self.weights, self.info.device, dtype)

    def encode(self, waves: Sequence[Wave]) -> Sequence[Tensor]:
        scaled = [normalised(self.info.padded(np.asarray(wave, np.float32)), self.weights.input_eps) for wave in waves]
        with exact_inference():
            return self.network(scaled)
