"""Cutting a long recording into pieces like the clips that a recogniser was fitted on.

A probe reads each feature's mean and deviation over a whole clip, quiet included. So a corpus that leaves a second of
silence around each sentence needs that second around what it judges later.
"""

from collections.abc import Callable, Sequence

import numpy as np

from ressenti.audio.checking import Sound
from ressenti.audio.decoding import RATE, Clip, Wave, read_audio
from ressenti.audio.utterances import Splitter, Utterance
from ressenti.audio.voice_activity import FRAME, Detector, LoudnessDetector, VoiceDetector
from ressenti.base.arrays import Array, Indices
from ressenti.recogniser.dead_silence import has_dead_silence
from ressenti.recogniser.description import Framing

WHOLE = 10.0
"""Seconds up to which a file is one utterance, however short the training clips were."""
SAMPLED = 60
RARE = 0.1
"""Dead silence in a smaller share of the training clips does not teach a probe to ignore it."""
MOST_QUIET = 2.0
SOFT_EDGE = round(0.15 * RATE)
"""Samples beside a segment that may hold a soft consonant, and so are not copied as quiet."""
ONSET = round(0.2 * RATE)
"""Samples of speech that belong to a clip's opening, and to its close."""
BELOW_TYPICAL = 0.1
"""A sound counts from 20 dB below the training clips' level."""


def splitter(
    framing: Framing, longest: float | None = None, wrap: Callable[[Detector], Detector] = lambda detector: detector
) -> Splitter:
    detector = LoudnessDetector(framing.loudness) if framing.loudness else VoiceDetector()
    return Splitter(longest or framing.longest, max(framing.before, framing.after, 0.2), wrap(detector))


def _quiet_around(waves: Sequence[Wave], framing: Framing) -> list[tuple[int, int]]:
    """For each wave that holds speech: the samples before it and after it."""
    found = ((wave, splitter(framing).feed(wave, last=True)) for wave in waves)
    return [(speech[0].start, len(wave) - speech[-1].end) for wave, speech in found if speech]


def learn_framing(clips: Sequence[Clip], sounds: Sequence[Sound]) -> Framing:
    chosen = np.unique(np.linspace(0, len(clips) - 1, SAMPLED).astype(int))
    # A clip's first and last 15 s say all that is needed of it.
    ends = (read_audio(clips[index]) for index in chosen)
    waves = [np.delete(wave, slice(15 * RATE, -15 * RATE)) for wave in ends]
    longest = max(WHOLE, *(sound.seconds for sound in sounds))
    fills_silence = sum(map(has_dead_silence, waves)) < RARE * len(waves)
    framing = Framing(longest=longest, before=0, after=0, fills_silence=fills_silence)
    if 2 * len(quiet := _quiet_around(waves, framing)) < len(waves):
        level = BELOW_TYPICAL * float(np.median([np.sqrt(np.mean(wave**2)) for wave in waves]))
        framing = framing.model_copy(update={"loudness": max(level, 1e-5)})
        quiet = _quiet_around(waves, framing) or [(0, 0)]
    before, after = np.minimum(np.median(quiet, axis=0) / RATE, MOST_QUIET).round(3).tolist()
    return framing.model_copy(update={"before": before, "after": after})


def _trimmed(speech: Indices, length: int, size: int, framing: Framing) -> slice:
    """The part of a clip to keep, given its samples of speech. It loses spare quiet until it is `size` samples long."""
    before = max(0, speech[0] - round(framing.before * RATE))
    after = max(0, length - 1 - speech[-1] - round(framing.after * RATE))
    lost = min(length - size, before + after)
    start = lost * before // max(before + after, 1)
    return slice(start, start + length - lost)


def windows(wave: Wave, size: int, framing: Framing) -> tuple[list[Wave], Array]:
    """Return a clip as windows of at most `size` samples, and each one's share of the clip's speech.

    A bare excerpt is unlike any training clip, which starts and ends in quiet. So every window has the clip's own
    opening and close, around one stretch of what lies between. The last stretch reaches back to be as long as the
    others, and counts only for the speech that it adds. An answer therefore does not jump as a clip grows.
    """
    if len(wave) <= size:
        return [wave], np.ones(1)
    spoken = np.zeros(len(wave), bool)
    for utterance in splitter(framing).feed(wave, last=True):
        spoken[utterance.start : utterance.end] = True
    if not spoken.any():
        spoken[:] = True
    kept = _trimmed(np.flatnonzero(spoken), len(wave), size, framing)
    wave = wave[kept]
    spoken = spoken[kept]

    opening = min(int(spoken.argmax()) + ONSET, size // 3)
    close = len(wave) - min(int(spoken[::-1].argmax()) + ONSET, size // 3)
    stretch = size - opening - (len(wave) - close)
    starts = np.arange(opening, close, stretch)
    speech = np.add.reduceat(spoken[:close], starts, dtype=np.float64)
    if not speech.any():
        speech[0] = 1
    starts = np.minimum(starts[speech > 0], close - stretch)
    parts = [np.concatenate([wave[:opening], wave[start : start + stretch], wave[close:]]) for start in starts]
    return parts, speech[speech > 0] / speech.sum()


def _margin(quiet: Wave, samples: int) -> Wave:
    """`quiet` runs away from the speech. Where it is too short, its far end, if it has one, is mirrored."""
    if not SOFT_EDGE + FRAME <= len(quiet) < samples:
        return quiet[:samples]
    return np.concatenate([quiet[:SOFT_EDGE], np.pad(quiet[SOFT_EDGE:], (0, samples - len(quiet)), "symmetric")])


def framed(segment: Utterance, framing: Framing) -> Wave:
    """A segment with the training clips' quiet around it, without waiting for a pause that long."""
    start, end = segment.start - segment.first, segment.end - segment.first
    if framing.loudness:  # here the edges can be found to the sample, not only to the frame
        loud = start + np.flatnonzero(np.abs(segment.wave[start:end]) >= framing.loudness)
        start, end = loud[0], loud[-1] + 1
    before, speech, after = np.split(segment.wave, [start, end])
    lead, tail = _margin(before[::-1], round(framing.before * RATE)), _margin(after, round(framing.after * RATE))
    return np.concatenate([lead[::-1], speech, tail])
