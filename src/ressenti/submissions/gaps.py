"""The pairs of model and task that a board lacks: what each would cost, and what keeps it from being scored here."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ressenti.base.errors import raise_together, unknown
from ressenti.corpora.cards import load_card
from ressenti.corpora.index import find_index, is_present
from ressenti.encoders.loading import why_unavailable
from ressenti.leaderboard.catalogue import DeclaredTask, load_catalogue
from ressenti.leaderboard.reading import read_cards, read_results
from ressenti.models.board_models import as_on_board
from ressenti.results.schema import ModelInfo
from ressenti.tasks.protocols import RANKED
from ressenti.tasks.suites import load_suite


@dataclass(frozen=True)
class Gap:
    """Missing results of one model that are scored together, since they share features or a fit."""

    tasks: tuple[str, ...]
    audio: Mapping[tuple[str, str | None], float]
    """The seconds to encode, by corpus and condition."""
    needs: tuple[str, ...]
    """What is missing on this machine, each with its remedy."""


@dataclass(frozen=True)
class ModelGaps:
    """All that the board lacks of one model."""

    model: str
    scored: ModelInfo | None
    """The model as the board's results describe it. None until it has one."""
    gaps: list[Gap]

    @property
    def ready(self) -> list[Gap]:
        """The gaps that can be filled on this machine, the shortest first."""
        return sorted((gap for gap in self.gaps if not gap.needs), key=lambda gap: sum(gap.audio.values()))

    @property
    def audio_seconds(self) -> float:
        """The audio of the ready gaps. What several tasks share is encoded once, and counts once."""
        return sum({key: seconds for gap in self.ready for key, seconds in gap.audio.items()}.values())

    @property
    def teraflop(self) -> float | None:
        return None if self.scored is None else (self.scored.gflop or 0) * self.audio_seconds / 10 / 1000


def _corpus_seconds(corpus: str) -> float:
    """The length of the copy on this machine, which a new corpus's card may not state. Without a copy, 0."""
    index = find_index(load_card(corpus))
    return sum(index.seconds.values()) if index else 0


def _audio(tasks: Sequence[DeclaredTask], seconds: Mapping[str, float]) -> dict[tuple[str, str | None], float]:
    clean = {(corpus, None) for task in tasks for corpus in task.spec.corpora}
    degraded = {(task.spec.corpus, task.spec.condition) for task in tasks}
    return {(corpus, condition): seconds[corpus] for corpus, condition in clean | degraded}


def _task_needs(task: DeclaredTask) -> tuple[str, ...]:
    absent = [card for card in (task.card, *task.training_cards) if not is_present(card.name)]
    return tuple(f"the corpus {card.name}. {card.how_to_get}" for card in absent)


def _chosen_tasks(suites: Sequence[str]) -> list[DeclaredTask]:
    public = {name: task for name, task in load_catalogue().tasks.items() if task.public}
    names = [name for suite in suites for name in load_suite(suite).tasks] if suites else public
    return [public[name] for name in dict.fromkeys(names) if name in public]


def find_gaps(board: Path, suites: Sequence[str] = (), models: Sequence[str] = ()) -> list[ModelGaps]:
    """List what the board lacks under the ranked protocol, the cheapest model first. By default, on every task."""
    found, problems = read_results([board])
    cards, card_problems = read_cards([board])
    raise_together(problems + card_problems)
    known = sorted(card.name for card in cards.values())
    if strangers := set(models) - set(known):
        raise unknown("model on the board", min(strangers), known)
    scored = {(one.result.model.name, one.result.task.name) for one in found if one.result.protocol.name == RANKED}
    infos = {one.result.model.name: one.result.model for one in found}
    tasks = _chosen_tasks(suites)
    needs = {task.spec.name: _task_needs(task) for task in tasks}
    corpora = {corpus for task in tasks for corpus in task.spec.corpora}
    seconds = {corpus: _corpus_seconds(corpus) for corpus in corpora}
    lacking = []
    for model in dict.fromkeys(models or known):
        groups: dict[tuple[str | None, tuple[str, ...]], list[DeclaredTask]] = defaultdict(list)
        for task in tasks:
            if (model, task.spec.name) not in scored:
                # Transfer tasks share their training corpora, and the other tasks their own corpus.
                groups[None if task.spec.train else task.spec.corpus, needs[task.spec.name]].append(task)
        if not groups:
            continue
        reason = why_unavailable(as_on_board(model, board))
        weights = (f"the weights of {model}: {reason}",) if reason else ()
        gaps = [
            Gap(tuple(task.spec.name for task in group), _audio(group, seconds), weights + absent)
            for (_, absent), group in groups.items()
        ]
        lacking.append(ModelGaps(model, infos.get(model), gaps))
    return sorted(lacking, key=lambda one: (one.teraflop is None, one.teraflop or 0, one.audio_seconds))
