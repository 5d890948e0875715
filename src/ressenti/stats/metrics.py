"""Each metric as sufficient statistics, which add up over speakers, and a score computed from their sum."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from ressenti.base.arrays import Array

Metric = Literal["uar", "ccc", "mae"]

BOUNDS: dict[Metric, tuple[float, float]] = {"uar": (0, 1), "ccc": (-1, 1), "mae": (0, np.inf)}
SIGN: dict[Metric, int] = {"uar": 1, "ccc": 1, "mae": -1}
"""What a score is multiplied by for higher to be better."""


def uar_statistics(truth: ArrayLike, predicted: ArrayLike, classes: int) -> Array:
    """The confusion counts, flattened, with one row per true class."""
    cells = np.asarray(truth, np.int64) * classes + np.asarray(predicted, np.int64)
    return np.bincount(cells, minlength=classes**2).astype(np.float64)


def rating_origin(truth: ArrayLike) -> float:
    """Return a round number near the ratings, from which their squares can be summed without losing their spread.

    It is 0 for ratings whose mean is within 50 standard deviations of 0, as on every usual scale.
    """
    ratings = np.asarray(truth, np.float64)
    if not (deviation := ratings.std()):
        return float(ratings.mean())
    step = 10 ** (np.ceil(np.log10(deviation)) + 2)
    return float(step * round(ratings.mean() / step))


def ccc_statistics(truth: ArrayLike, predicted: ArrayLike, origin: float = 0) -> Array:
    """The count, then the sums of t, p, t*t, p*p and t*p, where t and p are measured from `origin`."""
    t = np.asarray(truth, np.float64) - origin
    p = np.asarray(predicted, np.float64) - origin
    return np.array([t.size, t.sum(), p.sum(), (t * t).sum(), (p * p).sum(), (t * p).sum()])


def mae_statistics(truth: ArrayLike, predicted: ArrayLike, chance: ArrayLike) -> Array:
    """The count, then the summed absolute errors of the model and of `chance`, the training median."""
    t = np.asarray(truth, np.float64)
    return np.array([t.size, np.abs(t - np.asarray(predicted)).sum(), np.abs(t - np.asarray(chance)).sum()])


def confusion(statistics: Array) -> Array:
    """UAR statistics (..., classes * classes) as matrices (..., true class, predicted class)."""
    classes = round(statistics.shape[-1] ** 0.5)
    return statistics.reshape(*statistics.shape[:-1], classes, classes)


def _ratio(top: Array, bottom: Array) -> Array:
    return np.asarray(np.divide(top, bottom, out=np.zeros(np.shape(top)), where=bottom > 0))


def _moments(statistics: Array) -> list[Array]:
    """The means of t, p, t*t, p*p and t*p, from CCC's statistics (..., k)."""
    return [_ratio(statistics[..., column], statistics[..., 0]) for column in range(1, 6)]


def score(metric: Metric, statistics: Array) -> Array:
    """The score of statistics (..., k). UAR averages over the classes present; CCC uses 1/n moments."""
    if metric == "uar":
        counts = confusion(statistics)
        support = counts.sum(-1)
        return _ratio(_ratio(np.diagonal(counts, axis1=-2, axis2=-1), support).sum(-1), (support > 0).sum(-1))
    if metric == "mae":
        return _ratio(statistics[..., 1], statistics[..., 0])
    t, p, tt, pp, tp = _moments(statistics)
    spread = tt + pp - 2 * t * p
    # Where both sides are one constant, only rounding error is left to divide by.
    return np.clip(_ratio(2 * (tp - t * p), np.where(spread > 1e-14 * (tt + pp), spread, 0)), -1, 1)


def accuracy(statistics: Array) -> Array:
    """Return the share of clips that are right, from UAR's statistics (..., k)."""
    return _ratio(np.trace(confusion(statistics), axis1=-2, axis2=-1), statistics.sum(-1))


def macro_f1(statistics: Array) -> Array:
    """Return the mean F1 of the classes that are present or predicted, from UAR's statistics (..., k)."""
    counts = confusion(statistics)
    either = counts.sum(-1) + counts.sum(-2)
    return _ratio(_ratio(2 * np.diagonal(counts, axis1=-2, axis2=-1), either).sum(-1), (either > 0).sum(-1))


CLASS_MEASURES = {"accuracy": accuracy, "macro F1": macro_f1}
"""What is given beside UAR. Neither is ever ranked."""


def correlation(statistics: Array) -> Array:
    """Return Pearson's r from CCC's statistics (..., k). Unlike CCC, it is blind to another use of the scale."""
    t, p, tt, pp, tp = _moments(statistics)
    return np.clip(_ratio(tp - t * p, np.sqrt(np.maximum((tt - t * t) * (pp - p * p), 0))), -1, 1)


def width(metric: Metric, classes: int) -> int:
    """Return how many numbers a metric's statistics are."""
    return {"uar": classes**2, "ccc": 6, "mae": 3}[metric]


def skill(metric: Metric, statistics: Array) -> Array:
    """The score rescaled so that chance is 0 and perfect is 1. Higher is better under every metric."""
    if metric == "uar":
        present = (confusion(statistics).sum(-1) > 0).sum(-1)
        return _ratio(score(metric, statistics) * present - 1, present - 1)
    if metric == "mae":
        return _ratio(statistics[..., 2] - statistics[..., 1], statistics[..., 2])
    return score(metric, statistics)


def statistics(metric: Metric, truth: Array, outputs: Array, centre: float = 0) -> Array:
    """The statistics of outputs (items, outputs): a score for each class under UAR, and one value otherwise.

    `centre` is a typical rating: CCC's origin, or under MAE the prediction that stands for chance.
    """
    if metric == "uar":
        return uar_statistics(truth, outputs.argmax(axis=1), outputs.shape[1])
    return (ccc_statistics if metric == "ccc" else mae_statistics)(truth, outputs[:, 0], centre)


def signed_score(metric: Metric, truth: Array, outputs: Array) -> float:
    """The score of outputs (items, outputs), with the sign that makes higher better."""
    origin = rating_origin(truth) if metric == "ccc" else 0
    return SIGN[metric] * float(score(metric, statistics(metric, truth, outputs, origin)))
