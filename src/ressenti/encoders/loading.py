"""From what a user calls a model to an encoder."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.metadata import entry_points
from pathlib import Path

from torch import Tensor

from ressenti.base.errors import InputError, unknown
from ressenti.checkpoints.convert import convert
from ressenti.checkpoints.fairseq_file import read_checkpoint
from ressenti.checkpoints.record import LAST
from ressenti.checkpoints.transformers_folder import download, read_folder
from ressenti.checkpoints.weights import Weights
from ressenti.corpora.audio import Wave
from ressenti.encoders.baselines import BASELINES
from ressenti.encoders.device import choose_device
from ressenti.encoders.interface import Encoder, EncoderInfo, Precision
from ressenti.encoders.neural import NeuralEncoder

PLUGINS = "ressenti.encoders"
"""The entry-point group. An entry's name is a model's name, and its object a function that returns an encoder."""
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*(?<!\.pt)")
_PRECISIONS: dict[str, Precision] = {"float32": "float32", "fp32": "float32", "bf16": "bf16", "bfloat16": "bf16"}


@dataclass(frozen=True)
class _Renamed:
    info: EncoderInfo
    encoder: Encoder

    def encode(self, waves: Sequence[Wave]) -> Sequence[Tensor]:
        return self.encoder.encode(waves)


def _local(model: str | Path) -> Path | None:
    """The file or folder meant, if any. A baseline's name wins over a folder of that name, which `./mel` reaches."""
    path = Path(model).expanduser()
    if (isinstance(model, str) and model in BASELINES) or not path.exists():
        return None
    return path / LAST if (path / LAST).is_file() else path


def model_name(model: str | Path | Encoder) -> str:
    """A checkpoint is named after its folder and file, a transformers folder after itself."""
    if not isinstance(model, str | Path):
        return model.info.name
    if (path := _local(model)) is None:
        return str(model)
    path = Path(os.path.abspath(path))  # noqa: PTH100 (a link keeps the name that the user gave it)
    return path.name if path.is_dir() else f"{path.parent.name}/{path.stem}".lstrip("/")


def read_weights(model: str | Path) -> Weights:
    """The weights of a fairseq checkpoint, a pretraining folder, a transformers folder or a hub model."""
    if path := _local(model):
        return read_folder(path, str(model)) if path.is_dir() else convert(read_checkpoint(path))
    if str(model) in BASELINES:
        raise InputError(f"{model} is a baseline, and has no weights.")
    # A slip in a local path such as runs/mine must not fetch a stranger's model of that name.
    if isinstance(model, str) and _HUB_NAME.fullmatch(model):
        if Path(model).parent.is_dir():
            raise InputError(
                f"there is no model at {model}. If the hub's model is meant, run this from another folder."
            )
        return read_folder(download(model), model)
    if Path(model).suffix or len(Path(model).parts) > 1:
        raise InputError(f"there is no model at {model}. Give a fairseq .pt file, a folder, a hub name or a baseline.")
    error = unknown("baseline", str(model), [*BASELINES, *entry_points(group=PLUGINS).names])
    raise InputError(f"{error} A model can also be a .pt file, a folder, or a hub name such as openai/whisper-tiny.")


def load_encoder(
    model: str | Path | Encoder, *, name: str | None = None, precision: str = "float32", device: str | None = None
) -> Encoder:
    """Freeze a model. `precision` and `device` apply to weights: baselines and encoder objects run as they are."""
    if precision not in _PRECISIONS:
        raise unknown("precision", precision, _PRECISIONS.values())
    device = choose_device(device)
    if isinstance(model, str) and model in BASELINES:
        model = BASELINES[model]()
    elif isinstance(model, str) and not _local(model) and model in (plugins := entry_points(group=PLUGINS)).names:
        model = plugins[model].load()()
    if isinstance(model, str | Path):
        source = None if _local(model) else str(model)
        return NeuralEncoder(read_weights(model), name or model_name(model), source, _PRECISIONS[precision], device)
    if not isinstance(model, Encoder):
        raise InputError(f"{type(model).__name__} is not an encoder: it needs `info`, an EncoderInfo, and `encode`.")
    return _Renamed(replace(model.info, name=name), model) if name else model
