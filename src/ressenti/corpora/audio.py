"""Decoding any audio file to mono 16 kHz, and finding the files that cannot be used."""

import hashlib
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from ressenti.base.errors import InputError, listed
from ressenti.base.files import files_under
from ressenti.base.progress import progress
from ressenti.corpora.items import Clip

RATE = 16_000
MAX_HOURS = 12
SUFFIXES = frozenset({".wav", ".flac", ".mp3", ".ogg", ".opus", ".aif", ".aiff", ".au", ".sph", ".caf"})
OVERRUN = 1.0
"""Seconds by which a clip's end may pass its file's: transcripts round their times."""
DECODERS = 8

Wave = NDArray[np.float32]


class AudioError(InputError):
    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(path, reason)
        self.path, self.reason = path, reason

    def __str__(self) -> str:
        return f"{self.path}: {self.reason}"


@dataclass(frozen=True)
class Sound:
    """What decoding a clip gave."""

    samples: int
    digest: str
    """Of the decoded samples, so the same for a WAV file and its FLAC copy."""

    @property
    def seconds(self) -> float:
        return self.samples / RATE


def audio_files(root: Path) -> list[Path]:
    """Every audio file under `root`, in a fixed order, without hidden files and macOS's archive litter."""
    return sorted(path for path in files_under(root) if path.suffix.lower() in SUFFIXES)


def _decode(clip: Clip) -> Iterator[Wave]:
    with clip.path.open("rb") as handle, soundfile.SoundFile(handle.fileno(), closefd=False) as file:
        rate = file.samplerate
        first = round((clip.start or 0) * rate)
        last = file.frames if clip.end is None else round(clip.end * rate)
        if (first and max(first, last - OVERRUN * rate) >= file.frames) or last - OVERRUN * rate > file.frames:
            raise AudioError(clip.path, f"it lasts {file.frames / rate:.2f} s, less than its start or end time")
        if last - first > MAX_HOURS * 3600 * rate:
            raise AudioError(clip.path, f"it lasts more than {MAX_HOURS} hours, which is the limit")
        if first:
            file.seek(first)
        resampler = soxr.ResampleStream(rate, RATE, 1) if rate != RATE else None
        left = last - first
        # A header's length can be wrong, so read until the decoder stops.
        while left > 0 and len(block := file.read(min(left, 1 << 21), dtype="float32", always_2d=True)):
            left -= len(block)
            if not np.isfinite(block).all():
                raise AudioError(clip.path, "it holds samples that are not finite (NaN or infinity)")
            mono = block[:, 0] if file.channels == 1 else block.mean(axis=1)
            yield resampler.resample_chunk(mono) if resampler else mono
        if resampler:
            yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)


def stream_audio(clip: Clip) -> Iterator[Wave]:
    """A clip as mono 16 kHz, block by block."""
    samples = 0
    try:
        for block in _decode(clip):
            samples += len(block)
            yield block
    except FileNotFoundError:
        raise AudioError(clip.path, "the file is missing") from None
    except OSError as error:
        raise AudioError(clip.path, f"it cannot be opened ({error.strerror})") from None
    except soundfile.LibsndfileError as error:
        reason = f"it cannot be read as audio ({error.error_string.rstrip('.')})"
        raise AudioError(clip.path, reason if clip.path.stat().st_size else "the file is empty") from None
    if not samples:
        raise AudioError(clip.path, "it is empty: there is no sample to read")


def read_audio(clip: Clip) -> Wave:
    return np.concatenate(list(stream_audio(clip)))


def _listen(clip: Clip) -> Sound | AudioError:
    samples, content = 0, hashlib.sha256()
    try:
        for block in stream_audio(clip):
            samples += len(block)
            content.update(block.tobytes())
    except AudioError as error:
        return error
    return Sound(samples, content.hexdigest())


def survey(clips: Sequence[Clip]) -> list[Sound]:
    """Decode every clip, and stop with the full list of those that cannot be used."""
    found = []
    with progress("checking audio", len(clips), "clips") as bar, ThreadPoolExecutor(DECODERS) as pool:
        for sound in pool.map(_listen, clips):
            found.append(sound)
            bar.update()
    if problems := list(dict.fromkeys(str(sound) for sound in found if isinstance(sound, AudioError))):
        raise listed("this audio cannot be used:", problems, "Restore or replace each file, then run this again.")
    return [sound for sound in found if isinstance(sound, Sound)]
