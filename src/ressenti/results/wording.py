"""Scores in words and columns, the same in every command."""

from collections.abc import Sequence

from ressenti.results.metrics import Metric


def figure(metric: Metric | None, value: float, sign: str = "") -> str:
    """UAR and a suite's score, which has no metric, are shown out of 100."""
    return f"{100 * value:{sign}.1f}" if metric in ("uar", None) else f"{value:{sign}.3f}"


def span(metric: Metric | None, bounds: Sequence[float] | None, sign: str = "") -> str:
    return f"{figure(metric, bounds[0], sign)} to {figure(metric, bounds[1], sign)}" if bounds else "none"


def metric_name(metric: Metric | None) -> str:
    return {"uar": "UAR %", "ccc": "CCC", "mae": "MAE", None: "suite score"}[metric]


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"
