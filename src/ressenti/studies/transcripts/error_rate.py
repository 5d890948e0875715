"""The word error rate, and the edit path behind it."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass
from operator import add

import numpy as np

from ressenti.base.errors import InputError
from ressenti.studies.transcripts.words import split_words

MAX_CELLS = 2_000_000_000
"""The edit table takes a byte a cell. This is 45,000 words on each side: about five hours of speech."""
_EVENT = re.compile(r"\[[^\[\]]*\]|<[^<>]*>")
_PAIR, _DELETE, _INSERT = range(3)


@dataclass(frozen=True)
class WordErrors:
    """Counts, which add up over clips."""

    words: int = 0
    """In the reference."""
    substitutions: int = 0
    deletions: int = 0
    insertions: int = 0

    def __add__(self, other: "WordErrors") -> "WordErrors":
        return WordErrors(*map(add, astuple(self), astuple(other)))

    @property
    def errors(self) -> int:
        return self.substitutions + self.deletions + self.insertions

    @property
    def rate(self) -> float:
        if not self.words:
            raise InputError("the reference transcripts hold no word, so there is no word error rate.")
        return self.errors / self.words


def normalise(text: str) -> list[str]:
    """The words that are compared: no case, no [events] or <events>, and a break at every punctuation mark.

    Accents count, and numbers stay as written. Apostrophes and hyphens are breaks: "l'eau" is two words.
    """
    text = _EVENT.sub(" ", unicodedata.normalize("NFKC", text)).casefold().replace("œ", "oe").replace("\u02bc", " ")
    spaced = "".join(letter if unicodedata.category(letter)[0] in "LMN" else " " for letter in text)
    return [word.strip() for word in split_words(spaced)]


def edit_path(reference: Sequence[str], hypothesis: Sequence[str]) -> list[tuple[int | None, int | None]]:
    """Pairs of positions, with None opposite a deleted or an inserted word.

    Among the paths with the fewest edits, it is one with the most identical pairs.
    """
    rows, columns = len(reference), len(hypothesis)
    if rows * columns > MAX_CELLS:
        raise InputError(f"a transcript of {rows:,} words is too long to match at once. Cut its recording into parts.")
    codes = {word: code for code, word in enumerate(hypothesis)}
    heard, edit = np.array([codes[word] for word in hypothesis], np.int64), rows + columns + 1
    ramp = edit * np.arange(columns + 1)
    moves, costs = np.full((rows + 1, columns + 1), _INSERT, np.uint8), ramp
    for row, word in enumerate(reference, 1):
        paired = np.append(costs[0] + 2 * edit, costs[:-1] + np.where(heard == codes.get(word, -1), -1, edit))
        deleted = costs + edit
        # Insertions run along the row, so a running minimum settles them all at once.
        costs = np.minimum.accumulate(np.minimum(paired, deleted) - ramp) + ramp
        moves[row] = np.where(costs == paired, _PAIR, np.where(costs == deleted, _DELETE, _INSERT))
    path: list[tuple[int | None, int | None]] = []
    while rows or columns:
        move = int(moves[rows, columns])
        rows, columns = rows - (move != _INSERT), columns - (move != _DELETE)
        path.append((None if move == _INSERT else rows, None if move == _DELETE else columns))
    return path[::-1]


def word_errors(reference: str, hypothesis: str) -> WordErrors:
    said, heard = normalise(reference), normalise(hypothesis)
    pairs = [(said[i], heard[j]) for i, j in edit_path(said, heard) if i is not None and j is not None]
    return WordErrors(len(said), sum(a != b for a, b in pairs), len(said) - len(pairs), len(heard) - len(pairs))


def word_error_rate(references: str | Iterable[str], hypotheses: str | Iterable[str]) -> float:
    """All errors over all reference words, as a fraction, which insertions can take above 1."""
    each = ([texts] if isinstance(texts, str) else texts for texts in (references, hypotheses))
    return sum((word_errors(*pair) for pair in zip(*each, strict=True)), WordErrors()).rate
