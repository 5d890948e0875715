"""Reading result files and cards, gathering what is wrong with them rather than stopping at the first."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ressenti.base.errors import InputError
from ressenti.base.progress import progress
from ressenti.checkpoints.history import ENDING, History, read_history
from ressenti.leaderboard import layout
from ressenti.leaderboard.arithmetic import arithmetic_problems, odd_ones_out
from ressenti.leaderboard.cards import ModelCard, read_card
from ressenti.leaderboard.reruns import result_digest
from ressenti.results.files import read_result, side_file
from ressenti.results.metrics import score
from ressenti.results.schema import Result


@dataclass(frozen=True)
class Found:
    """A result file that agrees with its own statistics."""

    path: Path
    result: Result
    """Without its layers' statistics."""
    layers: list[float]
    digest: str
    board: Path | None
    history: History | None
    """Only beside a local result. On a board, the card speaks."""


def read_results(sources: Sequence[Path]) -> tuple[list[Found], list[str]]:
    """The sound results in files and folders, and what is wrong with the others."""
    boards = {source: layout.board_of(source) for source in sources}
    files = {path: boards[source] for source in sources for path in layout.files_under(source)}
    found, problems = [], []
    with progress("Reading results", len(files), "files") as bar:
        for path, board in files.items():
            try:
                result = read_result(path)
                history = (
                    None if board else read_history(side_file(path, ENDING), result.model.digest, result.audio_digest)
                )
            except InputError as error:
                problems.append(str(error))
                continue
            if wrong := arithmetic_problems(result):
                problems += [f"{path}: {problem}" for problem in wrong]
                continue
            light = result.model_copy(update={"layer_statistics": []})
            rows = np.array(result.layer_statistics)  # layers x units x k
            layers = score(result.metric, rows.sum(axis=1)).tolist() if len(rows) else []
            found.append(Found(path, light, layers, result_digest(result), board, history))
            bar.update()
    return found, problems + odd_ones_out({one.path: one.result for one in found})


def read_cards(boards: Iterable[Path]) -> tuple[dict[Path, ModelCard], list[str]]:
    cards, problems = {}, []
    for path in (path for board in dict.fromkeys(boards) for path in layout.card_files(board)):
        try:
            cards[path] = read_card(path)
        except InputError as error:
            problems.append(str(error))
    return cards, problems
