"""Any folder of audio files."""

from collections.abc import Iterator
from pathlib import Path

from ressenti.corpora.items import Clip, Item
from ressenti.corpora.speech.walking import files_named


def read(root: Path) -> Iterator[Item]:
    for path in files_named(root):
        yield Item(path.relative_to(root).as_posix(), Clip(path), "")
