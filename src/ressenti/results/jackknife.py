"""Intervals and paired tests, by a jackknife over test speakers with Student's t."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from scipy import special

from ressenti.results.metrics import Array, Metric, score

MIN_UNITS = 5
"""With fewer test speakers there is no interval and no test."""
ROUNDING = 1e-12
"""A difference below this comes from the order of additions, not from the models."""


def speaker_variance(shifts: Array, /) -> tuple[Array, int]:
    """The jackknife's variance and its degrees of freedom, from shifts (..., speakers)."""
    freedom = shifts.shape[-1] - 1
    return freedom * shifts.var(axis=-1), freedom


def seed_variance(luck: Array, /) -> tuple[Array, int]:
    """The variance of a mean over seeds and its degrees of freedom, from luck (..., folds, seeds)."""
    folds, seeds = luck.shape[-2:]
    return luck.var(axis=-1, ddof=1).sum(axis=-1) / seeds, folds * (seeds - 1)


def _sum(first: dict[str, Array], second: dict[str, Array]) -> dict[str, Array]:
    return first | second | {key: first[key] + second[key] for key in first.keys() & second}


@dataclass(frozen=True, eq=False)
class Estimate:
    """A figure, and what it becomes without each speaker in turn, for each of the corpora behind it."""

    value: float
    shifts: dict[str, Array]
    """By corpus: the change in `value` when each speaker is left out."""
    luck: dict[str, Array] = field(default_factory=dict)
    """Folds x seeds, by corpus: the change in `value` if that seed alone stood for its fold.

    A lucky run of training lifts all its test speakers at once, which a jackknife over speakers cannot see.
    """

    def __add__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.value + other.value, _sum(self.shifts, other.shifts), _sum(self.luck, other.luck))

    def __mul__(self, weight: float) -> "Estimate":
        shifts, luck = ({key: part * weight for key, part in parts.items()} for parts in (self.shifts, self.luck))
        return Estimate(self.value * weight, shifts, luck)

    def __sub__(self, other: "Estimate") -> "Estimate":
        return self + other * -1

    @property
    def over_speakers(self) -> "Estimate":
        """Of the heads as they were trained, without the luck of their seeds."""
        return Estimate(self.value, self.shifts)

    def spread(self) -> tuple[float, float] | None:
        """The standard error and its degrees of freedom. Independent variances add (Welch-Satterthwaite)."""
        if min(map(len, self.shifts.values())) < MIN_UNITS:
            return None
        parts = [*map(speaker_variance, self.shifts.values()), *map(seed_variance, self.luck.values())]
        variances, freedoms = np.array(parts).T
        total = variances.sum()
        return float(total**0.5), float(total**2 / (variances**2 / freedoms).sum() if total else freedoms.sum())

    def interval(self) -> tuple[float, float] | None:
        """The 95% interval."""
        if (spread := self.spread()) is None:
            return None
        margin = spread[0] * float(special.stdtrit(spread[1], 0.975))
        return self.value - margin, self.value + margin

    def p(self) -> float | None:
        """The two-sided p of the true value being 0."""
        if (spread := self.spread()) is None:
            return None
        if abs(self.value) < ROUNDING:
            return 1.0
        if spread[0] == 0:
            return 0.0
        return float(2 * special.stdtr(spread[1], -abs(self.value) / spread[0]))


def estimate(
    metric: Metric, statistics: Array, corpus: str = "", measure: Callable[[Metric, Array], Array] = score
) -> Estimate:
    """The mean over seeds of a score, from statistics (seeds, units, k)."""
    total = statistics.sum(axis=1, keepdims=True)
    by_seed = measure(metric, total).T  # 1 x seeds
    value, seeds = float(by_seed.mean()), len(statistics)
    # Runs are paired seed by seed, which needs as many on both sides.
    luck = {f"{corpus}, {seeds} seeds": by_seed - value} if seeds > 1 else {}
    return Estimate(value, {corpus: measure(metric, total - statistics).mean(axis=0) - value}, luck)
