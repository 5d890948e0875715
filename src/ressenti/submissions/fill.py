"""Scoring what a board lacks, and putting the results on it."""

import math
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from pathlib import Path

from ressenti.base.errors import InputError, listed
from ressenti.base.machine import require_writable
from ressenti.base.text import columns, duration, printable
from ressenti.benchmark.jobs import Job, prepare_jobs
from ressenti.benchmark.runner import Options, score_jobs
from ressenti.encoders.interface import Encoder
from ressenti.encoders.loading import load_encoder
from ressenti.leaderboard.layout import is_board
from ressenti.models.board_models import as_on_board
from ressenti.models.devices import choose_device
from ressenti.results.schema import ModelInfo
from ressenti.stats.wording import metric_name, score_text
from ressenti.submissions.gaps import Gap, ModelGaps, find_gaps
from ressenti.submissions.submit import nearest_board, submit
from ressenti.tasks.loading import load_task
from ressenti.tasks.protocols import RANKED, load_protocol


def _count(gaps: Sequence[Gap]) -> int:
    return sum(len(gap.tasks) for gap in gaps)


def _blocked_lines(gaps: Sequence[Gap]) -> list[str]:
    by_need = defaultdict(list)
    for gap in gaps:
        for need in gap.needs:
            by_need[need].append(gap)
    return [printable(f"{_count(waiting):,} result(s) need {need}") for need, waiting in by_need.items()]


def plan_text(lacking: Sequence[ModelGaps]) -> str:
    """Describe the models that would be scored, in order and with their cost, then what the other results need."""
    gaps = [gap for one in lacking for gap in one.gaps]
    ready = [gap for one in lacking for gap in one.ready]
    lines = [f"{_count(gaps):,} result(s) are missing, and {_count(ready):,} can be scored on this machine."]
    if ready:
        rows = [["model", "audio", "TFLOP", "tasks"]]
        for one in (one for one in lacking if one.ready):
            arithmetic = "unknown" if one.teraflop is None else f"{one.teraflop:,.1f}"
            tasks = " ".join(task for gap in one.ready for task in gap.tasks)
            rows.append([printable(one.model), duration(one.audio_seconds), arithmetic, tasks])
        lines += ["", columns(rows, right=(1, 2)), ""]
        lines.append("Costs assume an empty cache, and 10 s clips: a model that pads shorter ones costs more.")
    return "\n".join(lines + _blocked_lines(gaps))


def _open(board: Path, model: str, scored: ModelInfo | None, device: str) -> Encoder:
    encoder = load_encoder(as_on_board(model, board), name=model, device=device)
    if scored and (scored.digest, scored.settings) != (encoder.info.digest, encoder.info.settings):
        raise InputError("its weights or settings are no longer those that the board scored.")
    return encoder


def fill_board(
    suites: Sequence[str] = (),
    models: Sequence[str] = (),
    hours: float | None = None,
    dry_run: bool = False,
    board: Path | None = None,
    device: str | None = None,
) -> Iterator[str]:
    """Score every missing result that can be had, and yield lines that say what was done.

    One model is finished before the next, the cheapest first, so a run that is cut short leaves ranked models.
    Results reach the board as they come, so a run that is stopped resumes. After `hours`, nothing more is started.
    """
    deadline = time.monotonic() + (math.inf if hours is None else 3600 * hours)
    board = board or nearest_board()
    if not is_board(board):
        raise InputError(f"{board} is not a leaderboard folder. Run this in a checkout, or give --out the board.")
    lacking = find_gaps(board, suites, models)
    if dry_run or not lacking:
        yield plan_text(lacking)
        return
    require_writable(board, "results")
    protocol = load_protocol(RANKED)
    chosen = choose_device(device)
    opened = lru_cache(maxsize=1)(_open)

    @cache
    def jobs_of(tasks: tuple[str, ...]) -> list[Job]:
        return prepare_jobs([load_task(task) for task in tasks], protocol)

    queue = [(one, gap) for one in lacking for gap in one.ready]
    failures = []
    late = []
    for one, gap in queue:
        if time.monotonic() >= deadline:
            late.append(gap)
            continue
        try:
            with tempfile.TemporaryDirectory(prefix="ressenti-") as out:
                options = Options(
                    protocol=protocol, out=Path(out), precision="float32", device=chosen, again=False, name_given=True
                )
                done = score_jobs(opened(board, one.model, one.scored, chosen), jobs_of(gap.tasks), options)
                submit(one.model, {}, results=[Path(out)], board=board)
        except InputError as error:  # one bad model or corpus must not end a night's work
            failures.append(f"{one.model} on {', '.join(gap.tasks)}: {error}")
            continue
        for result in (evaluation.result for evaluation in done):
            score = f"{metric_name(result.metric)} {score_text(result.metric, result.score)}"
            yield printable(f"{result.model.name} on {result.task.name}: {score}")
    if late:
        yield f"{_count(late):,} result(s) were not started within {hours:g} h. The same command goes on."
    yield from _blocked_lines([gap for one in lacking for gap in one.gaps])
    if failures:
        raise listed("these could not be scored:", failures)
