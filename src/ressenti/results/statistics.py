"""Scores, suite scores and ranks, all from the sufficient statistics in result files."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from operator import add

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from ressenti.results.jackknife import MIN_UNITS, ROUNDING, Estimate, estimate, seed_variance, speaker_variance
from ressenti.results.metrics import BOUNDS, Array, Metric, score, skill
from ressenti.results.schema import Result

ALPHA = 0.05


def score_and_interval(metric: Metric, statistics: ArrayLike) -> tuple[float, tuple[float, float] | None]:
    """What the top of a result file says, from its statistics (seeds, units, k)."""
    found = estimate(metric, np.asarray(statistics, np.float64)).over_speakers
    if (interval := found.interval()) is None:
        return found.value, None
    return found.value, (float(max(interval[0], BOUNDS[metric][0])), float(min(interval[1], BOUNDS[metric][1])))


def row_scores(metric: Metric, statistics: ArrayLike) -> list[float]:
    """The score of each seed or layer, from statistics (rows, units, k)."""
    return [float(score(metric, row.sum(axis=0))) for row in np.asarray(statistics, np.float64)]


def _by_unit(result: Result) -> Array:
    """Statistics with units in the order of their pseudonyms, which is what pairs two results."""
    return np.asarray(result.statistics)[:, np.argsort([unit.id for unit in result.units])]


def result_estimate(result: Result) -> Estimate:
    """The score in the metric's own units: for MAE, lower is better."""
    return estimate(result.metric, _by_unit(result), result.task.corpus)


def suite_estimate(results: Sequence[Result]) -> Estimate:
    """The mean of one model's scores, each rescaled from chance (0) to perfect (1). Corpora weigh equally."""
    tasks = Counter(result.task.corpus for result in results)
    panels = [(result.task.corpus, tuple(sorted(unit.id for unit in result.units))) for result in results]
    parts = []
    for result, panel in zip(results, panels, strict=True):
        corpus = result.task.corpus
        part = estimate(result.metric, _by_unit(result), corpus, skill)
        siblings = sorted({other for other in panels if other[0] == corpus})
        if len(siblings) > 1:
            # Tasks on different items of one corpus cannot be paired, yet are not independent. The variance of
            # a sum of k terms is at most k times the sum of theirs.
            widened = part.shifts[corpus] * len(siblings) ** 0.5
            part = replace(part, shifts={f"{corpus}#{siblings.index(panel)}": widened})
        parts.append(part * (1 / tasks[corpus] / len(tasks)))
    return reduce(add, parts)


def holm(ps: ArrayLike) -> list[float]:
    """Holm's step-down correction: each p adjusted for the whole family, in the order given."""
    raw = np.asarray(ps, np.float64)
    order = np.argsort(raw, kind="stable")
    adjusted = np.empty_like(raw)
    adjusted[order] = np.minimum(1, np.maximum.accumulate(raw[order] * np.arange(len(raw), 0, -1)))
    return [float(p) for p in adjusted]


def paired_ps(estimates: Sequence[Estimate]) -> Array:
    """(models, models): `(a - b).p()` for every pair at once, and 1 where there are too few speakers to test."""
    values = np.array([one.value for one in estimates])
    total, satterthwaite = np.zeros((2, len(values), len(values)))
    if min(map(len, estimates[0].shifts.values())) < MIN_UNITS:
        return np.ones_like(total)
    parts = [(speaker_variance, [one.shifts[key] for one in estimates]) for key in estimates[0].shifts]
    parts += [(seed_variance, [one.luck[key] for one in estimates]) for key in estimates[0].luck]
    for variance_of, rows in parts:
        stacked = np.array(rows)  # models x ...
        _, freedom = variance_of(stacked)
        variance = np.array([variance_of(stacked - row)[0] for row in stacked])
        total += variance
        satterthwaite += variance**2 / freedom
    gaps = np.abs(values[:, None] - values)
    with np.errstate(divide="ignore", invalid="ignore"):
        ps = 2 * special.stdtr(total**2 / satterthwaite, -gaps / np.sqrt(total))
    return np.where(gaps < ROUNDING, 1.0, np.where(total > 0, ps, 0.0))


def verdicts(estimates: Sequence[Estimate]) -> Array:
    """(models, models): 1 where the row beats the column, -1 where it loses, 0 where the data cannot tell.

    Higher must be better, as with `suite_estimate`. Each row is one family under Holm's correction.
    """
    signs = np.zeros((len(estimates), len(estimates)))
    values = np.array([one.value for one in estimates])
    for row, ps in enumerate(paired_ps(estimates) if estimates else ()):
        others = np.arange(len(values)) != row
        signs[row, others] = np.sign(values[row] - values[others]) * (np.array(holm(ps[others])) < ALPHA)
    return signs


def rank_ranges(estimates: Sequence[Estimate]) -> list[tuple[int, int]]:
    """Each model's best and worst plausible rank, counted from 1. Higher must be better."""
    return [(1 + int((row < 0).sum()), len(row) - int((row > 0).sum())) for row in verdicts(estimates)]


def fisher_test(first: float, second: float, n: int) -> tuple[float, float]:
    """z and the two-sided p for two published correlations, unpaired, each over `n` observations."""
    z = (math.atanh(first) - math.atanh(second)) / math.sqrt(2 / n)
    return z, math.erfc(abs(z) / math.sqrt(2))
