"""How figures are written, the same in the terminal, on the site and in downloads."""

from ressenti.results.metrics import Metric

METRIC_NAMES: dict[Metric, str] = {"uar": "UAR %", "ccc": "CCC", "mae": "MAE"}


def fixed(value: float, digits: int) -> str:
    return f"{value:z.{digits}f}"


def percent(value: float) -> str:
    return fixed(100 * value, 1)


def score_text(metric: Metric, value: float) -> str:
    return percent(value) if metric == "uar" else fixed(value, 3)


def rank_text(ranks: tuple[int, int] | None) -> str:
    if ranks is None:
        return ""
    return str(ranks[0]) if ranks[0] == ranks[1] else f"{ranks[0]}–{ranks[1]}"


def p_text(p: float | None) -> str:
    return "no test" if p is None else "< 0.001" if p < 0.001 else fixed(p, 3)


def count_text(count: float) -> str:
    """94,371,712 is "94.4M"."""
    size, letter = next((pair for pair in ((1e9, "B"), (1e6, "M"), (1e3, "k")) if count >= pair[0] * 0.9995), (1, ""))
    return f"{count / size:.3g}{letter}"


def hours_text(hours: float) -> str:
    if 0 < hours < 1:
        return f"{60 * hours:.2g} min"
    return f"{hours:,.0f} h" if hours >= 100 else f"{hours:.3g} h"


def plain(text: str, keep: str = "") -> str:
    """A stranger's text on one line, with nothing that a terminal would obey."""
    return "".join(character if character.isprintable() or character in keep else " " for character in text)
