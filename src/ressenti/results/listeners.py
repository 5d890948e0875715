"""The listeners' own score on a task's test items: a reference beside the models, and never a rank."""

from collections.abc import Sequence

import numpy as np

from ressenti.base.arrays import Array
from ressenti.corpora.raters import leaders
from ressenti.results.schema import Listeners, Result
from ressenti.results.sparse import MOST_DENSE_CLASSES
from ressenti.results.units import Tally
from ressenti.stats.jackknife import score_and_interval
from ressenti.stats.metrics import statistics
from ressenti.stats.wording import score_text, span
from ressenti.tasks.people import card_of
from ressenti.tasks.task import Task

WHY_A_PROBE_CAN_WIN = "A probe can beat a listener: it has learnt the corpus's conventions from its labels."


def _shares(labels: Sequence[str], classes: Sequence[str]) -> Array:
    """(classes): 1 in all, split equally among these labels."""
    return np.array([labels.count(name) / len(labels) for name in classes])


def _vote_counts(task: Task, row: int) -> tuple[Array, Array] | None:
    """The confusion counts of an item's single votes, and those of their plurality."""
    item = task.items[row]
    classes = task.info.classes
    votes = [vote for vote in item.votes if vote in classes]
    if len(votes) < (2 if task.is_voted else 1):
        return None
    label = _shares([str(item.label)], classes)
    singles = np.zeros((len(classes), len(classes)))
    for vote in set(votes):
        others = list(votes)
        others.remove(vote)
        truth = _shares(leaders(others), classes) if task.is_voted else label
        singles[:, classes.index(vote)] = votes.count(vote) * truth
    return singles.ravel(), np.outer(label, _shares(leaders(votes), classes)).ravel()


def _rating_sums(task: Task, row: int, centre: float) -> Array | None:
    """The statistics of each of an item's ratings as a prediction of the others'."""
    ratings = np.array(task.items[row].ratings.get(task.target, ()))
    if len(ratings) < 2:
        return None
    middle = np.median if task.spec.raters == "median" else np.mean
    others = np.array([middle(np.delete(ratings, place)) for place in range(len(ratings))])
    return statistics(task.metric, others, ratings[:, None], centre)


def listeners_of(task: Task, tally: Tally) -> Listeners | None:
    """Return the listeners' statistics on the items that `tally` tests, if they heard them as they are tested."""
    if task.condition or task.info.kind == "continuous" or len(task.info.classes) > MOST_DENSE_CLASSES:
        return None
    single, plurality = np.zeros((2, *tally.statistics.shape[1:]))
    for row, unit in tally.unit_of.items():
        if task.info.kind == "value":
            if (sums := _rating_sums(task, row, tally.centre(row))) is not None:
                single[unit] += sums
        elif counts := _vote_counts(task, row):
            single[unit] += counts[0]
            plurality[unit] += counts[1]
    if not single.any():
        return None
    card = card_of(task)
    return Listeners(
        credit=card.raters if card else "",
        single=single.round(9).tolist(),
        plurality=plurality.round(9).tolist() if plurality.any() and not task.is_voted else None,
    )


def listeners_scores(result: Result) -> dict[str, tuple[float, tuple[float, float] | None]]:
    """Return the score and the interval of "one listener" and, where it has one, of the "listeners' plurality"."""
    if result.listeners is None:
        return {}
    rows = {"one listener": result.listeners.single, "listeners' plurality": result.listeners.plurality}
    return {
        name: score_and_interval(result.metric, [[unit for unit in units if any(unit)]], cross_validated=False)
        for name, units in rows.items()
        if units
    }


def listeners_sentences(results: Sequence[Result]) -> list[str]:
    """Say what the listeners scored and who they were, once for all the tasks on which that is the same."""
    tasks: dict[str, list[str]] = {}
    for result in results:
        if result.listeners is None:
            continue
        scores = (
            f"{name} {score_text(result.metric, score)}" + (f" ({span(result.metric, interval)})" if interval else "")
            for name, (score, interval) in listeners_scores(result).items()
        )
        credit = f" Rated by {result.listeners.credit}." if result.listeners.credit else ""
        tasks.setdefault(f"{', '.join(scores)}.{credit}", []).append(result.task.name)
    return [f"For reference on {', '.join(dict.fromkeys(names))}: {found}" for found, names in tasks.items()]
