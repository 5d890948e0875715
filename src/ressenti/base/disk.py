"""Checking for room on a disk before filling it."""

import shutil
from pathlib import Path

from ressenti.base.errors import InputError

SPARE_BYTES = 200 << 20


def size_text(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.1f} MB"


def require_room(folder: Path, needed: int, remedy: str = "Make room, or set RESSENTI_HOME to a larger disk.") -> None:
    free = shutil.disk_usage(folder).free
    if needed and needed + SPARE_BYTES > free:
        wanted = size_text(needed + SPARE_BYTES)
        raise InputError(f"this needs {wanted} in {folder}, which has {size_text(free)} free. {remedy}")
