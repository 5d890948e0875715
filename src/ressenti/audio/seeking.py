"""Cutting a compressed recording without decoding it from its beginning each time.

Headers and timestamps do not say exactly where a sample lies, so one whole pass notes a landmark at each group of
packets. They are kept in the cache, for other processes too. A cut starts from a landmark, and each group that it
decodes is checked against the whole pass.
"""

import math
import threading
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from dataclasses import astuple
from itertools import chain, islice
from pathlib import Path
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

from ressenti.audio.blocks import RATE, Block, Mixer, Wave, require_span, require_within_limit, resampled
from ressenti.audio.via_ffmpeg import PacketDecoder, Position, open_decoder
from ressenti.base.files import digest, file_stamp, whole_file
from ressenti.base.machine import cache_folder

FORMAT = 1
"""Part of every cache key: raise it when landmarks would come out differently."""
NEAR = 30.0
"""A cut that starts within this many seconds is decoded from the beginning, and needs no landmark."""
SETTLING = 0.25
"""The seconds that the resampler is given before a cut."""
MAX_DAMAGED, MAX_DAMAGED_SHARE = 0.25, 0.01
"""Undecodable packets become silence, unless they pass both this many seconds and this share of what was read."""
LANDMARK = np.dtype(
    [
        ("byte", "<i8"),
        ("timestamp", "<i8"),
        ("origin", "<i8"),
        ("frames", "<i8"),
        ("rate", "<i4"),
        ("length", "<i4"),
        ("energy", "<f4"),
    ]
)
"""A group's first packet, its `Position`, and the number and energy of its samples."""

Landmarks = NDArray[Any]

_LOCKS = [threading.Lock() for _ in range(64)]


def _cache_file(path: Path) -> Path:
    key = digest([FORMAT, av.__version__, file_stamp(path.resolve())])
    return cache_folder() / "landmarks" / key[:2] / f"{key}.npy"


def _measure(blocks: list[Block]) -> tuple[int, float]:
    energy = sum(float(np.einsum("ij,ij", block.samples, block.samples)) for block in blocks)
    return sum(len(block.samples) for block in blocks), energy


def _position(landmark: Any) -> Position:
    return Position(int(landmark["origin"]), int(landmark["frames"]), int(landmark["rate"]))


def _whole_pass(path: Path, decoder: PacketDecoder, found: list[tuple[Any, ...]]) -> Iterator[list[Block]]:
    """Each group's samples. Its landmark is added to `found`, and all are cached if the end is reached."""
    position = decoder.position
    assert position is not None
    for packets in decoder.groups():
        before = astuple(position)
        blocks = decoder.decode(packets)
        found.append((packets[0].pos or 0, packets[0].pts or 0, *before, *_measure(blocks)))
        yield blocks
    if position.seconds > NEAR and not (file := _cache_file(path)).exists():
        with suppress(OSError), whole_file(file) as partial:  # without them, the next cut is only slower
            np.save(partial, np.array(found, LANDMARK))


def _landmarks(path: Path) -> Landmarks:
    file = _cache_file(path)
    with _LOCKS[hash(file) % len(_LOCKS)]:  # threads that cut one file wait for one pass
        try:
            return np.load(file)  # type: ignore[no-any-return]
        except (ValueError, EOFError):
            file.unlink(missing_ok=True)
        except OSError:
            pass
        found: list[tuple[Any, ...]] = []
        with open_decoder(path) as decoder:
            deque(_whole_pass(path, decoder, found), maxlen=0)
        return np.array(found, LANDMARK)


def _after_seek(decoder: PacketDecoder, landmarks: Landmarks, first: int) -> Iterator[list[Block]]:
    """The groups from number `first` on, for as long as they are those of the whole pass."""
    with suppress(av.FFmpegError):
        decoder.seek(int(landmarks[first - 2]["byte"]), int(landmarks[first - 2]["timestamp"]))
        groups = decoder.groups(int(landmarks[first - 1]["byte"]))
        decoder.decode(next(groups, []))  # a packet draws on those before it
        decoder.position = _position(landmarks[first])
        for landmark, packets in zip(landmarks[first:], groups, strict=False):
            blocks = decoder.decode(packets)
            if landmark == landmarks[-1] and blocks:  # only a decoder that counted from the start drops the padding
                extra = max(_measure(blocks)[0] - int(landmark["length"]), 0)
                blocks[-1] = Block(blocks[-1].samples[: -extra or None], blocks[-1].rate)
            length, energy = _measure(blocks)
            # AAC draws some noise at random, so the energy is not quite the same.
            same_energy = math.isclose(energy, landmark["energy"], rel_tol=0.05, abs_tol=1e-4)
            if (packets[0].pos, length) != (landmark["byte"], landmark["length"]) or not same_energy:
                return
            yield blocks


def _damage(decoder: PacketDecoder, since: float) -> list[str]:
    read = decoder.position.seconds - since if decoder.position else 0
    if decoder.damaged <= max(MAX_DAMAGED, MAX_DAMAGED_SHARE * read):
        return []
    return [f"it is damaged: {decoder.damaged:.2f} s of it cannot be decoded"]


def _blocks(path: Path, landmarks: Landmarks, first: int, doubts: list[str]) -> Generator[Block]:
    """The samples from group number `first` on."""
    done = first
    if first:
        with open_decoder(path) as decoder:
            try:
                for blocks in _after_seek(decoder, landmarks, first):
                    done += 1
                    yield from blocks
            finally:
                doubts += _damage(decoder, _position(landmarks[first]).seconds)
            if done == len(landmarks):
                doubts += decoder.end_doubts()
                return
    # After a seek, this is for files that cannot be entered midway, such as chained Ogg with several codebooks.
    with open_decoder(path) as decoder:
        try:
            yield from chain.from_iterable(islice(_whole_pass(path, decoder, []), done, None))
        finally:
            doubts += _damage(decoder, 0)
        doubts += decoder.end_doubts()


def _without_first(frames: int, blocks: Iterator[Block]) -> Iterator[Block]:
    for block in blocks:
        yield Block(block.samples[frames:], block.rate)
        frames = max(frames - len(block.samples), 0)


def read_waves(path: Path, start: float | None, end: float | None, mixer: Mixer, doubts: list[str]) -> Iterator[Wave]:
    """The samples between two times of the whole recording as mono 16 kHz. What is amiss is added to `doubts`."""
    first, last = round((start or 0) * RATE), math.inf if end is None else round(end * RATE)
    landmarks = np.zeros(0, LANDMARK)
    group = 0
    position = Position()
    if start and start > NEAR:
        landmarks = _landmarks(path)
        times = landmarks["origin"] / RATE + landmarks["frames"] / landmarks["rate"]
        if (nearest := int(np.searchsorted(times, start - SETTLING)) - 1) >= 2:
            group = nearest
            position = _position(landmarks[nearest])
    # The resampler must start on a sample that the two rates share, or the cut would fall between the whole's samples.
    dropped = -position.frames % (position.rate // math.gcd(position.rate, RATE))
    place = position.origin + (position.frames + dropped) * RATE // position.rate
    if place > first:
        group = 0
        dropped = 0
        place = 0
    with closing(_blocks(path, landmarks, group, doubts)) as blocks:
        for wave in resampled(_without_first(dropped, blocks), mixer):
            if len(kept := wave[max(first - place, 0) : int(min(last - place, len(wave)))]):
                yield kept
            place += len(wave)
            if place >= last:
                return
            require_within_limit((place - first) / RATE)
    require_span(start, end, place / RATE)
