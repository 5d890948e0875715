"""Pictures beside a local result: score by layer, the confusion matrix, and prediction against reference."""

import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ressenti.base.files import whole_file
from ressenti.results.files import side_file
from ressenti.results.metrics import Array, confusion, merit
from ressenti.results.schema import Result
from ressenti.results.statistics import row_scores, score_and_interval
from ressenti.results.tasks import Task
from ressenti.results.wording import figure, metric_name, span

INK, ACCENT = "#1f4e79", "#d1600a"
MOST_RECORDINGS = 5
MOST_LABELLED_CLASSES = 40


@contextmanager
def picture(path: Path, title: str, width: float, height: float) -> Iterator[Figure]:
    """A figure that is saved when the block ends. Names stay text: a dollar sign starts no formula."""
    style = {"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False, "legend.frameon": False}
    with matplotlib.rc_context(style), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        drawing = Figure(figsize=(width, height), dpi=110, layout="constrained")
        drawing.suptitle("\n".join(textwrap.fill(line, int(11 * width)) for line in title.split("\n")), fontsize=11)
        yield drawing
        with whole_file(path) as partial:
            drawing.savefig(partial)


def shown(result: Result) -> float:
    """What a score is multiplied by on an axis."""
    return 100 if result.metric == "uar" else 1


def task_title(result: Result) -> str:
    return result.task.name + " (synthetic)" * result.task.synthetic


def short(text: str, most: int = 36) -> str:
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"


def _title(result: Result) -> str:
    interval = f" (95%: {span(result.metric, result.interval)})" if result.interval else ""
    score = f"{metric_name(result.metric)} {figure(result.metric, result.score)}{interval}"
    return f"{result.model.name} on {task_title(result)}\n{result.protocol.name}: {score}"


def _layers(result: Result, path: Path) -> None:
    scores = shown(result) * np.array(row_scores(result.metric, result.layer_statistics))
    intervals = [score_and_interval(result.metric, [layer])[1] for layer in result.layer_statistics]
    with picture(path, _title(result), 7, 4.2) as drawing:
        axes = drawing.subplots()
        axes.plot(scores, "o-", color=INK, label="each layer alone")
        if result.interval:
            low, high = shown(result) * np.array(intervals).T
            axes.fill_between(range(len(scores)), low, high, color=INK, alpha=0.12, lw=0, label="95% interval")
        axes.axhline(shown(result) * result.score, color=ACCENT, ls="--", label="all layers: the score")
        axes.set(xlabel="layer (0 is the first block's input)", ylabel=metric_name(result.metric))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        drawing.legend(loc="outside lower center", ncols=3)


def _confusion(result: Result, path: Path) -> None:
    counts, names = confusion(np.sum(result.statistics, axis=(0, 1))), [short(name, 24) for name in result.task.classes]
    shares = 100 * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    side = min(12, max(5.5, 2.5 + 0.45 * len(names)))
    with picture(path, _title(result), side + 1, side) as drawing:
        axes = drawing.subplots()
        drawing.colorbar(axes.imshow(shares, cmap="Blues", vmin=0, vmax=100), label="% of the true class", shrink=0.8)
        axes.set(xlabel="predicted", ylabel="true")
        if len(names) <= MOST_LABELLED_CLASSES:
            axes.set_xticks(range(len(names)), names, rotation=45, ha="right", rotation_mode="anchor")
            axes.set_yticks(range(len(names)), names)
            for row, column in np.argwhere(counts):
                share = shares[row, column]
                axes.text(column, row, f"{share:.0f}", ha="center", va="center", color="w" if share > 55 else "k")


def _values(task: Task, predictions: dict[int, Array], result: Result, path: Path) -> None:
    reference = [task.items[item].values[task.target] for item in predictions]
    with picture(path, _title(result), 6, 6) as drawing:
        axes = drawing.subplots()
        predicted = [outputs[0, 0, 0] for outputs in predictions.values()]
        axes.scatter(reference, predicted, s=12, color=INK, alpha=0.5, lw=0)
        axes.axline((reference[0], reference[0]), slope=1, color=ACCENT, ls="--")
        axes.set(xlabel="reference", ylabel=_predicted(result))


def _predicted(result: Result) -> str:
    return f"prediction (seed {result.protocol.seeds[0]})" if result.protocol.seeds else "prediction"


def _traces(task: Task, predictions: dict[int, Array], result: Result, path: Path) -> None:
    """Recordings evenly spread from the best to the worst, so that the picture does not flatter."""
    traces = {item: task.items[item].traces[task.target] for item in predictions}
    scores = {item: merit("ccc", traces[item].values, outputs[0]) for item, outputs in predictions.items()}
    ranked = sorted(scores, key=scores.__getitem__, reverse=True)
    places = np.linspace(0, len(ranked) - 1, min(MOST_RECORDINGS, len(ranked))).round().astype(int)
    with picture(path, _title(result), 10, 1.4 + 1.7 * len(places)) as drawing:
        for place, axes in zip(places, drawing.subplots(len(places), sharey=True, squeeze=False)[:, 0], strict=True):
            item = ranked[place]
            axes.plot(traces[item].times, traces[item].values, color=INK, lw=2, label="reference")
            axes.plot(traces[item].times, predictions[item][0, :, 0], color=ACCENT, lw=1, label=_predicted(result))
            title = f"{short(task.items[item].id, 24)}: CCC {scores[item]:.3f}, number {place + 1} of {len(ranked)}"
            axes.set_title(title, loc="left", fontsize=9)
            axes.set_ylabel(task.target)
        axes.set_xlabel("seconds")
        drawing.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=2)


def draw_result(task: Task, predictions: dict[int, Array], result: Result, result_file: Path) -> None:
    if len(result.layer_statistics) > 1:
        _layers(result, side_file(result_file, "layers.png"))
    if task.info.kind == "categorical":
        _confusion(result, side_file(result_file, "confusion.png"))
    elif task.info.kind == "value":
        _values(task, predictions, result, side_file(result_file, "values.png"))
    else:
        _traces(task, predictions, result, side_file(result_file, "traces.png"))
