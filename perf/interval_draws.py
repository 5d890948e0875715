"""Small studies drawn from real corpora and scored by the `linear` probe. `intervals.py` judges intervals on them."""

import csv
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from ressenti.base.arrays import Array, Indices, Rows
from ressenti.downstream.linear_clips import fit_clips
from ressenti.stats.metrics import Metric, statistics
from ressenti.tasks.folds import Fold, deal, holding_out
from ressenti.tasks.protocols import Ridge, load_protocol

LINEAR = load_protocol("linear").method
BASELINES = ("mel", "mfcc")
RATINGS = {"arousal": "A", "valence": "V", "dominance": "D"}
RARE_CLIPS, COMMON_CLIPS = 5, 120


@dataclass(frozen=True)
class Design:
    corpus: str
    speakers: int
    target: str = "class"
    thinning: Literal["", "one class each", "rare class", "rare class of two speakers"] = ""
    held_out: bool = False
    """It played no part in choosing the method."""
    fixed_training: int = 0
    """In place of folds, this many speakers always train and are never tested."""

    @property
    def name(self) -> str:
        split = "one split" if self.fixed_training else ""
        return ", ".join(filter(None, [self.corpus, self.target, f"{self.speakers} speakers", self.thinning, split]))

    @property
    def metric(self) -> Metric:
        return "uar" if self.target == "class" else "ccc"


DESIGNS = (
    Design("ravdess", 8),
    Design("ased", 10),
    Design("ased", 20),
    Design("emotale", 8),
    Design("emotale", 8, "arousal"),
    Design("emotale", 12, "valence"),
    Design("ravdess", 20, thinning="one class each"),
    Design("ravdess", 10, thinning="rare class"),
    Design("ravdess", 12, held_out=True),
    Design("ased", 8, held_out=True),
    Design("ased", 14, held_out=True),
    Design("ased", 30, held_out=True),
    Design("ravdess", 16, held_out=True),
    Design("emotale", 12, held_out=True),
    Design("emotale", 12, "arousal", held_out=True),
    Design("emotale", 8, "valence", held_out=True),
    Design("emotale", 10, "dominance", held_out=True),
    Design("emotale", 10, thinning="rare class", held_out=True),
    Design("emotale", 10, thinning="rare class of two speakers", held_out=True),
    Design("ased", 10, held_out=True, fixed_training=10),
)


def _annotations(corpus: str, root: Path) -> tuple[list[Path], dict[str, list[object]]]:
    """The corpus's files, and each one's speaker and targets."""
    files = sorted(file for file in root.rglob("*") if file.suffix in (".wav", ".flac"))
    parts = [file.stem.lower().replace("_", "-").split("-") for file in files]
    speaker, label = {"ravdess": (6, 2), "ased": (4, 0), "emotale": (1, 2)}[corpus]
    columns: dict[str, list[object]] = {"speaker": [one[speaker] for one in parts]}
    columns["class"] = list(np.unique([one[label][:2] for one in parts], return_inverse=True)[1])
    if corpus == "emotale":
        with (root / "annotations.csv").open() as table:
            rows = {row["file"]: row for row in csv.DictReader(table)}
        for target, letter in RATINGS.items():
            marks = ([rows[file.name][f"a{rater}_{letter}"] for rater in (1, 2, 3)] for file in files)
            columns[target] = [np.mean([float(mark) for mark in three if mark]) for three in marks]
    return files, columns


def load_corpus(corpus: str, root: Path, kept: Path) -> dict[str, Array]:
    """Speakers, targets and each baseline's pooled features, by clip. They are computed once, and kept in `kept`."""
    if not (place := kept / f"{corpus}.npz").is_file():
        from ressenti.audio.decoding import Clip
        from ressenti.encoders.features import features
        from ressenti.encoders.loading import load_encoder
        from ressenti.encoders.pooling import Moments

        files, columns = _annotations(corpus, root)
        clips = [Clip(file) for file in files]
        pooled = {name: [rows[0] for rows in features(load_encoder(name), clips, Moments())] for name in BASELINES}
        np.savez(place, **columns, **pooled)
    return dict(np.load(place))


def _thinned(design: Design, items: Indices, speakers: Array, labels: Array, random: np.random.Generator) -> Indices:
    """The clips that the design keeps of the drawn speakers'. It uses the first four classes."""
    if not design.thinning:
        return items
    names = random.permutation(np.unique(speakers[items]))
    if design.thinning == "one class each":
        own = {name: place % 4 for place, name in enumerate(names)}
        return items[[labels[item] == own[speakers[item]] for item in items]]
    rare, common = items[labels[items] == 0], items[np.isin(labels[items], [1, 2, 3])]
    if design.thinning == "rare class of two speakers":
        rare = rare[np.isin(speakers[rare], names[:2])]
    return np.concatenate([random.permutation(rare)[:RARE_CLIPS], random.permutation(common)[:COMMON_CLIPS]])


def cross_validated(
    features: Rows, truth: Array, metric: Metric, speakers: list[str], folds: Sequence[Fold]
) -> tuple[Array, list[Callable[[Rows], Array]]]:
    """Return the statistics (speakers, k) that a result file would hold, and each fold's probe."""
    classes = int(truth.max()) + 1 if metric == "uar" else 0
    assert isinstance(LINEAR, Ridge)
    fits = fit_clips(lambda _: features, 1, truth, classes, metric, speakers, folds, LINEAR)
    probes = [lambda rows, probe=fit.probe: rows @ probe.weights[0] + probe.biases[0] for fit in fits]
    outputs = np.zeros((len(truth), classes or 1))
    for fold, probe in zip(folds, probes, strict=True):
        outputs[fold.test] = probe(features[fold.test])
    rows = (np.equal(speakers, name) for name in sorted({speakers[item] for fold in folds for item in fold.test}))
    return np.array([statistics(metric, truth[own], outputs[own]) for own in rows]), probes


def drawn_speakers(design: Design, corpus: dict[str, Array], number: int) -> tuple[Array, np.random.Generator]:
    """Return one draw's speakers, and the generator for the rest of that draw."""
    random = np.random.default_rng([zlib.crc32(design.name.encode()), number])
    return random.permutation(np.unique(corpus["speaker"])[design.fixed_training :])[: design.speakers], random


def draw(design: Design, corpus: dict[str, Array], number: int) -> Array:
    """(models, speakers, k) for one draw of speakers. The models are the baselines, then two random halves of `mel`."""
    names, random = drawn_speakers(design, corpus, number)
    names = np.concatenate([names, np.unique(corpus["speaker"])[: design.fixed_training]])
    items = np.flatnonzero(np.isin(corpus["speaker"], names))
    items = _thinned(design, items, corpus["speaker"], corpus["class"], random)
    speakers = [f"{list(names).index(name):02}" for name in corpus["speaker"][items]]
    groups = [sorted(set(speakers))[: design.speakers]] if design.fixed_training else deal(speakers)
    folds = [holding_out(speakers, group) for group in groups]
    moments = corpus["mel"][items].reshape(len(items), 2, -1)  # clips x (mean, deviation) x bands
    halves = [moments[:, :, bands].reshape(len(items), -1) for bands in np.split(random.permutation(80), 2)]
    models = [*(corpus[name][items] for name in BASELINES), *halves]
    truth = corpus[design.target][items].astype(np.float64)
    return np.array([cross_validated(features, truth, design.metric, speakers, folds)[0] for features in models])
