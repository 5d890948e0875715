"""Filling the silence that a noise gate or an editor leaves. No microphone gives it, so it upsets a clip's features."""

import numpy as np

from ressenti.audio.decoding import RATE, Wave

FRAME = RATE // 50
DEAD = 10 ** (-60 / 10)
"""A frame is dead if it has less than this share of the loudest one's power."""
FLOOR = 10 ** (-50 / 10)
"""The share that a quiet studio's own noise has."""
LEAST_FRAMES = 5


def _powers(wave: Wave) -> Wave:
    return np.asarray(wave[: len(wave) // FRAME * FRAME].reshape(-1, FRAME).var(axis=1))


def has_dead_silence(wave: Wave) -> bool:
    powers = _powers(wave)
    return bool(np.count_nonzero(powers < DEAD * powers.max(initial=0)) >= LEAST_FRAMES)


def trimmed(wave: Wave, before: float, after: float) -> Wave:
    """Return a wave that has dead silence with at most these seconds of it at each end, and any other as it is."""
    if not has_dead_silence(wave):
        return wave
    powers = _powers(wave)
    alive = np.flatnonzero(powers >= DEAD * powers.max())
    start = alive[0] * FRAME - round(before * RATE)
    end = (alive[-1] + 1) * FRAME + round(after * RATE)
    return wave[max(0, start) : end]


def filled(wave: Wave) -> Wave:
    """Return a wave that has dead silence with faint noise in its quietest frames, and any other wave as it is."""
    if not has_dead_silence(wave):
        return wave
    powers = _powers(wave)
    gains = np.repeat(np.sqrt(np.maximum(FLOOR * powers.max() - powers, 0)), FRAME)
    noise = np.random.default_rng(0).standard_normal(len(wave), np.float32)
    return np.asarray(wave + noise * np.pad(gains, (0, len(wave) - len(gains)), "edge"), np.float32)
