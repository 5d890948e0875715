"""Finding again the frozen models that a recogniser was fitted on, and refusing any other."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from ressenti.base.errors import InputError
from ressenti.base.files import digest, write_text
from ressenti.base.home import data_folder
from ressenti.encoders.interface import Encoder
from ressenti.recogniser.description import Part
from ressenti.studies.text import TextEncoder
from ressenti.studies.transcripts.whisper import Whisper

Loaded = TypeVar("Loaded")


def encoder_part(encoder: Encoder) -> Part:
    info = encoder.info
    return Part(name=info.name, digest=info.digest, settings=info.settings, source=info.source)


def text_part(reader: TextEncoder) -> Part:
    return Part(name=reader.info.name, digest=reader.info.digest, source=reader.info.source)


def whisper_part(whisper: Whisper) -> Part:
    return Part(name=whisper.name, digest=whisper.digest)


def _bookmark(part: Part) -> Path:
    """Holds a local model's full path. It stays on this machine, so that a recogniser can be moved, and shared."""
    return data_folder() / "models" / digest([part.digest, part.settings])[:32]


def located(part: Part, model: object, folder: Path) -> Part:
    """`part`, with what will find `model` again from the recogniser's `folder`."""
    if not isinstance(model, str | Path):
        return part.model_copy(update={"source": None})
    if part.source or not Path(model).expanduser().exists():
        return part.model_copy(update={"source": str(model)})
    path = Path(model).expanduser().resolve()
    write_text(_bookmark(part), str(path))
    # Where the two share only the root, the way from one to the other is the full path, which is not for sharing.
    near = path.parts[:2] == folder.resolve().parts[:2]
    return part.model_copy(update={"path": Path(os.path.relpath(path, folder.resolve())).as_posix() if near else None})


def _places(part: Part, folder: Path) -> list[str | Path]:
    if part.source:
        return [part.source]
    paths = [folder / part.path] if part.path else []
    if _bookmark(part).is_file():
        paths.append(Path(_bookmark(part).read_text(encoding="utf-8")))
    return list(dict.fromkeys(path.resolve() for path in paths if path.exists()))


def find_part(
    part: Part,
    folder: Path,
    given: object,
    option: str,
    load: Callable[..., Loaded],
    describe: Callable[[Loaded], Part],
) -> Loaded:
    """Load the model `given`, or else the one recorded. `option` is how a user gives it."""
    places = _places(part, folder) if given is None else [given]
    problem = "which is no longer where it was"
    for place in places:
        found = describe(loaded := load(place))
        if (found.digest, found.settings) == (part.digest, part.settings):
            return loaded
        what = "weights" if found.digest != part.digest else "settings"
        problem = f"and {place if isinstance(place, str | Path) else found.name} has other {what}"
    raise InputError(
        f"{folder} was fitted on the encoder {part.name} (digest {part.digest[:12]}), {problem}. "
        f"Give that model with {option}, or fit the recogniser again."
    )
