"""From where Whisper looks as it writes each token, to when each word was said."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import regex
from numpy.typing import NDArray
from torch import Tensor

from ressenti.audio.decoding import RATE, Wave
from ressenti.audio.utterances import OFFSET
from ressenti.audio.voice_activity import FRAME, VoiceDetector
from ressenti.text.words import Word

HOP = 320
"""Samples from one of Whisper's frames to the next."""
_CLOSING = regex.compile(r"[^\p{L}\p{M}\p{N}]*$")


@dataclass(frozen=True)
class Spelling:
    text: str
    tokens: list[int]
    spoken: int
    """How many of the tokens are said. The rest are closing punctuation, which stands for the pause after a word."""


def spelled(words: Sequence[str], tokenizer: Any) -> list[Spelling]:
    found = []
    for word in words:
        cut = _CLOSING.search(word).start()
        said, closing = (
            tokenizer.encode(part, add_special_tokens=False, split_special_tokens=True)
            for part in (word[:cut], word[cut:])
        )
        found.append(Spelling(word.strip(), said + closing, len(said)))
    return found


def warp(affinity: NDArray[np.float64]) -> NDArray[np.int64]:
    """The first frame of each row on the best path through `affinity` (rows x frames).

    The path runs from the first row and frame to the last of each. It gives every frame to one row, and every row at
    least one frame, so there must be as many frames as rows.
    """
    rows, frames = affinity.shape
    best = np.full(rows, -np.inf)
    entered = np.zeros((frames, rows), bool)
    best[0] = affinity[0, 0]
    for frame in range(1, frames):
        entered[frame, 1:] = best[:-1] > best[1:]
        best[1:] = np.maximum(best[:-1], best[1:])
        best += affinity[:, frame]
    firsts = np.zeros(rows, np.int64)
    row = rows - 1
    for frame in range(frames - 1, 0, -1):
        if entered[frame, row]:
            firsts[row] = frame
            row -= 1
    return firsts


def _without_pauses(first: int, stop: int, speech: NDArray[np.bool_]) -> tuple[int, int]:
    """The path gives every pause to some word. Keep the word's main stretches of speech, where it has any."""
    runs = np.flatnonzero(np.diff(speech[first:stop], prepend=False, append=False)).reshape(-1, 2) + first
    if not len(runs):
        return first, stop
    lengths = runs[:, 1] - runs[:, 0]
    main = runs[2 * lengths >= lengths.max()]
    return int(main[0, 0]), int(main[-1, 1])


def word_frames(words: Sequence[Spelling], attention: NDArray[np.float64], speech: NDArray[np.bool_]) -> list[Word]:
    """`attention` is (tokens + 1) x frames: its last row looks at what follows the words. Times are in frames."""
    firsts = warp(attention / np.maximum(np.linalg.norm(attention, axis=0), 1e-30))
    timed = []
    token = 0
    first = 0
    for word in words:
        # Punctuation's frames go to the next word, whose first sounds it tends to take.
        stop = int(firsts[token + word.spoken])
        timed.append(Word(word.text, *_without_pauses(first, stop, speech)))
        token += len(word.tokens)
        first = stop
    return timed


def timed_words(words: Sequence[Spelling], scores: Tensor, wave: Wave) -> tuple[Word, ...]:
    """`scores` is heads x (tokens + 1) x frames, before the softmax. Words too many to be said are spread evenly."""
    frames = len(wave) // HOP
    tokens = sum(len(word.tokens) for word in words)
    seconds = len(wave) / RATE
    if not words or tokens >= min(frames, scores.shape[1]):
        edges = np.linspace(0, seconds, len(words) + 1).tolist()
        return tuple(Word(word.text, edges[place], edges[place + 1]) for place, word in enumerate(words))
    chances = VoiceDetector().detect(np.pad(wave, (0, FRAME)))
    # The detector reacts about a frame late.
    speech = np.interp(np.arange(frames) * HOP, (np.arange(len(chances)) - 0.5) * FRAME, chances) >= OFFSET
    attention = scores[:, :, :frames].softmax(dim=2).mean(dim=0).double().cpu().numpy()
    return tuple(
        Word(word.text, word.start * HOP / RATE, word.end * HOP / RATE)
        for word in word_frames(words, attention, speech)
    )
