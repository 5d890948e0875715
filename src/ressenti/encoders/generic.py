"""Models that run through transformers' own code: Whisper's encoder, WavLM, data2vec, and unusual wav2vec 2.0s."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from ressenti.checkpoints.weights import MASK_EMBEDDING, Weights
from ressenti.corpora.audio import RATE, Wave

WHISPER_HOP = 320
WHISPER_BATCH = {"cpu": 1, "cuda": 16}


def transformers_model(weights: Weights) -> Any:
    """The transformers module, in eval mode, with exactly these weights."""
    import transformers

    config = transformers.CONFIG_MAPPING[weights.kind].from_dict(dict(weights.config))
    if weights.kind == "whisper":
        from transformers.models.whisper.modeling_whisper import WhisperEncoder as build
    else:
        build = transformers.MODEL_MAPPING[type(config)]
    with torch.device("meta"):  # random initial weights are slow to draw, and would hide a missing tensor
        model = build(config)
    needed = model.state_dict()
    weights.require({name: tuple(tensor.shape) for name, tensor in needed.items()})
    tensors = {MASK_EMBEDDING: torch.zeros(config.hidden_size)} | weights.tensors
    model.load_state_dict({name: tensors[name].to(like.dtype) for name, like in needed.items()}, assign=True)
    return model.eval()


class GenericNetwork:
    def __init__(self, weights: Weights, device: str, dtype: torch.dtype) -> None:
        self.model = transformers_model(weights).to(device)
        self.device, self.dtype = torch.device(device), dtype
        self.spectrogram = None
        if weights.kind == "whisper":
            from transformers import WhisperFeatureExtractor

            self.spectrogram = WhisperFeatureExtractor(feature_size=weights.shape["num_mel_bins"])

    def _layers(self, inputs: Tensor) -> Tensor:
        """Clips x layers x frames x width."""
        with torch.autocast(self.device.type, self.dtype, enabled=self.dtype != torch.float32):
            output = self.model(inputs.to(self.device), output_hidden_states=True, return_dict=True)
        # transformers' versions disagree on whether the last hidden state has passed the final norm.
        return torch.stack([*output.hidden_states[:-1], output.last_hidden_state], dim=1).float()

    def __call__(self, waves: Sequence[Wave]) -> Sequence[Tensor]:
        if self.spectrogram is None:  # one clip at a time, since padding would change the features
            return [self._layers(torch.tensor(wave)[None])[0] for wave in waves]
        encoded, size = [], WHISPER_BATCH[self.device.type]
        for start in range(0, len(waves), size):
            batch = list(waves[start : start + size])
            padded = self.spectrogram(batch, sampling_rate=RATE, return_tensors="pt", device=str(self.device))
            for wave, layers in zip(batch, self._layers(padded.input_features), strict=True):
                encoded.append(layers[:, : -(-len(wave) // WHISPER_HOP)].clone())
        return encoded
