"""How scores, ranks and sizes are written, the same in the terminal, on the site and in downloads."""

from collections.abc import Sequence
from typing import Literal

from ressenti.stats.metrics import SIGN, Metric

Measure = Metric | Literal["wer"]
METRIC_NAMES: dict[Measure, str] = {"uar": "UAR %", "ccc": "CCC", "mae": "MAE", "wer": "WER %"}


def lower_is_better(metric: Measure | None) -> bool:
    return metric == "wer" or (metric is not None and SIGN[metric] < 0)


def metric_name(metric: Measure | None) -> str:
    return METRIC_NAMES[metric] if metric else "suite score"


def display_scale(metric: Measure | None) -> int:
    """UAR, WER and a suite's score, which has no metric, are shown out of 100."""
    return 1 if metric in ("ccc", "mae") else 100


def score_text(metric: Measure | None, value: float, sign: str = "") -> str:
    return f"{100 * value:{sign}z.1f}" if display_scale(metric) == 100 else f"{value:{sign}z.3f}"


def percent(value: float) -> str:
    return score_text(None, value)


def span(metric: Measure | None, bounds: Sequence[float] | None, sign: str = "") -> str:
    return " to ".join(score_text(metric, bound, sign) for bound in bounds) if bounds else "none"


def p_text(p: float | None) -> str:
    return "no test" if p is None else "< 0.001" if p < 0.001 else f"{p:.3f}"


def p_value(p: float) -> str:
    return f"p {p_text(p)}" if p < 0.001 else f"p = {p_text(p)}"


def rank_text(ranks: tuple[int, int] | None) -> str:
    if ranks is None:
        return ""
    return str(ranks[0]) if ranks[0] == ranks[1] else f"{ranks[0]}–{ranks[1]}"


def count_text(count: float) -> str:
    """94,371,712 is "94.4M"."""
    size, letter = next((pair for pair in ((1e9, "B"), (1e6, "M"), (1e3, "k")) if count >= pair[0] * 0.9995), (1, ""))
    return f"{count / size:.3g}{letter}"


def hours_text(hours: float) -> str:
    if 0 < hours < 1:
        return f"{60 * hours:.2g} min"
    return f"{hours:,.0f} h" if hours >= 100 else f"{hours:.3g} h"
