"""Intervals on real features: small studies are drawn from RAVDESS, and the truth is their mean score."""

from dataclasses import replace

import numpy as np
import pytest

from ressenti.audio.decoding import Clip
from ressenti.audio.files import audio_files
from ressenti.downstream.linear_clips import fit_clips
from ressenti.encoders.features import features
from ressenti.encoders.loading import load_encoder
from ressenti.encoders.pooling import Moments
from ressenti.stats.corrections import Correction
from ressenti.stats.jackknife import estimate
from ressenti.stats.metrics import statistics
from ressenti.tasks.folds import deal, holding_out
from ressenti.tasks.protocols import load_protocol

ACTORS = 24
DRAWN = 8
DRAWS = 200


@pytest.fixture
def ravdess(test_data):
    """One take of each sentence and emotion: its actor, its class and its features."""
    paths = [path for path in audio_files(test_data / "speech" / "ravdess") if path.stem.split("-")[5] == "01"]
    fields = np.array([path.stem.split("-") for path in paths], int)
    moments = features(load_encoder("mfcc"), [Clip(path) for path in paths], Moments())
    return fields[:, 6] - 1, fields[:, 2] - 1.0, np.array([layers[0] for layers in moments])


def studied(actors, truth, rows, chosen):
    """The cross-validated UAR of a study of the chosen actors."""
    actors, truth, rows = (part[np.isin(actors, chosen)] for part in (actors, truth, rows))
    speakers = [str(list(chosen).index(actor)) for actor in actors]
    folds = [holding_out(speakers, group) for group in deal(speakers)]
    fits = fit_clips(lambda _: rows, 1, truth, 8, "uar", speakers, folds, load_protocol("linear").method)
    outputs = np.zeros((len(rows), 8))
    for fold, fit in zip(folds, fits, strict=True):
        outputs[fold.test] = rows[fold.test] @ fit.probe.weights[0] + fit.probe.biases[0]
    counts = [statistics("uar", truth[actors == actor], outputs[actors == actor]) for actor in chosen]
    return estimate("uar", np.array([counts]), cross_validated=True)


def test_an_interval_covers_the_truth_where_a_plain_jackknifes_does_not(ravdess):
    random = np.random.default_rng(0)
    studies = [studied(*ravdess, random.permutation(ACTORS)[:DRAWN]) for _ in range(DRAWS)]
    truth = np.mean([study.value for study in studies])
    # Draws share actors, so they vary less than new studies would: this is the correction for a finite population.
    errors = [replace(study, value=(study.value - truth) / (1 - DRAWN / ACTORS) ** 0.5) for study in studies]
    plain = [replace(error, corrections={"": Correction(1, 1, 0, DRAWN - 1)}) for error in errors]
    ours, theirs = (np.mean([error.p() >= 0.05 for error in kind]) for kind in (errors, plain))
    print(f"coverage {ours:.1%}, or {theirs:.1%} with no correction")
    assert theirs < 0.93 <= ours
