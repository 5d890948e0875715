"""A transformers model, from a folder or the hub, read without importing transformers or running the model's code."""

import json
import re
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from torch import Tensor

from ressenti.base.errors import InputError
from ressenti.checkpoints.unpickle import open_torch_file, plain
from ressenti.checkpoints.weights import DEFAULTS, MASK_EMBEDDING, POSITION, POSITION_DIRECTION, POSITION_GAIN, Weights
from ressenti.corpora.audio import RATE

EPS_KEY = "normalize_eps"
"""Where an export's preprocessor_config.json keeps fairseq's epsilon. transformers ignores it, and uses 1e-7."""
FORMAT_KEY, FORMAT = "ressenti_format", 1
"""The version of an export, in the same file."""
_TRANSFORMERS_EPS = 1e-7
_OLD_NAMES = {f"{POSITION}.weight_g": POSITION_GAIN, f"{POSITION}.weight_v": POSITION_DIRECTION}
_WAV2VEC2 = re.compile(
    rf"(?:(?:wav2vec2|hubert|wavlm|data2vec_audio)\.)?((?:feature_extractor|feature_projection|encoder)\..+|{MASK_EMBEDDING})"
)
_WHISPER = re.compile(r"(?:model\.)?encoder\.(.+)")


def download(name: str) -> Path:
    """The local copy of a hub model's settings and weights."""
    from huggingface_hub import snapshot_download, try_to_load_from_cache
    from huggingface_hub.utils.tqdm import are_progress_bars_disabled, disable_progress_bars, enable_progress_bars

    quiet = False
    try:
        # The client draws its bars even when it has nothing to download.
        if quiet := bool(try_to_load_from_cache(name, "config.json")) and not are_progress_bars_disabled():
            disable_progress_bars()
        folder = Path(snapshot_download(name, allow_patterns=["*.json", "model.safetensors", "model-*.safetensors"]))
        if not any(folder.glob("*.safetensors")):
            snapshot_download(name, allow_patterns=["pytorch_model.bin", "pytorch_model-*.bin"])
    except Exception as error:  # the hub's client raises its HTTP library's errors too
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"'{name}' is not a file or folder here, and the Hugging Face hub did not give it ({cause}). "
            "Check the name and the connection."
        ) from error
    finally:
        if quiet:
            enable_progress_bars()
    return folder


def _json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise InputError(f"{path} is not a JSON object ({error}). Save the model again.") from None


def _input_eps(folder: Path, origin: str) -> float | None:
    processor = folder / "processor_config.json"
    settings = _json(processor).get("feature_extractor") if processor.is_file() else None
    if settings is None and (folder / "preprocessor_config.json").is_file():
        settings = _json(folder / "preprocessor_config.json")
    if settings is None:
        raise InputError(
            f"{origin} has no preprocessor_config.json, so whether the model expects normalised audio is unknown, "
            'and a guess could change its scores. Save its feature extractor there, or write {"do_normalize": true} '
            "(or false) in that file."
        )
    if (found := settings.get(FORMAT_KEY, FORMAT)) != FORMAT:
        raise InputError(f"{origin} is an export of format {found}, and this Ressenti reads {FORMAT}. Upgrade it.")
    if settings.get("sampling_rate", RATE) != RATE:
        raise InputError(f"{origin} expects audio at {settings['sampling_rate']} Hz; Ressenti gives models {RATE} Hz.")
    return float(settings.get(EPS_KEY, _TRANSFORMERS_EPS)) if settings.get("do_normalize", True) else None


def _weight_files(folder: Path, origin: str) -> list[Path]:
    for name in ("model.safetensors", "pytorch_model.bin"):
        if (folder / name).is_file():
            return [folder / name]
        if (index := folder / f"{name}.index.json").is_file():
            return [folder / Path(shard).name for shard in sorted(set(_json(index)["weight_map"].values()))]
    raise InputError(f"{origin} holds neither model.safetensors nor pytorch_model.bin.")


def _tensors(path: Path, wanted: re.Pattern[str]) -> dict[str, Tensor]:
    if path.suffix == ".safetensors":
        try:
            with safe_open(path, "pt") as file:
                matches = filter(None, map(wanted.fullmatch, file.keys()))
                return {match[1]: file.get_tensor(match[0]).float() for match in matches}
        except SafetensorError as error:
            raise InputError(f"{path} cannot be read ({error}). It may be cut short: copy it again.") from None
    try:
        with open_torch_file(path) as (content, tensor):
            stored = plain(content)
            return {match[1]: tensor(stored[match[0]]) for match in filter(None, map(wanted.fullmatch, stored))}
    except Exception as error:  # damaged bytes can make an unpickler raise anything
        raise InputError(f"{path} cannot be read ({error}). It may be cut short: copy it again.") from error


def read_folder(folder: Path, origin: str) -> Weights:
    if not (folder / "config.json").is_file():
        raise InputError(f"{origin} is not a model: it holds neither config.json nor checkpoint_last.pt.")
    config = _json(folder / "config.json")
    kind = str(config.get("model_type"))
    if kind not in DEFAULTS or config.get("add_adapter"):
        raise InputError(
            f"{origin} is a '{kind}' model{' with an adapter' if config.get('add_adapter') else ''}. Ressenti reads "
            f"plain {', '.join(DEFAULTS)} models; for another, pass an encoder object from Python."
        )
    input_eps = None if kind == "whisper" else _input_eps(folder, origin)
    tensors = {
        _OLD_NAMES.get(name, name): tensor
        for path in _weight_files(folder, origin)
        for name, tensor in _tensors(path, _WHISPER if kind == "whisper" else _WAV2VEC2).items()
    }
    return Weights(origin, config, tensors, input_eps)
