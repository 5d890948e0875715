"""What every text encoder offers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]


@dataclass(frozen=True)
class TextInfo:
    name: str
    digest: str
    """A digest of the weights and the vocabulary: the same for a hub model and its saved copy."""
    width: int
    source: str | None = None
    """A public name that loads this model, never a local path."""
    revision: str | None = None
    """The commit of the hub repository that the weights came from."""
    settings: str = ""
    """A digest of its architecture and of how its tokenizer cuts a text, which `digest` does not cover."""


class TextEncoder(Protocol):
    @property
    def info(self) -> TextInfo: ...

    def tokens(self, text: str) -> Vectors:
        """(tokens, width) for a text of any length. There is at least one row, even for an empty text."""
        ...

    def words(self, words: Sequence[str]) -> Vectors:
        """(len(words), width): each word's tokens averaged, the words being read as one text."""
        ...
