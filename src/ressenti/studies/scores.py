"""From runs to scores with intervals, and to paired tests of a method against its baseline."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from operator import add

import numpy as np
from pydantic import JsonValue

from ressenti.base.arrays import Array
from ressenti.results.units import Tally
from ressenti.stats.jackknife import Estimate, bounded_interval, estimate, row_scores
from ressenti.stats.metrics import Metric, score
from ressenti.stats.ranks import ALPHA, holm_where_tested
from ressenti.stats.wording import Measure, lower_is_better
from ressenti.studies.data import StudyTask
from ressenti.studies.run_cache import Runs
from ressenti.studies.schema import ComparisonRow, ScoreRow, Section, Verdict
from ressenti.tasks.task import Task


@dataclass(frozen=True, eq=False)
class MethodScore:
    task: str
    method: str
    measure: Measure
    items: int
    statistics: Array  # seeds x speakers x k
    by_fold: Array  # folds x seeds x k
    cross_validated: bool = False
    classifier: str | None = None
    runs: tuple[dict[str, JsonValue], ...] = ()
    details: dict[str, JsonValue] = field(default_factory=dict)

    @property
    def metric(self) -> Metric:
        """A word error rate has the arithmetic of MAE: errors over a count."""
        return "mae" if self.measure == "wer" else self.measure

    @cached_property
    def estimate(self) -> Estimate:
        found = estimate(self.metric, self.statistics, self.task, cross_validated=self.cross_validated)
        usual = self.by_fold.mean(axis=1, keepdims=True)
        # Each fold has its own runs.
        seed_effects = score(self.metric, usual.sum(axis=0) - usual + self.by_fold) - found.value
        return replace(found, seed_effects=dict.fromkeys(found.seed_effects, seed_effects))


def score_outputs(corpus: StudyTask, task: Task, method: str, outputs: Callable[[int], Array]) -> MethodScore:
    """Score a method on a corpus, against the labels that `task` gives its items.

    `outputs(fold)` is seeds x all the corpus's labels x outputs, and is read on that fold's test items.
    """
    tally = Tally(task, corpus.folds, len(outputs(0)))
    totals = []
    for number, fold in enumerate(corpus.folds):
        found = outputs(number)
        for item in map(int, fold.test):
            tally.add(item, found[:, corpus.spans[item]])
        totals.append(tally.statistics.sum(axis=1, dtype=np.float64))
    items = sum(len(fold.test) for fold in corpus.folds)
    by_fold = np.diff(totals, axis=0, prepend=0)
    statistics = tally.statistics.astype(np.float64)
    return MethodScore(corpus.name, method, task.metric, items, statistics, by_fold, tally.cross_validated)


def fold_outputs(runs: Runs, classifier: StudyTask, corpus: StudyTask, fold: int) -> Array:
    """(seeds, labels, outputs), from runs that never trained on that fold's test speakers."""
    return np.array([run.outputs[classifier.name, corpus.name] for run in runs[fold % len(runs)]])


def score_runs(seeds: Sequence[int], corpus: StudyTask, method: str, runs: Runs) -> MethodScore:
    """A corpus under its own classifier."""
    scored = score_outputs(corpus, corpus.task, method, lambda fold: fold_outputs(runs, corpus, corpus, fold))
    facts = tuple(
        {"fold": fold + 1, "seed": seed} | run.facts
        for fold in range(len(corpus.folds))
        for seed, run in zip(seeds, runs[fold], strict=True)
    )
    return replace(scored, runs=facts)


def chance(corpus: StudyTask) -> MethodScore:
    """Always one class, the training median, or for CCC one constant."""
    task = corpus.task

    def outputs(fold: int) -> Array:
        constant = np.median(corpus.truth[corpus.folds[fold].train]) if task.metric == "mae" else 0
        return np.full((1, len(corpus.truth), len(task.info.classes) or 1), constant, np.float64)

    return score_outputs(corpus, task, "chance", outputs)


@dataclass(frozen=True, eq=False)
class Tested:
    """A row of a report, with the estimate that its tests need."""

    row: ScoreRow
    estimate: Estimate


def _tested(scored: MethodScore) -> Tested:
    found = scored.estimate
    row = ScoreRow(
        task=scored.task,
        classifier=scored.classifier,
        method=scored.method,
        metric=scored.measure,
        score=found.value,
        interval=bounded_interval(found, scored.metric),
        seed_scores=tuple(row_scores(scored.metric, scored.statistics)),
        items=scored.items,
        speakers=scored.statistics.shape[1],
        runs=scored.runs,
        details=scored.details,
    )
    return Tested(row, found)


def averaged(task: str, scores: Sequence[MethodScore]) -> Tested:
    """Return the mean of one method's scores. The luck of a round's run reaches all of them at once."""
    parts = [one.estimate * (1 / len(scores)) for one in scores]
    seeds = len(scores[0].statistics)
    effects = np.zeros((max(len(one.by_fold) for one in scores), seeds))  # rounds x seeds
    for part in parts:
        for own in part.seed_effects.values():
            effects[: len(own)] += own
    found = replace(reduce(add, parts), seed_effects={task: effects} if seeds > 1 else {})
    by_task = {one.task: one for one in scores}.values()
    row = ScoreRow(
        task=task,
        classifier=None,
        method=scores[0].method,
        metric=scores[0].measure,
        score=found.value,
        interval=bounded_interval(found, scores[0].metric),
        seed_scores=tuple(np.mean([row_scores(one.metric, one.statistics) for one in scores], axis=0)),
        items=sum(one.items for one in by_task),
        speakers=sum(one.statistics.shape[1] for one in by_task),
        runs=(),
        details={},
    )
    return Tested(row, found)


def compared(title: str, tested: Sequence[Tested], pairs: Sequence[tuple[Tested, Tested]]) -> Section:
    """`pairs` are methods and their baselines. They are one family under Holm's correction."""
    gaps = [method.estimate - baseline.estimate for method, baseline in pairs]
    ps = [gap.p() for gap in gaps]
    comparisons = []
    for (method, baseline), gap, p, p_holm in zip(pairs, gaps, ps, holm_where_tested(ps), strict=True):
        ahead: Verdict = "better" if (gap.value < 0) == lower_is_better(method.row.metric) else "worse"
        comparisons.append(
            ComparisonRow(
                **method.row.model_dump(include={"task", "classifier", "method", "metric", "score"}),
                baseline=baseline.row.method,
                baseline_score=baseline.row.score,
                difference=gap.value,
                interval=gap.interval(),
                p=p,
                p_holm=p_holm,
                verdict="untested" if p_holm is None else ahead if p_holm < ALPHA else "no clear difference",
            )
        )
    return Section(title=title, scores=tuple(one.row for one in tested), comparisons=tuple(comparisons))


def section(title: str, scores: Sequence[MethodScore], pairs: Sequence[tuple[MethodScore, MethodScore]]) -> Section:
    """The section of these heads' scores, with a test for each pair of a method and its baseline."""
    return compared(title, [*map(_tested, scores)], [(_tested(one), _tested(other)) for one, other in pairs])
