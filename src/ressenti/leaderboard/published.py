"""Figures that others have published under their own protocols. They are shown as reported, and never ranked."""

from pathlib import Path

from ressenti.base.declarations import Declaration, read_declaration
from ressenti.corpora.cards import Format
from ressenti.leaderboard.cards import Line, Link, Paragraph
from ressenti.results.metrics import Metric


class Published(Declaration):
    format: Format
    title: Line
    source: Paragraph
    url: Link | None = None
    method: Paragraph
    """How its protocol differs from ours."""
    metric: Metric
    decimals: int
    """How many the source prints."""
    figures: dict[Line, dict[Line, float]]
    """By task, then by model, in the source's units: UAR is in %."""


def read_published(board: Path) -> list[Published]:
    return [read_declaration(Published, path) for path in sorted((board / "published").glob("[!.]*.yaml"))]
