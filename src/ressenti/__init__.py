"""Pretrain wav2vec 2.0, score frozen speech models on emotion, and rank them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ressenti.base.errors import InputError as InputError
    from ressenti.benchmark.runner import evaluate as evaluate
    from ressenti.checkpoints.export import export as export
    from ressenti.encoders.arrays import extract as extract
    from ressenti.encoders.interface import Encoder as Encoder
    from ressenti.encoders.interface import EncoderInfo as EncoderInfo
    from ressenti.encoders.loading import load_encoder as load_encoder

# Each name is imported on first use, so that commands which need no torch never load it.
_HOMES = {
    "Encoder": "encoders.interface",
    "EncoderInfo": "encoders.interface",
    "InputError": "base.errors",
    "evaluate": "benchmark.runner",
    "export": "checkpoints.export",
    "extract": "encoders.arrays",
    "load_encoder": "encoders.loading",
}


__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'ressenti' has no attribute '{name}'")
    return getattr(import_module(f"ressenti.{_HOMES[name]}"), name)
