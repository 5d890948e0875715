"""How often intervals cover, and equal models are called different, where a corpus has speakers to spare for the truth.

    python perf/intervals_left_over.py --ased DIR --work DIR [--draws 200]

Each draw deals some actors into folds, and scores four models with the `linear` probe. On CREMA-D, two are 128 channels
of the last layer of MODELS, and on ASED they are `mel` and `mfcc`. The other two have random channels of the first.
There are two truths: what the draw's own probes score on the actors left over, and the mean over draws. Draws are kept
in --work.
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from interval_draws import BASELINES, cross_validated, load_corpus
from intervals import centred, rejected, uncorrected

from ressenti.base.arrays import Array, Indices
from ressenti.base.text import columns
from ressenti.stats.jackknife import Estimate, estimate
from ressenti.stats.metrics import score, statistics
from ressenti.tasks.folds import deal, holding_out

MODELS = ("ressenti/student-multilingual", "openai/whisper-tiny+unpadded")
CHANNELS = 128
SIZES = {"cremad": (8, 12, 20, 40), "ased": (40,)}
GAP = 0.04
"""The true difference in UAR for which power is reported."""


def load_cremad(kept: Path) -> dict[str, Array]:
    """Return each clip's actor, its class, and each model's last layer (clips, 2, channels)."""
    if not (place := kept / "cremad.npz").is_file():
        from ressenti.encoders.features import features
        from ressenti.encoders.loading import load_encoder
        from ressenti.encoders.pooling import Moments
        from ressenti.tasks.loading import load_task

        items = load_task("cremad").items
        found = (features(load_encoder(model), [item.clip for item in items], Moments()) for model in MODELS)
        first, second = ([layers[-1].reshape(2, -1) for layers in own] for own in found)
        np.savez(
            place,
            actor=np.unique([item.speaker for item in items], return_inverse=True)[1],
            label=np.unique([item.label for item in items], return_inverse=True)[1],
            first=first,
            second=second,
        )
    return dict(np.load(place))


def load_ased(root: Path, kept: Path) -> dict[str, Array]:
    """Return the same for ASED."""
    corpus = load_corpus("ased", root, kept)
    first, second = (corpus[name].reshape(len(corpus[name]), 2, -1) for name in BASELINES)
    actors = np.unique(corpus["speaker"], return_inverse=True)[1]
    return {"actor": actors, "label": corpus["class"], "first": first, "second": second}


def _scored(corpus: dict[str, Array], features: Array, actors: Indices) -> tuple[Array, float]:
    """Return the drawn actors' statistics (actors, k), and the mean UAR of the folds' probes on all other actors."""
    drawn = np.isin(corpus["actor"], actors)
    speakers = [f"{list(actors).index(actor):02}" for actor in corpus["actor"][drawn]]
    folds = [holding_out(speakers, group) for group in deal(speakers)]
    truth = corpus["label"].astype(np.float64)
    tested, probes = cross_validated(features[drawn], truth[drawn], "uar", speakers, folds)
    left_over = [score("uar", statistics("uar", truth[~drawn], probe(features[~drawn]))) for probe in probes]
    return tested, float(np.average(left_over, weights=[len(fold.test) for fold in folds]))


def draw(corpus: dict[str, Array], size: int, number: int) -> tuple[Array, Array, Array]:
    """Return who is drawn (actors), each model's statistics (4, size, k), and its UAR on the actors left over (4)."""
    random = np.random.default_rng([size, number])
    order = random.permutation(corpus["actor"].max() + 1)
    first, second = corpus["first"], corpus["second"]
    channels = random.permutation(first.shape[-1])
    models = [first[..., :CHANNELS], second[..., :CHANNELS]]
    half = min(CHANNELS, len(channels) // 2)
    models += [first[..., channels[:half]], first[..., channels[-half:]]]
    tested, left_over = zip(*(_scored(corpus, one.reshape(len(one), -1), order[:size]) for one in models), strict=True)
    return np.argsort(order) < size, np.array(tested), np.array(left_over)


def kept_draws(name: str, corpus: dict[str, Array], size: int, count: int, work: Path) -> list[Array]:
    """Return the three arrays of `draw`, each over `count` draws."""
    if not (place := work / f"{name}-{size}-{count}.npz").is_file():
        np.savez(place, *zip(*(draw(corpus, size, number) for number in range(count)), strict=True))
    return list(np.load(place).values())


def against_left_over(draws: Sequence[Estimate], truths: Array, drawn_share: float) -> list[Estimate]:
    """Return each draw's error. The actors left over are a sample too, so their part of its variance is taken out."""
    shrink = (1 - drawn_share) ** 0.5
    return [replace(one, value=(one.value - truth) * shrink) for one, truth in zip(draws, truths, strict=True)]


def figures(models: Sequence[Sequence[Estimate]], members: Array, left_over: Array) -> list[float]:
    """Return coverage of both truths, false alarms between the models under both and between equals, and power."""
    first, second, one_half, other_half = models
    shared = members.astype(int) @ members.T
    share = members.mean()
    gaps = [a - b for a, b in zip(first, second, strict=True)]
    halves = [a - b for a, b in zip(one_half, other_half, strict=True)]
    centred_gaps = centred(gaps, shared)
    return [
        1 - rejected(against_left_over([*first, *second], left_over[:, :2].T.ravel(), share)),
        1 - rejected(centred(first, shared) + centred(second, shared)),
        rejected(against_left_over(gaps, left_over[:, 0] - left_over[:, 1], share)),
        rejected(centred_gaps),
        rejected(against_left_over(halves, left_over[:, 2] - left_over[:, 3], share)),
        rejected(centred_gaps, GAP),
    ]


def main() -> None:
    """Print a row for each number of actors."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--ased", type=Path, required=True)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--draws", type=int, default=200)
    asked = parser.parse_args()
    asked.work.mkdir(parents=True, exist_ok=True)
    corpora = {"cremad": load_cremad(asked.work), "ased": load_ased(asked.ased, asked.work)}
    rows = [["actors", "covers: left over", "mean", "false alarms: left over", "mean", "halves", "power"]]
    for name, size in ((name, size) for name, sizes in SIZES.items() for size in sizes):
        members, tested, left_over = kept_draws(name, corpora[name], size, asked.draws, asked.work)
        ours = [[estimate("uar", one[[model]], cross_validated=True) for one in tested] for model in range(4)]
        plain = [list(map(uncorrected, model)) for model in ours]
        both = zip(figures(ours, members, left_over), figures(plain, members, left_over), strict=True)
        rows.append([f"{size} of {name}", *(f"{100 * own:.1f} ({100 * other:.1f})" for own, other in both)])
    print("In %. Brackets hold the figure of a plain jackknife.\n" + columns(rows))


if __name__ == "__main__":
    main()
