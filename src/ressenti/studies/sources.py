"""Where a stream's features come from: audio or text, per clip or per annotation step, through the feature cache."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch

from ressenti.base.arrays import Rows
from ressenti.base.files import digest
from ressenti.base.progress import progress
from ressenti.benchmark.inputs import KEPT_BYTES, Inputs, poolings
from ressenti.downstream.fusion_network import pooled
from ressenti.downstream.sequence import pad
from ressenti.encoders import cache
from ressenti.encoders.features import features
from ressenti.encoders.interface import Encoder
from ressenti.encoders.pooling import Frames
from ressenti.results.schema import FEATURES
from ressenti.studies.data import StudyTask
from ressenti.studies.steps import on_steps
from ressenti.tasks.protocols import Network
from ressenti.text.encoders.interface import TextEncoder
from ressenti.text.words import Transcript


@dataclass(frozen=True, eq=False)
class FeatureSource:
    keys: Mapping[str, object]
    """By corpus: all that shapes the features, but for what the corpus's own key covers."""
    read: Callable[[int], Rows]
    """(frames, tokens or steps, width) of one of the study's items."""
    unknown: float = 0
    """The share of words that have no vector."""


def _keys(encoder: Encoder, corpora: Sequence[StudyTask], pool: int) -> dict[str, object]:
    info = encoder.info
    key = [FEATURES, info.digest, info.settings, info.precision, pool, *info.libraries]
    return {corpus.name: key for corpus in corpora}


def frame_source(encoder: Encoder, corpora: Sequence[StudyTask], pool: int) -> FeatureSource:
    """The last layer, with every `pool` frames averaged."""
    clips = [clip for corpus in corpora for clip in corpus.job.clips]
    found = features(encoder, clips, Frames(), [sound for corpus in corpora for sound in corpus.job.sounds])
    kept = dict[int, Rows]()
    room = KEPT_BYTES

    def read(item: int) -> Rows:
        nonlocal room
        if (rows := kept.get(item)) is None:
            rows = found.layer(item, 0)
            if pool > 1:
                rows = pooled(pad([torch.from_numpy(rows)]), pool).frames[0].numpy()
                if (room := room - rows.nbytes) >= 0:  # every fold reads it again
                    kept[item] = rows
        return rows

    return FeatureSource(_keys(encoder, corpora, pool), read)


def step_source(encoder: Encoder, corpus: StudyTask, network: Network) -> FeatureSource:
    """The last layer, averaged per annotation step."""
    found = features(encoder, corpus.job.clips, poolings(corpus.task, network), corpus.job.sounds)
    return FeatureSource(_keys(encoder, [corpus], 0), Inputs(corpus.task, network, found).sequence)


def _cached(path: Path, encode: Callable[[], Rows]) -> Rows:
    if (rows := cache.read_entry(path, 0)) is None:
        rows = encode()
        if len(rows):
            cache.write_entry(path, rows[None])
    return rows


def text_source(encoder: TextEncoder, corpora: Sequence[StudyTask], transcripts: Sequence[Transcript]) -> FeatureSource:
    """A clip's tokens; or, on a continuous task, its words step by step. `transcripts` has one per item."""
    task = corpora[0].task
    info = encoder.info
    timed = task.info.kind == "continuous"
    folder = cache.encoder_folder(digest([FEATURES, "text", info.digest, info.settings]), info.name, "float32")

    def vectors(item: int) -> Rows:
        words = [word.text for word in transcripts[item].words]
        key = digest(words if timed else transcripts[item].text)
        encode = partial(encoder.words, words) if timed else partial(encoder.tokens, transcripts[item].text)
        return _cached(folder / key[:2] / key[2:40], encode)

    def read(item: int) -> Rows:
        if not timed:
            return vectors(item)
        return on_steps(transcripts[item].words, vectors(item), task.items[item].traces[task.target].times)

    total = known = 0
    with progress(f"encoding with {info.name}", len(transcripts), "texts") as bar:
        for item, transcript in enumerate(transcripts):
            rows = vectors(item)
            if transcript.text.strip():
                total += len(rows)
                known += int(rows.any(axis=1).sum())
            bar.update()
    said = [[(word.text, word.start, word.end) for word in one.words] if timed else one.text for one in transcripts]
    keys = {
        corpus.name: [info.digest, info.settings, digest([said[item] for item in corpus.items])] for corpus in corpora
    }
    return FeatureSource(keys, read, 1 - known / total if total else 0)


def side_by_side(sources: Sequence[FeatureSource]) -> FeatureSource:
    """Sources that share one clock, as one."""
    keys = {name: [source.keys[name] for source in sources] for name in sources[0].keys}
    return FeatureSource(keys, lambda item: np.hstack([source.read(item) for source in sources]))
