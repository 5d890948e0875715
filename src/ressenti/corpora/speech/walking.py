"""Going through a very large tree once, in a fixed order."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from ressenti.base.errors import InputError
from ressenti.corpora.audio import SUFFIXES
from ressenti.corpora.items import Sex

_SEXES: dict[str, Sex] = {"f": "female", "female": "female", "m": "male", "male": "male"}


def _refuse(error: OSError) -> None:
    raise InputError(f"the folder {error.filename} cannot be listed ({error.strerror}).")


def walk(root: Path) -> Iterator[tuple[Path, list[str]]]:
    """Each folder with its files' names, through links, without hidden files and macOS's archive litter."""
    seen = set()
    for folder, folders, names in os.walk(root, followlinks=True, onerror=_refuse):
        here = Path(folder)
        if (real := here.resolve()) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if name[0] != "." and name != "__MACOSX")
        yield here, sorted(name for name in names if name[0] != ".")


def is_audio(name: str) -> bool:
    return name[name.rfind(".") :].lower() in SUFFIXES


def files_named(root: Path, wanted: Callable[[str], bool] = is_audio) -> Iterator[Path]:
    return (folder / name for folder, names in walk(root) for name in names if wanted(name))


def sex_of(word: str | None) -> Sex | None:
    return _SEXES.get((word or "").strip().lower())
