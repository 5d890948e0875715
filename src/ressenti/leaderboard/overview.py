"""The board's questions side by side, and what each model loses on degraded speech."""

from collections import defaultdict
from dataclasses import dataclass
from functools import reduce
from operator import add

from ressenti.leaderboard.board import Board, Model
from ressenti.leaderboard.ranking import Ranking, rank_suite
from ressenti.leaderboard.successors import versions
from ressenti.results.estimates import result_estimate
from ressenti.stats.jackknife import Estimate
from ressenti.tasks.protocols import RANKED
from ressenti.tasks.suites import Suite

QUESTIONS = {
    "multilingual": "What does it hold?",
    "french-tone": "Does it hear tone in French?",
    "transfer": "Does it transfer?",
    "robustness": "Does it survive telephone, noise and room, on average?",
}
"""By the suite that first asked each. Its successors ask it in turn."""
MOST_MODELS = 12


@dataclass(frozen=True)
class SuiteRanking:
    suite: Suite
    ranking: Ranking


@dataclass(frozen=True)
class Question:
    text: str
    answers: list[SuiteRanking]
    """One for each version of its suite that ranks a model, the newest first."""

    @property
    def newest(self) -> SuiteRanking:
        return self.answers[0]

    @property
    def fullest(self) -> SuiteRanking:
        """The answer that ranks the most models, which is the newest again once the models have caught up."""
        return max(self.answers, key=lambda answer: len(answer.ranking.ranked))


@dataclass(frozen=True)
class Overview:
    questions: dict[str, Question]
    models: list[Model]
    """The best on the first question's fullest answer."""
    ranked: int
    """How many models are ranked on any question."""
    conditions: dict[str, list[str]]
    """The tasks of each way of degrading speech."""
    losses: dict[str, dict[str, Estimate]]
    """By model, then by condition: the score on clean clips less that on degraded ones, as a mean over corpora."""


def _losses(model: Model, suite: Suite) -> dict[str, Estimate]:
    """Empty unless the model is ranked on each of the suite's tasks, and on the clean task behind it."""
    entries = {name: entry for name, entry in model.entries.get(RANKED, {}).items() if not entry.unranked_reason}
    gaps = defaultdict(list)
    for name in suite.tasks:
        degraded = entries[name].result if name in entries else None
        clean = degraded and entries.get(name.removesuffix(f"-{degraded.task.condition}"))
        if not (degraded and clean and degraded.task.condition):
            return {}
        gaps[degraded.task.condition].append(result_estimate(clean.result) - result_estimate(degraded))
    return {condition: reduce(add, each) * (1 / len(each)) for condition, each in gaps.items()}


def _conditions(ranking: Ranking) -> dict[str, list[str]]:
    tasks = defaultdict(list)
    for task in ranking.tasks:
        if task.declared and task.declared.spec.condition:
            tasks[str(task.declared.spec.condition)].append(task.name)
    return dict(tasks)


def answers(board: Board) -> list[SuiteRanking]:
    """Return each suite that ranks a model: those of the questions first, in their order."""
    asked = [suite for name in QUESTIONS for suite in versions(board, name)]
    suites = [*asked, *(suite for suite in board.suites if suite not in asked)]
    scored = set(board.scored(RANKED))
    found = (SuiteRanking(suite, rank_suite(board, suite)) for suite in suites if scored >= set(suite.tasks))
    return [answer for answer in found if answer.ranking.ranked]


def overview(board: Board, found: list[SuiteRanking]) -> Overview | None:
    """Return the questions on which some model is ranked, or None if they are fewer than two."""
    questions = {}
    for name, text in QUESTIONS.items():
        if own := [answer for answer in found if answer.suite in versions(board, name)]:
            questions[name] = Question(text, own)
    if len(questions) < 2:
        return None
    rankings = [one.ranking for question in questions.values() for one in (question.fullest, *question.answers)]
    models = list(dict.fromkeys(row.model for ranking in rankings for row in ranking.ranked))
    shown = models[:MOST_MODELS]
    if "robustness" not in questions:
        return Overview(questions, shown, len(models), {}, {})
    degraded = questions["robustness"].fullest
    losses = {model.name: lost for model in shown if (lost := _losses(model, degraded.suite))}
    return Overview(questions, shown, len(models), _conditions(degraded.ranking), losses)
