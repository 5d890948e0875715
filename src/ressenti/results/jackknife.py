"""Intervals and paired tests, by a jackknife over test speakers with Student's t."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from ressenti.results.metrics import Array, Metric, score

MIN_UNITS = 5
"""With fewer test speakers there is no interval and no test."""
ROUNDING = 1e-12
"""A difference below this comes from the order of additions, not from the models."""


@dataclass(frozen=True, eq=False)
class Estimate:
    """A figure, and what it becomes without each speaker in turn, for each of the corpora behind it."""

    value: float
    shifts: dict[str, Array]
    """By corpus: the change in `value` when each speaker is left out."""

    def __add__(self, other: "Estimate") -> "Estimate":
        shifts = self.shifts | other.shifts
        shifts |= {corpus: self.shifts[corpus] + other.shifts[corpus] for corpus in self.shifts.keys() & other.shifts}
        return Estimate(self.value + other.value, shifts)

    def __mul__(self, weight: float) -> "Estimate":
        return Estimate(self.value * weight, {corpus: shift * weight for corpus, shift in self.shifts.items()})

    def __sub__(self, other: "Estimate") -> "Estimate":
        return self + other * -1

    def spread(self) -> tuple[float, float] | None:
        """The standard error and its degrees of freedom. Variances add across corpora (Welch-Satterthwaite)."""
        if min(map(len, self.shifts.values())) < MIN_UNITS:
            return None
        freedoms = np.array([len(shift) - 1 for shift in self.shifts.values()])
        variances = freedoms * np.array([shift.var() for shift in self.shifts.values()])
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
    value = float(measure(metric, total).mean())
    return Estimate(value, {corpus: measure(metric, total - statistics).mean(axis=0) - value})
