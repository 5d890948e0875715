"""What a jackknife over test speakers cannot see. It follows from the folds and the labels, never from predictions.

The factors were chosen on real features, with perf/intervals.py and perf/intervals_left_over.py.
"""

from dataclasses import dataclass, replace

import numpy as np

from ressenti.base.arrays import Array
from ressenti.stats.metrics import Metric, confusion

CROSS_VALIDATION: dict[Metric, tuple[float, float]] = {"uar": (2, 1.5), "ccc": (3, 3), "mae": (3, 3)}
"""What the variance of a score, and that of a paired difference, is multiplied by under cross-validation.

Each test speaker then trains the probes of the others, so their scores rise and fall together.
"""
MANY_SPEAKERS = 40
MANY_SPEAKERS_UAR = (1.5, 1.25)
"""UAR's factors where every class has that many speakers, each of whom sways a probe less. With 16, they fail."""
LEAST_FREEDOM = 3
"""One dominant speaker would otherwise give Student's t of 12.7, where the jackknife is already too wide."""


@dataclass(frozen=True)
class Correction:
    """For one set of test speakers: their variance is the jackknife's times `factor`, plus the square of `rarity`."""

    factor: float
    paired_factor: float
    rarity: float
    freedom: float

    def __add__(self, other: "Correction") -> "Correction":
        """The sum of two figures on the same speakers takes the more cautious of their corrections."""
        return Correction(
            max(self.factor, other.factor),
            max(self.paired_factor, other.paired_factor),
            self.rarity + other.rarity,
            min(self.freedom, other.freedom),
        )

    def __sub__(self, other: "Correction") -> "Correction":
        """Both sides of a paired difference were tested on the same few clips, so rarity counts once."""
        both = self + other
        return replace(both, factor=both.paired_factor, rarity=max(self.rarity, other.rarity))

    def __mul__(self, weight: float) -> "Correction":
        return replace(self, rarity=self.rarity * abs(weight))


def _freedom(weights: Array) -> float:
    """The degrees of freedom of speakers with these weights in a score: their number less one, if all are equal."""
    variances = np.square(weights / (weights.sum() or 1))
    return max(LEAST_FREEDOM, float(variances.sum() ** 2 / (np.square(variances).sum() or 1)) - 1)


def correction(metric: Metric, statistics: Array, cross_validated: bool, rescaled: bool) -> Correction:
    """Work out the correction from one seed's statistics (units, k), for a score that may be `rescaled`."""
    factor, paired_factor = CROSS_VALIDATION[metric] if cross_validated else (1, 1)
    if metric != "uar":
        return Correction(factor, paired_factor, 0, _freedom(statistics[:, 0]))
    clips = confusion(statistics).sum(axis=-1)  # units x classes
    clips = clips[:, clips.any(axis=0)]
    sizes = clips.sum(axis=0)
    # Five clips that are all recognised show no variance, yet their class's recall may well be 60%. This term gives
    # n right out of n about the lower bound of Wilson's interval, and fades quickly as n grows.
    recall_variances = 3 / (sizes + 4) ** 2
    classes = max(1, len(sizes) - 1 if rescaled else len(sizes))
    rarity = float(np.sqrt(recall_variances.sum()) / classes)
    if cross_validated and (np.count_nonzero(clips, axis=0) >= MANY_SPEAKERS).all():
        factor, paired_factor = MANY_SPEAKERS_UAR
    return Correction(factor, paired_factor, rarity, _freedom((clips / sizes).sum(axis=1)))
