"""A model as a transformers module of its own, for fine-tuning."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from ressenti.encoders.generic import transformers_model
from ressenti.encoders.loading import read_weights


def trainable_model(model: str | Path) -> tuple[Any, float | None]:
    """The module, and the epsilon with which its input is normalised (see `neural.normalised`)."""
    weights = read_weights(model)
    copies = {name: tensor.clone() for name, tensor in weights.tensors.items()}
    return transformers_model(replace(weights, tensors=copies)), weights.input_eps
