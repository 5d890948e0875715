"""Where state lives: under RESSENTI_HOME, or else in the platform's user folders."""

import os
from pathlib import Path

import platformdirs


def data_folder() -> Path:
    """What must be kept: corpus indexes, downloads, results, fairseq."""
    home = os.environ.get("RESSENTI_HOME")
    return Path(home).expanduser().absolute() if home else platformdirs.user_data_path("ressenti")


def cache_folder() -> Path:
    """What can be computed again."""
    return data_folder() / "cache" if os.environ.get("RESSENTI_HOME") else platformdirs.user_cache_path("ressenti")
