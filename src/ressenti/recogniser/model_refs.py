"""Finding again the frozen models that a recogniser was fitted on, and refusing any other."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from ressenti.base.errors import InputError
from ressenti.base.files import digest, write_text
from ressenti.base.machine import data_folder
from ressenti.encoders.interface import Encoder
from ressenti.models.locating import local_path
from ressenti.models.names import pinned, split_variant
from ressenti.recogniser.description import ModelRef
from ressenti.text.encoders.interface import TextEncoder
from ressenti.text.whisper import Whisper

Loaded = TypeVar("Loaded")


def encoder_ref(encoder: Encoder) -> ModelRef:
    info = encoder.info
    return ModelRef(
        name=info.name, digest=info.digest, settings=info.settings, source=info.source, revision=info.revision
    )


def text_ref(text_encoder: TextEncoder, with_settings: bool = True) -> ModelRef:
    info = text_encoder.info
    settings = info.settings if with_settings else ""
    return ModelRef(name=info.name, digest=info.digest, settings=settings, source=info.source, revision=info.revision)


def whisper_ref(whisper: Whisper) -> ModelRef:
    return ModelRef(name=whisper.name, digest=whisper.digest, source=whisper.source, revision=whisper.revision)


def _bookmark(ref: ModelRef) -> Path:
    """Holds a local model's full path. It stays on this machine, so that a recogniser can be moved, and shared."""
    return data_folder() / "models" / digest([ref.digest, ref.settings])[:32]


def located(ref: ModelRef, model: object, folder: Path) -> ModelRef:
    """Return `ref` with what will find `model` again from the recogniser's `folder`."""
    if not isinstance(model, str | Path):
        # An encoder object is opened again by its name only if it came from the hub.
        return ref if ref.revision else ref.model_copy(update={"source": None})
    if ref.revision:
        return ref
    if ref.source or (found := local_path(model)) is None:
        return ref.model_copy(update={"source": str(model)})
    variant = "" if found == Path(model).expanduser() else split_variant(str(model))[1]
    path = Path(f"{found.resolve()}{variant}")
    write_text(_bookmark(ref), str(path))
    # Where the two share only the root, the way from one to the other is the full path, which is not for sharing.
    near = path.parts[:2] == folder.resolve().parts[:2]
    return ref.model_copy(update={"path": Path(os.path.relpath(path, folder.resolve())).as_posix() if near else None})


def _places(ref: ModelRef, folder: Path) -> list[str | Path]:
    if ref.source:
        return [pinned(ref.source, ref.revision)]
    paths = [folder / ref.path] if ref.path else []
    if _bookmark(ref).is_file():
        paths.append(Path(_bookmark(ref).read_text(encoding="utf-8")))
    return list(dict.fromkeys(path.resolve() for path in paths if local_path(path)))


def find_model(
    ref: ModelRef,
    folder: Path,
    given: object,
    option: str,
    load: Callable[..., Loaded],
    describe: Callable[[Loaded], ModelRef],
) -> Loaded:
    """Load the model `given`, or else the one recorded. `option` is how a user gives it."""
    places = _places(ref, folder) if given is None else [given]
    problem = "which is no longer where it was"
    for place in places:
        found = describe(loaded := load(place))
        if (found.digest, found.settings) == (ref.digest, ref.settings):
            return loaded
        what = "weights" if found.digest != ref.digest else "settings"
        problem = f"and {place if isinstance(place, str | Path) else found.name} has other {what}"
    raise InputError(
        f"{folder} was fitted on the encoder {ref.name} (digest {ref.digest[:12]}), {problem}. "
        f"Give that model with {option}, or fit the recogniser again."
    )
