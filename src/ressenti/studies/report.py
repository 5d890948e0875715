"""A report in words: for the terminal, and as a page with its pictures."""

import html
import textwrap
from urllib.parse import quote

from ressenti.corpora.describe import columns
from ressenti.results.metrics import Metric
from ressenti.results.wording import figure, metric_name, span
from ressenti.studies.schema import Measure, Report, Section

WIDTH = 116


def measure_name(measure: Measure) -> str:
    return "WER %" if measure == "wer" else metric_name(measure)


def _shown(measure: Measure) -> Metric:
    """A word error rate is in percent, as UAR is."""
    return "uar" if measure == "wer" else measure


def _p(p: float | None) -> str:
    return "none" if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"


def _section(section: Section) -> list[str]:
    subject = "classifier on task" if section.scores[0].classifier else "task"
    scores = [[subject, "method", "metric", "score", "95% interval", "seeds", "items", "speakers"]]
    for row in section.scores:
        shown, seeds = _shown(row.metric), row.seed_scores
        extremes = span(shown, (min(seeds), max(seeds))) if len(seeds) > 1 else ""
        figures = [measure_name(row.metric), figure(shown, row.score), span(shown, row.interval), extremes]
        scores.append([row.subject, row.method, *figures, f"{row.items:,}", str(row.speakers)])
    gaps = [[subject, "method", "baseline", "difference", "95% interval", "p", "corrected", ""]]
    for gap in section.comparisons:
        shown = _shown(gap.metric)
        # Rounded first, so that equal scores never differ by "-0.0".
        difference, *bounds = (round(value, 9) + 0 for value in (gap.difference, *(gap.interval or ())))
        figures = [figure(shown, difference, "+"), span(shown, bounds, "+")]
        gaps.append([gap.subject, gap.method, gap.baseline, *figures, _p(gap.p), _p(gap.p_holm), gap.verdict])
    return [section.title, *(textwrap.indent(columns(rows), "  ") for rows in (scores, gaps) if len(rows) > 1)]


def _wrapped(text: str, lead: str = "") -> str:
    return textwrap.fill(
        text, WIDTH, initial_indent=lead, subsequent_indent=" " * max(2, len(lead)), break_on_hyphens=False
    )


def report_text(report: Report) -> str:
    setup = [_wrapped(value, f"  {key:<10}") for key, value in report.setup.items()]
    blocks = ["\n".join([report.title, *setup]), *(block for one in report.sections for block in _section(one))]
    return "\n\n".join(filter(None, [*blocks, "\n".join(map(_wrapped, report.remarks))]))


def report_page(report: Report) -> str:
    """It loads nothing but the files beside it."""
    links = [
        f'<p><img src="{quote(name)}" alt="{html.escape(name)}" style="max-width: 100%">'
        if name.endswith(".png")
        else f'<p><a href="{quote(name)}">{html.escape(name)}</a>'
        for name in report.files
    ]
    head = f'<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n<title>{html.escape(report.title)}</title>'
    body = f'<body style="margin: 2rem">\n<pre style="overflow-x: auto">{html.escape(report_text(report))}</pre>'
    return "\n".join([head, body, *links, ""])
