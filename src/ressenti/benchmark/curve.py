"""Scoring every checkpoint of a pretraining run, to see emotion scores against updates."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.ticker import MaxNLocator

from ressenti.base.errors import InputError
from ressenti.base.files import file_name
from ressenti.benchmark.pictures import INK, picture, shown, task_title
from ressenti.benchmark.runner import Evaluation, as_list, evaluate_named, out_folder
from ressenti.checkpoints.fairseq_file import read_checkpoint
from ressenti.checkpoints.record import find_record
from ressenti.results.schema import Result
from ressenti.results.wording import metric_name


@dataclass(frozen=True)
class Curve:
    evaluations: list[Evaluation]
    updates: list[int]
    """Behind each evaluation's checkpoint."""
    picture: Path | None


def run_checkpoints(run: Path) -> dict[int, Path]:
    """One file for each number of updates, in order: the last and the best are often copies of a numbered one."""
    files = sorted(run.glob("checkpoint*.pt"))
    if not files:
        raise InputError(f"{run} is not a pretraining folder: --all-checkpoints found no checkpoint*.pt in it.")
    found: dict[int, Path] = {}
    for path in files:
        if (updates := (find_record(path) or read_checkpoint(path)).updates) is None:
            raise InputError(f"{path} does not say how many updates it had. Move it out of {run}, or score it alone.")
        found.setdefault(updates, path)
    return dict(sorted(found.items()))


def _draw(title: str, points: dict[str, list[tuple[int, Result]]], path: Path) -> None:
    across = min(3, len(points))
    down = -(-len(points) // across)
    with picture(path, title, max(6, 4.4 * across), 0.8 + 3.2 * down) as drawing:
        for place, scored in enumerate(points.values(), 1):
            updates, results = zip(*scored, strict=True)
            axes, factor = drawing.add_subplot(down, across, place), shown(results[0])
            axes.plot(updates, [factor * result.score for result in results], "o-", color=INK)
            if results[0].interval:
                low, high = factor * np.array([result.interval for result in results]).T
                axes.fill_between(updates, low, high, color=INK, alpha=0.12, lw=0)
            axes.set(title=task_title(results[0]), xlabel="updates", ylabel=metric_name(results[0].metric))
            axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))


def evaluate_run(
    run: str | Path,
    tasks: str | Path | Sequence[str | Path] | None = None,
    *,
    suite: str | Path | None = None,
    protocol: str | Path = "linear",
    name: str | None = None,
    out: str | Path | None = None,
    precision: str = "float32",
    device: str | None = None,
    again: bool = False,
) -> Curve:
    """`evaluate` on each checkpoint of a run, under the name `<run>/update-<n>`, and a picture of the scores."""
    folder, results = Path(run).expanduser().resolve(), out_folder(out)
    checkpoints, base = run_checkpoints(folder), (name or "").strip() or folder.name
    models = [(path, f"{base}/update-{updates}") for updates, path in checkpoints.items()]
    done = evaluate_named(models, as_list(tasks), suite, protocol, results, precision, device, again, bool(name))
    if not done:
        return Curve([], [], None)
    # A name that was taken has gained a suffix, after the number.
    updates = [int(one.result.model.name.removeprefix(f"{base}/update-").partition("-")[0]) for one in done]
    points: dict[str, list[tuple[int, Result]]] = {}
    for count, one in zip(updates, done, strict=True):
        points.setdefault(one.result.task.name, []).append((count, one.result))
    method = done[0].result.protocol.name
    path = results / f"{file_name(base)}.{file_name(method)}.updates.png"
    _draw(f"{base} during pretraining\n{method}, with 95% intervals over test speakers", points, path)
    return Curve(done, updates, path)
