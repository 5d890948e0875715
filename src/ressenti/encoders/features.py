"""The features of a list of clips, through the cache."""

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ressenti.base.disk import require_room
from ressenti.base.errors import InputError
from ressenti.base.files import digest
from ressenti.corpora.audio import Sound, survey
from ressenti.corpora.items import Clip
from ressenti.encoders import cache
from ressenti.encoders.extraction import Job, extract
from ressenti.encoders.interface import Encoder, EncoderInfo
from ressenti.encoders.views import Array, View
from ressenti.encoders.windows import CONTEXT, LONGEST
from ressenti.encoders.workers import worker


@dataclass(frozen=True)
class Features:
    """One array per clip, read from disk when asked for, so that memory does not follow the hours of audio."""

    encoder: Encoder
    jobs: Sequence[Job]
    encode_seconds: float

    @property
    def sounds(self) -> list[Sound]:
        return [job.sound for job in self.jobs]

    def __len__(self) -> int:
        return len(self.jobs)

    def __iter__(self) -> Iterator[Array]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, index: int) -> Array:
        return self.layer(index, None)

    def layer(self, index: int, layer: int | None) -> Array:
        (path,) = self.jobs[index].entries
        if (array := cache.read_entry(path, layer)) is None:
            path.unlink(missing_ok=True)
            extract(self.encoder, [self.jobs[index]])
            if (array := cache.read_entry(path, layer)) is None:
                raise InputError(f"{path} cannot be read back just after it was written. Check that disk.")
        return array


def _shelf(info: EncoderInfo) -> Path:
    """Keyed by all that changes a feature, and never by a name or a path."""
    geometry = [info.layers, info.width, info.hop, info.centre, info.shortest, info.step_deviation, LONGEST, CONTEXT]
    key = digest([cache.FORMAT, info.digest, info.settings, info.precision, geometry])
    return cache.open_shelf(key, info.name, info.precision)


def _plan(
    info: EncoderInfo, clips: Sequence[Clip], views: View | Sequence[View], sounds: Sequence[Sound] | None
) -> tuple[list[Job], list[Job]]:
    """A job per clip; and, longest first, a job per distinct sound for what the cache lacks."""
    shelf = _shelf(info)
    each = views if isinstance(views, Sequence) else [views] * len(clips)
    jobs, missing, needed = [], dict[str, Job](), 0
    for clip, sound, view in zip(clips, survey(clips) if sounds is None else sounds, each, strict=True):
        key = digest([sound.digest, view.key()])
        path = shelf / key[:2] / key[2:40]
        jobs.append(Job(clip, sound, {path: view}))
        if not path.exists():
            missing.setdefault(sound.digest, Job(clip, sound)).entries[path] = view
            needed += 4 * math.prod(view.shape(info, sound.samples))
    require_room(shelf.parent, needed, "Make room (see: ressenti cache), or set RESSENTI_HOME to a larger disk.")
    return jobs, sorted(missing.values(), key=lambda job: (-job.sound.samples, job.sound.digest))


def encode_share(
    encoder: Encoder, clips: Sequence[Clip], views: View | Sequence[View], sounds: Sequence[Sound] | None = None
) -> None:
    """Put this worker's share of the features in the cache."""
    me = worker()
    extract(encoder, [job for job in _plan(encoder.info, clips, views, sounds)[1] if me.owns(job.sound.digest)])


def features(
    encoder: Encoder, clips: Sequence[Clip], views: View | Sequence[View], sounds: Sequence[Sound] | None = None
) -> Features:
    """Encode what the cache lacks. `views` is one view, or one per clip; a clip listed twice is encoded once."""
    jobs, missing = _plan(encoder.info, clips, views, sounds)
    me, started = worker(), time.perf_counter()
    extract(encoder, [job for job in missing if me.owns(job.sound.digest)])
    # Nobody waits for another worker, which may be queued or dead: what it has not done is done here, from its far end.
    extract(encoder, [job for job in reversed(missing) if not me.owns(job.sound.digest)])
    return Features(encoder, jobs, time.perf_counter() - started)
