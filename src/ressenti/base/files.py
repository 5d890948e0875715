"""Files and folders that appear whole or not at all, and digests of content."""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ressenti.base.errors import InputError
from ressenti.base.partials import partial_beside


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yield a hidden path to write to, which replaces `path` once the block succeeds."""
    with partial_beside(path) as partial:
        yield partial
        partial.replace(path)


@contextmanager
def whole_folder(path: Path) -> Iterator[Path]:
    """Yield a hidden folder to fill, which replaces `path` once the block succeeds.

    All that `path` held is deleted, so the caller must first make sure that it is Ressenti's own output.
    """
    path = path.resolve()
    with partial_beside(path) as partial, partial_beside(path) as previous:
        partial.mkdir()
        yield partial
        try:
            if path.exists():
                path.rename(previous)
            partial.rename(path)
        finally:
            if previous.exists() and not path.exists():
                previous.rename(path)


def write_text(path: Path, text: str) -> None:
    with whole_file(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="\n")


def _refuse(error: OSError) -> None:
    raise InputError(f"the folder {error.filename} cannot be listed ({error.strerror}).")


def walk(root: Path) -> Iterator[tuple[Path, list[str], list[str]]]:
    """Each folder once, with its folders' and files' names in order. Empty the former to go no deeper.

    Links are followed. Hidden files and macOS's archive litter are left out.
    """
    seen = set()
    for folder, folders, names in os.walk(root, followlinks=True, onerror=_refuse):
        if (real := Path(folder).resolve()) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if name[0] != "." and name != "__MACOSX")
        yield Path(folder), folders, sorted(name for name in names if name[0] != ".")


def files_under(root: Path) -> list[Path]:
    """Every file that `walk` finds, nearest first."""
    found = (folder / name for folder, _, names in walk(root) for name in names)
    return sorted(found, key=lambda path: (len(path.parts), str(path)))


def size_and_times(path: Path) -> tuple[int, int, int]:
    """Return a file's size, time of modification and time of change. Pretraining runs store a hash of the three.

    Archives and `cp -p` can give two files one time of modification, but no program sets the time of change.
    """
    status = path.stat()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def file_stamp(path: Path) -> tuple[object, ...]:
    """Return a value that changes whenever the file is written, replaced or removed."""
    try:
        return str(path), *size_and_times(path)
    except OSError:
        return (str(path),)


def digest(value: object) -> str:
    """The SHA-256 of a JSON value, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def file_name(name: str) -> str:
    """A file name for any text. Where more than a slash had to go, a digest keeps different names apart."""
    if re.fullmatch(r"[A-Za-z0-9][\w.-]{0,60}(/[\w.-]{1,60})?", name, re.ASCII) and not re.search("--|-/|/-", name):
        return name.replace("/", "--")
    return f"{re.sub(r'[^A-Za-z0-9]+', '-', name).strip('-')[:60] or 'x'}-{digest(name)[:8]}"
